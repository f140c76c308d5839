// From a .mlw file to audio.

import { MelwireError, asCount, asPeak, asPositive, asWhole, withDefaults } from "./arguments.js";
import { byteSourceOf } from "./byte_sources.js";
import { Handle, MAX_PEAK, WAIT, bytesAt, streamOf } from "./library.js";
import { attachModel } from "./models.js";

const DEFAULTS = { model: undefined, maxPeak: MAX_PEAK };
const FREE_VALUES = 2 ** 28;
const VALUES_PER_BYTE = 1024;

export class Decoder {
  #handle;
  #source;
  #held = { offset: -1, bytes: new Uint8Array() };
  #wantedOffset;
  #lastTurn = Promise.resolve();
  #blockSamples;
  #position = 0;
  #errors = new Map();
  #clippedSamples = 0;
  #bytesRead = 0;

  static async open(file, options) {
    const { model, maxPeak } = withDefaults(options, DEFAULTS);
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
      // A seek back passes the same damage again.
      report: (damage) => {
        this.#errors.set([damage.offset, damage.message, damage.samples && damage.startSample].join(), damage);
      },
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
    this.#bytesRead = Math.max(this.#bytesRead, offset + bytes.length);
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
    if (!this.isSeekable) {
      throw new MelwireError("a stream is read only once; to seek or find the length, open a Blob or the bytes");
    }
  }

  get isSeekable() {
    return this.#source.isSeekable;
  }

  get bytesRead() {
    return this.#bytesRead;
  }

  get position() {
    return this.#position;
  }

  get errors() {
    return [...this.#errors.values()];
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

/** A few bytes can state a day of silence. Real sound, even at the lowest bitrate, stays under this ratio. */
function checkLength(decoder, samples, maxDuration) {
  const seconds = samples / decoder.sampleRate;
  const mostValues = FREE_VALUES + VALUES_PER_BYTE * decoder.bytesRead;
  if (maxDuration === undefined ? samples * decoder.channels > mostValues : seconds > maxDuration) {
    throw new MelwireError(
      `the file states ${Math.ceil(seconds)} s of audio or more, which is too much to hold at once; ` +
        "read it through a Decoder, or give a larger maxDuration",
    );
  }
  return samples;
}

export async function decode(file, options) {
  const { maxDuration, ...others } = withDefaults(options, { ...DEFAULTS, maxDuration: undefined });
  if (maxDuration !== undefined) asPositive(maxDuration, "maxDuration");
  const decoder = await Decoder.open(file, others);
  try {
    // With the length known, the audio is held once and not twice.
    const blocks = decoder.isSeekable ? decoder : [];
    for await (const block of decoder.isSeekable ? [] : decoder) {
      checkLength(decoder, decoder.position, maxDuration);
      blocks.push(block);
    }
    const samples = decoder.isSeekable ? await decoder.length() : decoder.position;
    const channelData = newChannels(decoder.channels, checkLength(decoder, samples, maxDuration));
    for await (const block of blocks) {
      block.channelData.forEach((data, channel) => channelData[channel].set(data, block.startSample));
    }
    const { sampleRate, tags, errors, clippedSamples } = decoder;
    return { channelData, sampleRate, tags, errors, clippedSamples };
  } finally {
    decoder.free();
  }
}
