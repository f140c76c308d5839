// The browser's sound output, fed with chunks that are laid end to end. A chunk is a Float32Array for each channel.
//
// It runs at the stream's own rate, so that nothing is resampled chunk by chunk, which would tick at the joins.

import { Decimator } from "./decimator.js";

const [MIN_RATE_HZ, MAX_RATE_HZ] = [8000, 96000]; // that every browser can play
const SLOWDOWN = 10;
const WAKING_EVENTS = ["visibilitychange", "pointerup", "keydown"];

export class Output {
  isSuspended = false; // by the browser, after it had been playing
  onResume = null;

  // Make it during a click or a key press, as browsers demand.
  constructor(streamHz, isSlowed = false) {
    Object.assign(this, { streamHz, isSlowed, slowdown: isSlowed ? Math.min(SLOWDOWN, streamHz / MIN_RATE_HZ) : 1 });
    const step = Math.ceil(streamHz / this.slowdown / MAX_RATE_HZ);
    this.decimator = step > 1 ? new Decimator(step) : null;
    this.rateHz = Math.round(streamHz / this.slowdown / step);
    this.context = new AudioContext({ sampleRate: this.rateHz });
    this.volume = new GainNode(this.context);
    this.volume.connect(this.context.destination);
    this.sources = new Set();

    // A screen lock or a call suspends it, and a browser may not let it go on before the next touch.
    this.closing = new AbortController();
    this.context.onstatechange = () => {
      const wasSuspended = this.isSuspended;
      this.isSuspended = this.context.state !== "running";
      if (this.isSuspended) this.resume();
      else if (wasSuspended) this.onResume?.();
    };
    for (const name of WAKING_EVENTS) document.addEventListener(name, () => this.resume(), { signal: this.closing.signal });
  }

  get nowS() {
    return this.context.currentTime;
  }

  durationOf([samples]) {
    return (samples.length / this.streamHz) * this.slowdown;
  }

  // Return the time at which the chunk ends.
  play(chunk, startS) {
    const channels = this.decimator?.push(chunk) ?? chunk;
    const { length } = channels[0];
    if (!length) return startS;
    const buffer = new AudioBuffer({ length, numberOfChannels: Math.min(2, channels.length), sampleRate: this.rateHz });
    (channels.length > 2 ? mixedToStereo(channels) : channels).forEach((samples, channel) => buffer.copyToChannel(samples, channel));
    const source = new AudioBufferSourceNode(this.context, { buffer });
    const start = Math.round(startS * this.rateHz); // between two samples, every join would tick
    source.connect(this.volume);
    source.onended = () => this.sources.delete(source);
    source.start(start / this.rateHz);
    this.sources.add(source);
    return (start + length) / this.rateHz;
  }

  resume() {
    if (!["running", "closed"].includes(this.context.state)) this.context.resume().catch(() => {}); // the next touch tries again
  }

  discard() {
    for (const source of this.sources) source.stop();
  }

  close() {
    this.closing.abort();
    this.context.onstatechange = null;
    this.context.close();
  }
}

// The channels go left and right by turns. A browser would take them for surround sound, and drop some.
function mixedToStereo(channels) {
  return [0, 1].map((side) => {
    const own = channels.filter((_, channel) => channel % 2 === side);
    return own[0].map((_, at) => own.reduce((sum, samples) => sum + samples[at], 0) / own.length);
  });
}
