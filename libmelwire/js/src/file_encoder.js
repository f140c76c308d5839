// From audio to a .mlw file.

import { asChannelData, asFlag, asNumber, asPositive, asText, asWhole, withDefaults } from "./arguments.js";
import { AudioInput } from "./audio_input.js";
import { Handle } from "./library.js";
import { attachModel } from "./models.js";

const DEFAULTS = {
  sampleRate: undefined,
  channels: 1,
  bitrate: undefined,
  quality: undefined,
  packetMs: 1000,
  fullBand: false,
  independent: false,
  tags: {},
  model: undefined,
};

function joined(pieces) {
  const bytes = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

export class Encoder {
  #handle;
  #input;

  static async create(options) {
    const chosen = withDefaults(options, DEFAULTS);
    const settings = [
      asWhole(chosen.sampleRate, "sampleRate"),
      asWhole(chosen.channels, "channels"),
      chosen.bitrate === undefined ? 0 : asPositive(chosen.bitrate, "bitrate"),
      asWhole(chosen.packetMs, "packetMs"),
      asFlag(chosen.fullBand, "fullBand"),
      chosen.quality !== undefined,
      asNumber(chosen.quality ?? 0, "quality"),
      asFlag(chosen.independent, "independent"),
    ];
    const tags = chosen.tags instanceof Map ? [...chosen.tags] : Object.entries(chosen.tags);
    const texts = tags.map(([name, value]) => `${asText(name, "a tag's name")}\0${asText(value, `tag ${name}`)}\0`);

    return Handle.using(async (handle) => {
      handle.call("writer_setup", await attachModel(handle, chosen.model), ...settings);
      const encoder = new Encoder();
      [encoder.#handle, encoder.#input] = [handle, new AudioInput(handle, chosen.channels)];
      handle.call("writer_start", handle.lend(new TextEncoder().encode(texts.join("")))[0], tags.length);
      return encoder;
    });
  }

  get losses() {
    return this.#input.losses;
  }

  push(audio) {
    return joined(this.#input.push("writer_push", audio));
  }

  flush() {
    return joined(this.#input.flush("writer_finish"));
  }

  free() {
    this.#handle.free();
  }
}

export async function encode(audio, options) {
  const channelData = asChannelData(audio);
  const encoder = await Encoder.create({ channels: channelData.length, ...options });
  try {
    return joined([encoder.push(channelData), encoder.flush()]);
  } finally {
    encoder.free();
  }
}
