// Plays the archive from any time on, fetching a few seconds ahead and passing over its gaps.

import { archivePath, ask, pause } from "./common.js";
import { decodeSound } from "./decoding.js";
import { Output } from "./output.js";

const USUAL_RATE_HZ = 48000;
const LEAD_S = 0.05;
const AHEAD_S = 5;
const POLL_MS = 100;
const LEAST_S = 0.002; // that is worth asking for

async function fetchSound(query, signal) {
  const response = await ask(archivePath("sound", query), { signal });
  if (response.status === 204) return null;
  const [fromS, toS, sampleRate] = ["X-Start", "X-End", "X-Rate"].map((name) => Number(response.headers.get(name)));
  return { fromS, toS, sampleRate, channelData: await decodeSound(response) };
}

export class Replay {
  isPlaying = false;
  isSlowed = false;
  gain = 1;

  // `onStop` is given a Trouble, or else whether anything was played.
  constructor(onStop) {
    this.onStop = onStop;
  }

  // The time in the archive that is being heard, or null.
  get positionS() {
    const nowS = this.output?.nowS;
    const chunk = this.isPlaying && this.chunks.findLast(({ startS }) => startS <= nowS);
    return chunk ? Math.min(chunk.toS, chunk.fromS + (nowS - chunk.startS) / this.output.slowdown) : null;
  }

  setGain(db) {
    this.gain = 10 ** (db / 20);
    if (this.output) this.output.volume.gain.value = this.gain;
  }

  setSlowed(isSlowed) {
    this.isSlowed = isSlowed;
    if (this.isPlaying) this.play(this.asked.subject, this.positionS ?? this.asked.fromS, this.asked.toS);
  }

  stop() {
    this.playing?.abort();
    this.output?.discard();
    this.isPlaying = false;
  }

  openOutput(streamHz) {
    this.chunks = [];
    if (this.output?.streamHz === streamHz && this.output.isSlowed === this.isSlowed) return;
    const earlier = this.output;
    this.output = new Output(streamHz, this.isSlowed);
    this.output.volume.gain.value = this.gain;
    earlier?.close();
  }

  async play(subject, fromS, toS) {
    this.stop();
    this.openOutput(this.output?.streamHz ?? USUAL_RATE_HZ);
    const { signal } = (this.playing = new AbortController());
    Object.assign(this, { isPlaying: true, asked: { subject, fromS, toS } });
    let endS = 0; // by the output's clock
    const untilQueued = async (seconds) => {
      while (!signal.aborted && endS - this.output.nowS > seconds) await pause(POLL_MS);
      signal.throwIfAborted();
    };
    let outcome = false;
    try {
      while (toS === undefined || toS - fromS > LEAST_S) {
        const sound = await fetchSound({ ...subject, from: fromS, to: toS }, signal);
        signal.throwIfAborted();
        if (!sound) break;
        if (sound.sampleRate !== this.output.streamHz) {
          await untilQueued(0);
          this.openOutput(sound.sampleRate);
          endS = 0;
        }
        const startS = endS > this.output.nowS ? endS : this.output.nowS + LEAD_S;
        endS = this.output.play(sound.channelData, startS);
        this.chunks = [...this.chunks.slice(-200), { startS, fromS: sound.fromS, toS: (fromS = sound.toS) }];
        outcome = true;
        await untilQueued(AHEAD_S);
      }
      await untilQueued(0);
    } catch (trouble) {
      outcome = trouble;
      await untilQueued(0).catch(() => {}); // what came before the trouble is still heard
    }
    if (signal.aborted) return;
    this.stop();
    this.onStop(outcome);
  }
}
