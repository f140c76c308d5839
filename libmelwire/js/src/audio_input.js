// What the two encoders share: audio goes in by blocks, and bytes and losses come out.

import { MelwireError, asChannelData } from "./arguments.js";

const BLOCK_SAMPLES = 4096;
const WARNINGS = {
  replacedSamples: "melwire: the audio has NaN or infinite samples, which were coded as 0",
  mutedPackets: "melwire: a packet was sent as silence to fit maxBytes; raise that",
};

export class AudioInput {
  #handle;
  #channels;
  #written = [];
  #hasEnded = false;
  losses = { replacedSamples: 0, mutedPackets: 0 };

  constructor(handle, channels) {
    [this.#handle, this.#channels] = [handle, channels];
    handle.reserveAudio(BLOCK_SAMPLES, channels);
    handle.callbacks = { write: (bytes) => this.#written.push(bytes) };
  }

  #call(name, ...values) {
    const [, replacedSamples, mutedPackets] = this.#handle.call(name, ...values);
    const losses = { replacedSamples, mutedPackets };
    for (const kind in losses) if (losses[kind] && !this.losses[kind]) console.warn(WARNINGS[kind]);
    this.losses = losses;
  }

  #checkOpen() {
    if (this.#hasEnded) throw new MelwireError("the stream has been flushed; make a new encoder for more audio");
  }

  /** Give the audio to the library's function `name`, and return the pieces that have been written. */
  push(name, audio) {
    this.#checkOpen();
    const channelData = asChannelData(audio, this.#channels);
    for (let start = 0; start < channelData[0].length; start += BLOCK_SAMPLES) {
      const samples = Math.min(BLOCK_SAMPLES, channelData[0].length - start);
      this.#handle.putAudio(channelData, start, samples);
      this.#call(name, this.#handle.audioAddress, samples, this.#channels);
    }
    return this.#written.splice(0);
  }

  flush(name) {
    this.#checkOpen();
    this.#call(name);
    this.#hasEnded = true;
    return this.#written.splice(0);
  }
}
