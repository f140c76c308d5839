// From a .mlw file to audio.

import { MelwireError, asCount, asPeak, asWhole, withDefaults } from "./arguments.js";
import { byteSourceOf } from "./byte_sources.js";
import { Handle, MAX_PEAK, WAIT, bytesAt, streamOf } from "./library.js";
import { attachModel } from "./models.js";

export class Decoder {
  #handle;
  #source;
  #held = { offset: -1, bytes: new Uint8Array() };
  #wantedOffset;
  #lastTurn = Promise.resolve();
  #blockSamples;
  #position = 0;
  #errors = [];
  #clippedSamples = 0;

  static async open(file, options) {
    const { model, maxPeak } = withDefaults(options, { model: undefined, maxPeak: MAX_PEAK });
    const peak = asPeak(maxPeak);
    const decoder = new Decoder();
    decoder.#source = byteSourceOf(file);
    try {
      await Handle.using((handle) => decoder.#setUp(handle, model, peak));
    } catch (error) {
      decoder.#source.close();
      throw error;
    }
    return decoder;
  }

  async #setUp(handle, model, maxPeak) {
    this.#handle = handle;
    handle.callbacks = {
      read: (offset, room) => this.#copyHeld(offset, room),
      report: (damage) => this.#errors.push(damage),
    };
    handle.call("reader_setup");

    const [, tagsAddress, tagsSize, ...fields] = await this.#call("reader_header");
    const { sampleRate, channels, frameSamples, packetFrames, modelId } = streamOf(fields);
    const tags = JSON.parse(new TextDecoder().decode(bytesAt(tagsAddress, tagsSize)) || "{}");
    Object.assign(this, { sampleRate, channels, modelId, tags });

    handle.call("reader_decoder_setup", await attachModel(handle, model, modelId), maxPeak);
    this.#blockSamples = frameSamples * packetFrames;
    handle.reserveAudio(this.#blockSamples, channels);
  }

  /** Return how many bytes were copied, or -1 if they must be fetched first. */
  #copyHeld(offset, room) {
    const start = offset - this.#held.offset;
    if (start < 0 || (start > 0 && start >= this.#held.bytes.length)) {
      this.#wantedOffset = offset;
      return -1;
    }
    const bytes = this.#held.bytes.subarray(start, start + room.length);
    room.set(bytes);
    return bytes.length;
  }

  async #call(name, ...values) {
    for (;;) {
      const results = this.#handle.call(name, ...values);
      if (results[0] !== WAIT) return results;
      this.#held = { offset: this.#wantedOffset, bytes: await this.#source.read(this.#wantedOffset) };
    }
  }

  /** The reader takes one call at a time, and a player seeks without waiting for its last read. */
  #inTurn(work) {
    const turn = this.#lastTurn.then(work);
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  #checkSeekable() {
    if (!this.#source.isSeekable) {
      throw new MelwireError("a stream is read only once; to seek or find the length, open a Blob or the bytes");
    }
  }

  get position() {
    return this.#position;
  }

  get errors() {
    return this.#errors;
  }

  get clippedSamples() {
    return this.#clippedSamples;
  }

  read(maxSamples = this.#blockSamples) {
    return this.#inTurn(async () => {
      const wanted = Math.min(asWhole(maxSamples, "maxSamples", 1, Infinity), this.#blockSamples);
      const [samples, clipped] = await this.#call("reader_read", this.#handle.audioAddress, wanted);
      this.#clippedSamples = clipped;
      if (!samples) return null;
      const startSample = this.#position;
      this.#position += samples;
      return { channelData: this.#handle.takeAudio(samples), sampleRate: this.sampleRate, startSample };
    });
  }

  seek(sample) {
    return this.#inTurn(async () => {
      this.#checkSeekable();
      await this.#call("reader_seek", asCount(sample, "the position"));
      this.#position = sample;
    });
  }

  length() {
    return this.#inTurn(async () => {
      this.#checkSeekable();
      return (await this.#call("reader_length"))[1];
    });
  }

  async *[Symbol.asyncIterator]() {
    for (let block; (block = await this.read()); ) yield block;
  }

  free() {
    this.#handle.free();
    this.#source.close();
  }
}

function newChannels(channels, samples) {
  try {
    return Array.from({ length: channels }, () => new Float32Array(samples));
  } catch (cause) {
    throw new MelwireError(`${samples} samples do not fit in memory; read them through a Decoder`, { cause });
  }
}

export async function decode(file, options) {
  const decoder = await Decoder.open(file, options);
  try {
    // With the length known, the audio is held once and not twice.
    const isSeekable = !(file.getReader || file[Symbol.asyncIterator]);
    const blocks = isSeekable ? decoder : [];
    if (!isSeekable) for await (const block of decoder) blocks.push(block);

    const channelData = newChannels(decoder.channels, isSeekable ? await decoder.length() : decoder.position);
    for await (const block of blocks) {
      block.channelData.forEach((data, channel) => channelData[channel].set(data, block.startSample));
    }
    const { sampleRate, tags, errors, clippedSamples } = decoder;
    return { channelData, sampleRate, tags, errors, clippedSamples };
  } finally {
    decoder.free();
  }
}
