// Audio to raw packets and back, for calls over a transport of your own.

import { asBytes, asFlag, asPeak, asPositive, asWhole, withDefaults } from "./arguments.js";
import { AudioInput } from "./audio_input.js";
import { Handle, MAX_PEAK, bytesAt, streamOf } from "./library.js";
import { attachModel } from "./models.js";

const OUTCOMES = ["decoded", "clipped", "concealed", "damaged"];
const DEFAULTS = {
  sampleRate: undefined,
  channels: 1,
  bitrate: undefined,
  packetMs: 20,
  maxBytes: null,
  redundancy: 0,
  dtx: false,
  cbr: false,
  model: undefined,
};

const parseConfig = (handle, config) => streamOf(handle.call("parse_config", ...handle.lend(config)).slice(1));

function shapeOf({ sampleRate, channels, frameSamples, packetFrames }) {
  return { sampleRate, channels, packetSamples: frameSamples * packetFrames, delaySamples: frameSamples };
}

/** In the order, and with the 0 for no limit, that the library takes. */
function sizeSettings({ bitrate, redundancy, maxBytes }) {
  return [
    asPositive(bitrate, "bitrate"),
    asWhole(redundancy, "redundancy", 0),
    maxBytes === null ? 0 : asWhole(maxBytes, "maxBytes"),
  ];
}

export class PacketEncoder {
  static get IDLE_PACKET() {
    return Uint8Array.of(0xfc);
  }

  static isIdlePacket(packet) {
    const bytes = asBytes(packet, "packet");
    return bytes.length === 1 && bytes[0] === PacketEncoder.IDLE_PACKET[0];
  }

  #handle;
  #input;
  #size;

  static async create(options) {
    const chosen = withDefaults(options, DEFAULTS);
    const [bitrate, redundancy, maxBytes] = sizeSettings(chosen);
    const settings = [
      asWhole(chosen.sampleRate, "sampleRate"),
      asWhole(chosen.channels, "channels"),
      bitrate,
      asWhole(chosen.packetMs, "packetMs"),
      false,
      maxBytes,
      redundancy,
      asFlag(chosen.dtx, "dtx"),
      asFlag(chosen.cbr, "cbr"),
    ];
    return Handle.using(async (handle) => {
      const [, ...place] = handle.call("packet_encoder_setup", await attachModel(handle, chosen.model), ...settings);
      const config = bytesAt(...place).slice();
      const encoder = Object.assign(new PacketEncoder(), { config }, shapeOf(parseConfig(handle, config)));
      [encoder.#handle, encoder.#input] = [handle, new AudioInput(handle, chosen.channels)];
      encoder.#size = { bitrate, redundancy, maxBytes: chosen.maxBytes };
      return encoder;
    });
  }

  #change(changes) {
    const size = { ...this.#size, ...changes };
    this.#handle.call("packet_encoder_set", ...sizeSettings(size));
    this.#size = size;
  }

  get bitrate() {
    return this.#size.bitrate;
  }

  set bitrate(bitrate) {
    this.#change({ bitrate });
  }

  get redundancy() {
    return this.#size.redundancy;
  }

  set redundancy(redundancy) {
    this.#change({ redundancy });
  }

  get maxBytes() {
    return this.#size.maxBytes;
  }

  set maxBytes(maxBytes) {
    this.#change({ maxBytes: maxBytes ?? null });
  }

  get losses() {
    return this.#input.losses;
  }

  push(audio) {
    return this.#input.push("packet_encoder_push", audio);
  }

  flush() {
    return this.#input.flush("packet_encoder_flush");
  }

  free() {
    this.#handle.free();
  }
}

export class PacketDecoder {
  #handle;

  static async create(config, options) {
    const { model, maxPeak } = withDefaults(options, { model: undefined, maxPeak: MAX_PEAK });
    const bytes = asBytes(config, "config").slice();
    return Handle.using(async (handle) => {
      const stream = parseConfig(handle, bytes);
      const address = await attachModel(handle, model, stream.modelId);
      handle.call("packet_decoder_setup", address, ...handle.lend(bytes), asPeak(maxPeak));
      const decoder = Object.assign(new PacketDecoder(), shapeOf(stream));
      handle.reserveAudio(decoder.packetSamples, decoder.channels);
      decoder.#handle = handle;
      return decoder;
    });
  }

  #play(name, place) {
    const [outcome] = this.#handle.call(name, ...place, this.#handle.audioAddress);
    const channelData = this.#handle.takeAudio(this.packetSamples);
    return { channelData, sampleRate: this.sampleRate, outcome: OUTCOMES[outcome] };
  }

  get isIdle() {
    return this.#handle.call("packet_decoder_is_idle")[0] > 0;
  }

  decode(packet) {
    return this.#play("packet_decode", this.#handle.lend(asBytes(packet, "packet")));
  }

  conceal(later) {
    return this.#play("packet_conceal", later == null ? [0, 0] : this.#handle.lend(asBytes(later, "later")));
  }

  free() {
    this.#handle.free();
  }
}
