// Plays live sound slowed down, as a bat detector does. Only a part of it can be heard, so while one snatch
// is playing, the loudest of those that pass is kept to play next.

const SNATCH_S = 0.1; // of real time
const LEAD_S = 0.15;

// Differences between samples weigh the highest sounds most.
function shrillness([samples]) {
  let sum = 0;
  for (let at = 1; at < samples.length; at++) sum += (samples[at] - samples[at - 1]) ** 2;
  return sum;
}

// It stands in for a Playout.
export class Expander {
  queuedS = 0; // since it never falls behind

  constructor(output) {
    this.output = output;
    this.skipToNow();
  }

  startStream() {
    this.snatch = null;
    this.filled = 0;
  }

  add(chunk) {
    const length = Math.round(SNATCH_S * this.output.streamHz);
    for (let at = 0; at < chunk[0].length; ) {
      const count = Math.min(length - this.filled, chunk[0].length - at);
      this.snatch ??= chunk.map(() => new Float32Array(length));
      chunk.forEach((samples, channel) => this.snatch[channel].set(samples.subarray(at, at + count), this.filled));
      at += count;
      if ((this.filled += count) === length) this.keepIfLoudest();
    }
    this.playWhenDue();
  }

  keepIfLoudest() {
    const score = shrillness(this.snatch);
    if (score > (this.best?.score ?? 0)) this.best = { chunk: this.snatch, score };
    this.startStream();
  }

  // A node that has gone quiet sends nothing for a while, so a timer plays its last sound.
  playWhenDue() {
    const { nowS } = this.output;
    clearTimeout(this.timer);
    if (!this.best || this.output.context.state === "closed") return;
    if (this.endS - nowS > LEAD_S) {
      this.timer = setTimeout(() => this.playWhenDue(), 1000 * (this.endS - nowS - LEAD_S / 2));
      return;
    }
    this.endS = this.output.play(this.best.chunk, Math.max(this.endS, nowS + LEAD_S / 3));
    this.best = null;
  }

  skipToNow() {
    this.output.discard();
    this.endS = 0;
    this.best = null;
    this.startStream();
  }
}
