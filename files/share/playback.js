// Plays a Decoder through Web Audio, a few seconds ahead, with every block at its exact sample.

const AHEAD_S = 3;
const LEAD_S = 0.1; // between scheduling the first block and hearing it

export class Playback {
  #decoder;
  #facts;
  #outputRate;
  #context;
  #run = null; // of playing, from one start to the next stop
  #stoppedAt = 0;
  onchange = () => {};
  onerror = () => {};

  constructor(decoder, facts, outputRate) {
    [this.#decoder, this.#facts, this.#outputRate] = [decoder, facts, outputRate];
  }

  get isPlaying() {
    return this.#run !== null;
  }

  /** The sample that is being heard. */
  get position() {
    const run = this.#run;
    if (run?.offset === undefined) return this.#stoppedAt;
    return Math.min(run.scheduledTo, Math.max(run.from, this.#now() - run.offset));
  }

  #now() {
    return Math.round(this.#context.currentTime * this.#outputRate);
  }

  play() {
    if (this.#stoppedAt >= this.#facts.samples) this.#stoppedAt = 0;
    this.#start();
  }

  pause() {
    this.#stop(this.position);
    this.#context?.suspend();
    this.onchange();
  }

  seek(sample) {
    const wasPlaying = this.isPlaying;
    this.#stop(Math.min(this.#facts.samples, Math.max(0, Math.round(sample))));
    if (wasPlaying) this.#start();
    this.onchange();
  }

  #stop(sample) {
    for (const node of this.#run?.nodes ?? []) node.stop();
    [this.#run, this.#stoppedAt] = [null, sample];
  }

  #start() {
    const run = (this.#run = { nodes: new Set(), wake() {} });
    this.#play(run).catch((error) => {
      this.pause();
      this.onerror(error);
    });
    this.onchange();
  }

  async #play(run) {
    this.#context ??= this.#newContext();
    this.#context.resume();
    await this.#decoder.seek(this.#stoppedAt);

    const aBlockEnds = () => new Promise((wake) => (run.wake = wake));
    while (run === this.#run) {
      const block = await this.#decoder.read();
      if (!block || run !== this.#run) break;
      this.#schedule(run, block);
      while (run.nodes.size > 2 && run.scheduledTo - this.position > AHEAD_S * this.#outputRate) await aBlockEnds();
    }
    while (run.nodes.size) await aBlockEnds();
    if (run !== this.#run) return;
    this.#stop(this.#facts.samples);
    this.onchange();
  }

  #newContext() {
    const context = new AudioContext({ sampleRate: this.#outputRate, latencyHint: "playback" });
    // On iOS, a call or the lock screen interrupts it, and only a tap can resume it.
    context.onstatechange = () => context.state === "interrupted" && this.pause();
    if (navigator.audioSession) navigator.audioSession.type = "playback";
    return context;
  }

  #schedule(run, { channelData, startSample }) {
    const samples = channelData[0].length;
    const channels = this.#facts.stereoMix ? mixed(channelData, this.#facts.stereoMix) : channelData;
    const buffer = this.#context.createBuffer(channels.length, samples, this.#outputRate);
    channels.forEach((data, channel) => buffer.copyToChannel(data, channel));

    // If decoding has fallen behind, playing waits for it and skips nothing.
    if (!(startSample + run.offset > this.#now())) {
      run.from = startSample;
      run.offset = this.#now() + Math.round(LEAD_S * this.#outputRate) - startSample;
    }
    const node = new AudioBufferSourceNode(this.#context, { buffer });
    node.onended = () => {
      node.disconnect();
      run.nodes.delete(node);
      run.wake();
    };
    node.connect(this.#context.destination);
    node.start((startSample + run.offset) / this.#outputRate);
    run.nodes.add(node);
    run.scheduledTo = startSample + samples;
  }
}

function mixed(channelData, gains) {
  return [0, 1].map((side) =>
    channelData[0].map((_, at) => channelData.reduce((sum, data, channel) => sum + data[at] * gains[channel][side], 0)),
  );
}
