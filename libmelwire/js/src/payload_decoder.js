// From the payloads of a live stream to audio, for a protocol that carries them outside a file.

import { asBytes, asCount, asFlag, asPeak, asText, asWhole, withDefaults } from "./arguments.js";
import { Handle, MAX_PEAK } from "./library.js";
import { attachModel } from "./models.js";

const FADE_FRAMES = 50; // after which concealment is silence

export class PayloadDecoder {
  #handle;
  #stream;
  #nextIndex;

  static async create(stream, options) {
    const { model, maxPeak } = withDefaults(options, { model: undefined, maxPeak: MAX_PEAK });
    const shape = ["sampleRate", "channels", "frameSamples", "packetFrames"].map((name) =>
      asWhole(stream?.[name], name),
    );
    const independent = asFlag(stream.independent ?? false, "independent");
    return Handle.using(async (handle) => {
      const address = await attachModel(handle, model, asText(stream.modelId, "modelId").toLowerCase());
      handle.call("decoder_setup", address, ...shape, independent, asPeak(maxPeak));
      handle.reserveAudio(stream.frameSamples * stream.packetFrames, stream.channels);
      const decoder = new PayloadDecoder();
      [decoder.#handle, decoder.#stream] = [handle, { ...stream, independent }];
      return decoder;
    });
  }

  #nextBlock(name, ...values) {
    const { sampleRate, frameSamples, packetFrames } = this.#stream;
    const [, samples, concealed] = this.#handle.call(name, ...values, this.#handle.audioAddress);
    const startSample = Math.max(0, (this.#nextIndex++ * packetFrames - 1) * frameSamples);
    return { channelData: this.#handle.takeAudio(samples), sampleRate, startSample, concealed: !!concealed };
  }

  push(payload, index, sync, tailSamples) {
    const bytes = asBytes(payload, "payload");
    const isSync = asFlag(sync, "sync") || this.#stream.independent;
    const tail = asWhole(tailSamples ?? 0, "tailSamples", 0);
    if (asCount(index, "index") < (this.#nextIndex ??= index)) return [];

    const blocks = [];
    while (this.#nextIndex < index && blocks.length * this.#stream.packetFrames < FADE_FRAMES) {
      blocks.push(this.#nextBlock("conceal", 0));
    }
    this.#nextIndex = index;
    blocks.push(this.#nextBlock("decode", ...this.#handle.lend(bytes), index, isSync, tail));
    return blocks.filter((block) => block.channelData[0].length);
  }

  free() {
    this.#handle.free();
  }
}
