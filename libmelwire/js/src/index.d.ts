// Arrays over an ArrayBuffer that is not shared, which Blob and Web Audio ask for, in any version of TypeScript.
type NewBytes = ReturnType<Uint8Array["slice"]>;
type NewSamples = ReturnType<Float32Array["slice"]>;

/** Audio is a Float32Array for each channel, at a full scale of 1. A count of samples is that of one channel. */
export type ChannelData = NewSamples[];
/** Mono may also be given as its one array. */
export type AudioInput = readonly Float32Array[] | Float32Array;
export type Bytes = ArrayBufferView | ArrayBuffer;

/** Every refusal is one of these. Its message names the cause and the fix. */
export class MelwireError extends Error {}

/** Load the WebAssembly from elsewhere than beside these modules. Only a call before any other has an effect. */
export function loadLibrary(wasm?: URL | string | Bytes): Promise<void>;

declare class Model {
  private constructor();
  private readonly brand;
  /** 16 hexadecimal digits. */
  readonly id: string;
}
export type { Model };

/** A bundled model's name, or the URL or the bytes of a file from `melwire models export`. */
export type ModelSource = "melwire-1" | "melwire-2" | (string & {}) | URL | Bytes | Model;

/** Any number of encoders and decoders can share a model. The default is melwire-2. */
export function loadModel(source?: ModelSource): Promise<Model>;

export interface DecoderOptions {
  /**
   * The default is the bundled model that the stream needs. A function is given the model's id, or only its
   * first four digits if the file has lost its header, and may return nothing to have that default.
   */
  model?: ModelSource | ((modelId: string) => ModelSource | undefined | Promise<ModelSource | undefined>);
  /** No sample is beyond this. The default is 8. */
  maxPeak?: number;
}

/** A stream is read only once, so it cannot seek. A function gives bytes from `offset` on, and none at the end. */
export type FileSource =
  | Bytes
  | Blob
  | ReadableStream<Uint8Array>
  | AsyncIterable<Uint8Array>
  | ((offset: number, suggestedSize: number) => Bytes | Promise<Bytes>);

/** A stretch of a file that could not be used. Concealment keeps the place of the audio that it took. */
export interface Damage {
  message: string;
  /** In bytes. */
  offset: number;
  size: number;
  startSample: number;
  /** 0 if no audio is known to be lost. */
  samples: number;
}

export interface DecodedFile {
  channelData: ChannelData;
  sampleRate: number;
  tags: Record<string, string>;
  errors: Damage[];
  /** How many samples were cut back to `maxPeak`. */
  clippedSamples: number;
}

/** Decode a whole .mlw file. `maxDuration`, in seconds, replaces a limit that only silence reaches. */
export function decode(file: FileSource, options?: DecoderOptions & { maxDuration?: number }): Promise<DecodedFile>;

export interface Block {
  channelData: ChannelData;
  sampleRate: number;
  startSample: number;
}

/** Decodes a .mlw file piece by piece. Calls that overlap are served in order. */
export class Decoder implements AsyncIterable<Block> {
  private constructor();
  static open(file: FileSource, options?: DecoderOptions): Promise<Decoder>;
  readonly sampleRate: number;
  readonly channels: number;
  readonly tags: Record<string, string>;
  readonly modelId: string;
  readonly isSeekable: boolean;
  /** The next sample to be read. */
  readonly position: number;
  /** How far into the file it has read. */
  readonly bytesRead: number;
  /** The damage that reading has reached. */
  readonly errors: Damage[];
  readonly clippedSamples: number;
  /** Give up to a packet of audio, or null at the end. */
  read(maxSamples?: number): Promise<Block | null>;
  /** What is read from there equals the same samples of a full decode. */
  seek(sample: number): Promise<void>;
  /** In samples. The first call reads the whole file, without decoding. */
  length(): Promise<number>;
  [Symbol.asyncIterator](): AsyncIterator<Block>;
  free(): void;
}

/** What an encoder could not keep. The first loss of each kind is also a warning on the console. */
export interface Losses {
  /** Were NaN or infinite, and are coded as 0. */
  replacedSamples: number;
  /** Could not be made to fit `maxBytes`. */
  mutedPackets: number;
}

export interface EncoderOptions {
  sampleRate: number;
  channels?: number;
  /** In kbps, over all channels. The default suits the sample rate and the channels. */
  bitrate?: number;
  /** 0 to 10, in place of a bitrate. */
  quality?: number;
  /** A multiple of 20, up to the default of 1000. */
  packetMs?: number;
  /** Code up to half the sample rate, and not only up to 20 kHz. */
  fullBand?: boolean;
  /** Make every packet a sync point. */
  independent?: boolean;
  tags?: Record<string, string> | Map<string, string>;
  model?: ModelSource;
}

/** Make a whole .mlw file. */
export function encode(audio: AudioInput, options: EncoderOptions): Promise<NewBytes>;

/** Makes a .mlw file piece by piece. The file is all that `push` and `flush` return, in order. */
export class Encoder {
  private constructor();
  static create(options: EncoderOptions): Promise<Encoder>;
  readonly losses: Losses;
  push(audio: AudioInput): NewBytes;
  flush(): NewBytes;
  free(): void;
}

export interface PacketEncoderOptions {
  sampleRate: number;
  channels?: number;
  /** In kbps, over every byte of the packets. */
  bitrate: number;
  /** 10, or a multiple of 20 up to 1000. The default is 20. */
  packetMs?: number;
  /** No packet is longer. */
  maxBytes?: number | null;
  /** 0 to 8 earlier packets, of which each packet has a cheap copy. */
  redundancy?: number;
  /** In an idle room, send next to nothing. */
  dtx?: boolean;
  /** Every packet is the same size. */
  cbr?: boolean;
  model?: ModelSource;
}

export interface PacketShape {
  readonly sampleRate: number;
  readonly channels: number;
  readonly packetSamples: number;
  /** How late the decoded audio is. */
  readonly delaySamples: number;
}

export interface PacketEncoder extends PacketShape {}
/** One stream of packets that each decode alone. */
export class PacketEncoder {
  private constructor();
  static create(options: PacketEncoderOptions): Promise<PacketEncoder>;
  /** With `dtx`, this packet need not be sent. The receiver calls `conceal` in its place. */
  static readonly IDLE_PACKET: NewBytes;
  static isIdlePacket(packet: Bytes): boolean;
  /** All that a PacketDecoder needs. It never changes. */
  readonly config: NewBytes;
  readonly losses: Losses;
  /** Assign to these three to change them from the next packet on. */
  bitrate: number;
  redundancy: number;
  maxBytes: number | null;
  /** Take audio of any length, and return the packets that it completes. */
  push(audio: AudioInput): NewBytes[];
  /** End the stream with as much silence as brings all the audio out of a decoder. */
  flush(): NewBytes[];
  free(): void;
}

export interface DecodedPacket {
  channelData: ChannelData;
  sampleRate: number;
  /** "clipped" was cut back to `maxPeak`. "damaged" was concealed, since the bytes cannot be a packet. */
  outcome: "decoded" | "clipped" | "concealed" | "damaged";
}

export interface PacketDecoder extends PacketShape {}
/** Call `decode` or `conceal` once for each packet, in order. Each gives `packetSamples` of audio. */
export class PacketDecoder {
  private constructor();
  static create(config: Bytes, options?: DecoderOptions): Promise<PacketDecoder>;
  /** Whether `conceal` now gives comfort noise, since the other side's room is idle. */
  readonly isIdle: boolean;
  decode(packet: Bytes): DecodedPacket;
  /** Stand in for a lost packet, with its copy if `later`, the next packet to have come, has one. */
  conceal(later?: Bytes | null): DecodedPacket;
  free(): void;
}

export interface StreamInfo {
  modelId: string;
  sampleRate: number;
  channels: number;
  frameSamples: number;
  packetFrames: number;
  independent?: boolean;
}

/** Decodes the payloads of a node's live stream, from any sync point on. */
export class PayloadDecoder {
  private constructor();
  static create(stream: StreamInfo, options?: DecoderOptions): Promise<PayloadDecoder>;
  /** A jump in `index` is a gap. Its first second is concealed, and then `startSample` jumps. */
  push(payload: Bytes, index: number, sync: boolean, tailSamples?: number | null): (Block & { concealed: boolean })[];
  free(): void;
}
