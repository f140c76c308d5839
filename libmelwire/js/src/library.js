// The WebAssembly build of libmelwire, and the objects that live in its memory.

import { MelwireError, asBytes } from "./arguments.js";

export const WAIT = -24;
export const MAX_PEAK = 8;
const NO_MEMORY = -2;

let loading, wasm;
let given = []; // by the call that is under way
let callbacks = {};

const host = {
  give: (value) => given.push(value),
  read: (offset, address, size) => callbacks.read(offset, bytesAt(address, size)),
  write: (address, size) => callbacks.write(bytesAt(address, size).slice()),
  report: (offset, size, startSample, samples, reason) =>
    callbacks.report({ message: textAt(reason), offset, size, startSample, samples }),
};

/** Give the bytes that `source` is, or that it names by a URL. */
export async function fetchBytes(source, name) {
  if (!(source instanceof URL || typeof source === "string")) return asBytes(source, name);
  try {
    if (source.protocol === "file:") {
      const module = "node:fs/promises"; // in a variable, so that bundlers pass over it
      const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ module);
      return await readFile(source);
    }
    const response = await fetch(source);
    if (!response.ok) throw new Error(`status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    const message = `cannot load ${name} from ${source} (${cause.message}); give its URL or its bytes`;
    throw new MelwireError(message, { cause });
  }
}

async function instantiate(source) {
  const bytes = await fetchBytes(source ?? new URL("./melwire.wasm", import.meta.url), "melwire.wasm");
  try {
    wasm = (await WebAssembly.instantiate(bytes, { host })).instance.exports;
  } catch (cause) {
    const message = `melwire.wasm cannot run (${cause.message}); it needs WebAssembly with SIMD`;
    throw new MelwireError(message, { cause });
  }
  wasm._initialize();
}

export function loadLibrary(source) {
  return (loading ??= instantiate(source).catch((error) => {
    loading = undefined;
    throw error;
  }));
}

// Any allocation may move the memory, so no view of it is kept.
export const bytesAt = (address, size) => new Uint8Array(wasm.memory.buffer, address, size);
const floatsAt = (address, count) => new Float32Array(wasm.memory.buffer, address, count);

function textAt(address) {
  const rest = bytesAt(address);
  return new TextDecoder().decode(rest.subarray(0, rest.indexOf(0)));
}

export const hexOf = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

export function streamOf([sampleRate, channels, frameSamples, packetFrames, idBytes, ...id]) {
  return { sampleRate, channels, frameSamples, packetFrames, modelId: hexOf(id.slice(0, idBytes)) };
}

export function errorOf(status) {
  if (status === NO_MEMORY) {
    return new MelwireError("Melwire's 2 GiB of memory are used up; call free() on what you are done with");
  }
  // The library names settings as C does.
  const text = textAt(wasm.status_text(status));
  return new MelwireError(text.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase()));
}

const unreachable = new FinalizationRegistry((address) => wasm.free_object(address));

/** One of the library's objects, with room for the bytes and the audio that pass in and out of it. */
export class Handle {
  #address = wasm.new_object();
  #scratch = { address: 0, size: -1 };
  #audio;
  callbacks = {};
  model; // which must outlive it

  constructor() {
    if (!this.#address) throw errorOf(NO_MEMORY);
    unreachable.register(this, this.#address, this);
  }

  /** Return what `setUp` makes of a new handle, which is freed at once if that fails. */
  static async using(setUp) {
    await loadLibrary();
    const handle = new Handle();
    try {
      return await setUp(handle);
    } catch (error) {
      handle.free();
      throw error;
    }
  }

  get address() {
    if (!this.#address) throw new MelwireError("this object has been freed; make a new one");
    return this.#address;
  }

  /** Return the status, and then what the function gives. Any failure but WAIT is thrown. */
  call(name, ...values) {
    [given, callbacks] = [[], this.callbacks];
    try {
      const status = wasm[name](this.address, ...values);
      if (status < 0 && status !== WAIT) throw errorOf(status);
      return [status, ...given];
    } finally {
      callbacks = {};
    }
  }

  #allocate(size) {
    const address = wasm.allocate(this.address, Math.min(size, 2 ** 31));
    if (!address) throw errorOf(NO_MEMORY);
    return address;
  }

  /** Copy bytes in, until the next call, and return their address and size. */
  lend(bytes) {
    if (bytes.length > this.#scratch.size || !this.#address) {
      const size = Math.max(bytes.length, 2 * this.#scratch.size);
      this.#scratch = { address: this.#allocate(size), size };
    }
    bytesAt(this.#scratch.address, bytes.length).set(bytes);
    return [this.#scratch.address, bytes.length];
  }

  reserveAudio(samples, channels) {
    this.#audio = { address: this.#allocate(4 * samples * channels), channels };
  }

  get audioAddress() {
    return this.#audio.address;
  }

  putAudio(channelData, start, samples) {
    const { address, channels } = this.#audio;
    const interleaved = floatsAt(address, samples * channels);
    channelData.forEach((data, channel) => {
      for (let at = 0; at < samples; at++) interleaved[at * channels + channel] = data[start + at];
    });
  }

  takeAudio(samples) {
    const { address, channels } = this.#audio;
    const interleaved = floatsAt(address, samples * channels);
    return Array.from({ length: channels }, (_, channel) => {
      const data = new Float32Array(samples);
      for (let at = 0; at < samples; at++) data[at] = interleaved[at * channels + channel];
      return data;
    });
  }

  free() {
    if (unreachable.unregister(this)) wasm.free_object(this.#address);
    this.#address = 0;
  }
}
