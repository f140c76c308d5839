// Decides when each chunk of a live stream plays, by the policy of docs/playback.md.
//
// Silence is never queued: it only sets the pause before the next sound. The part of a pause that has passed
// already is not waited for again, and lateness is made up from the pauses that follow.

const FIRST_LEAD_S = 0.25; // absorbs the network's jitter
const MAX_LEAD_S = 1;
const LEAD_GROWTH = 1.3; // for each underrun

export class Playout {
  constructor(output, maxPauseS) {
    this.output = output;
    this.maxPauseS = maxPauseS;
    this.leadS = FIRST_LEAD_S;
    this.endS = 0; // of the queued sound, by the output's clock
    this.startStream();
  }

  get queuedS() {
    return Math.max(0, this.endS - this.output.nowS);
  }

  startStream() {
    this.started = false;
    this.pauseS = this.lateS = 0;
  }

  add(chunk) {
    if (!chunk.some((samples) => samples.some(Boolean))) {
      this.pauseS += this.output.durationOf(chunk);
      return;
    }
    this.endS = this.output.play(chunk, this.nextStartS());
    this.started = true;
    this.pauseS = 0;
  }

  nextStartS() {
    const { nowS } = this.output;
    if (!this.started) return Math.max(nowS + this.leadS, this.endS);
    const overdueS = nowS - this.endS - this.pauseS;
    if (overdueS > 0) {
      this.lateS += overdueS + this.leadS;
      if (!this.pauseS) this.leadS = Math.min(MAX_LEAD_S, this.leadS * LEAD_GROWTH);
      return nowS + this.leadS;
    }
    if (!this.pauseS) return this.endS;
    const keptS = Math.min(Math.max(0, this.pauseS - this.lateS), this.maxPauseS);
    const isOnTime = this.endS + keptS <= nowS + this.leadS;
    this.lateS = isOnTime ? 0 : Math.max(0, this.lateS - (this.pauseS - keptS));
    return isOnTime ? nowS + this.leadS : this.endS + keptS;
  }

  skipToNow() {
    this.output.discard();
    this.endS = 0;
    this.startStream();
  }
}
