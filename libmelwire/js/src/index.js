// The package's public names. index.d.ts describes them.

export { MelwireError } from "./arguments.js";
export { Decoder, decode } from "./file_decoder.js";
export { Encoder, encode } from "./file_encoder.js";
export { loadLibrary } from "./library.js";
export { loadModel } from "./models.js";
export { PacketDecoder, PacketEncoder } from "./packets.js";
export { PayloadDecoder } from "./payload_decoder.js";
