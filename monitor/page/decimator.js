// Keeps one sample in every few, after a low-pass filter, without which ultrasound would be heard as its alias.

const TAPS_PER_STEP = 24;

export class Decimator {
  constructor(step) {
    const half = (TAPS_PER_STEP * step) / 2;
    this.step = step;
    this.taps = Float32Array.from({ length: 2 * half + 1 }, (_, at) => {
      const x = Math.PI * (at - half);
      const blackman = 0.42 + 0.5 * Math.cos(x / half) + 0.08 * Math.cos((2 * x) / half);
      return blackman * (x ? Math.sin(x / step) / x : 1 / step);
    });
    this.rests = []; // each channel's samples that the next chunk needs
  }

  push(channels) {
    const { step, taps } = this;
    if (this.rests.length !== channels.length) this.rests = channels.map(() => new Float32Array(taps.length - 1));
    return channels.map((samples, channel) => {
      const input = new Float32Array(this.rests[channel].length + samples.length);
      input.set(this.rests[channel]);
      input.set(samples, this.rests[channel].length);
      const output = new Float32Array(Math.floor((input.length - taps.length) / step) + 1);
      for (let at = 0; at < output.length; at++) {
        let sum = 0;
        for (let tap = 0; tap < taps.length; tap++) sum += taps[tap] * input[at * step + tap];
        output[at] = sum;
      }
      this.rests[channel] = input.slice(output.length * step);
      return output;
    });
  }
}
