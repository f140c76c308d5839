// Plays one live node at a time, and knows why when it cannot.

import { duration } from "./common.js";
import { LiveStream } from "./decoding.js";
import { Expander } from "./expander.js";
import { Output } from "./output.js";
import { Playout } from "./playout.js";
import { RETRY_MS, closeSocket, openSocket, whyClosed } from "./sockets.js";

const REFUSALS = [401, 403, 503];
const USUAL_RATE_HZ = 48000;

export class Player {
  node = null;
  trouble = ""; // why nothing is heard
  loss = ""; // what was skipped

  constructor(onChange) {
    this.onChange = onChange;
  }

  get isConnected() {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  start(node, rateHz, { max_ahead_s, max_pause_s }) {
    this.stop();
    Object.assign(this, { node, maxAheadS: max_ahead_s, maxPauseS: max_pause_s });
    this.openOutput(rateHz ?? USUAL_RATE_HZ, false);
    this.connect();
    this.onChange();
  }

  stop(trouble = "") {
    closeSocket(this.socket);
    this.playout?.output.close();
    this.stream?.close();
    Object.assign(this, { node: null, socket: null, playout: null, stream: null, trouble, loss: "" });
    this.onChange();
  }

  setSlowed(isSlowed) {
    if (this.playout) this.openOutput(this.playout.output.streamHz, isSlowed);
  }

  openOutput(streamHz, isSlowed) {
    const [earlier, output] = [this.playout?.output, new Output(streamHz, isSlowed)];
    this.playout = isSlowed ? new Expander(output) : new Playout(output, this.maxPauseS);
    output.onResume = () => this.playout.skipToNow(); // what was queued before is no longer live
    earlier?.close();
  }

  connect() {
    if (!this.node) return;
    closeSocket(this.socket);
    const path = `listen/${this.node}`;
    const socket = (this.socket = openSocket(path));
    let turn = Promise.resolve(); // messages wait in order while a model is fetched
    socket.onopen = () => this.report("");
    socket.onmessage = ({ data }) => {
      turn = turn.then(() => this.socket === socket && this.receive(data, socket)).catch((trouble) => this.fail(trouble, socket));
    };
    socket.onclose = async () => {
      const trouble = await whyClosed(path);
      if (REFUSALS.includes(trouble.status)) this.fail(trouble, socket);
      else this.retry(trouble, socket);
    };
  }

  fail(trouble, socket) {
    if (trouble.status === 0) this.retry(trouble, socket);
    else if (this.socket === socket) this.stop(`Cannot listen to ${this.node}. ${trouble.message}`);
  }

  retry({ message }, socket) {
    if (this.socket !== socket) return;
    this.report(`${message} Trying again…`);
    setTimeout(() => this.socket === socket && this.connect(), RETRY_MS);
  }

  report(trouble) {
    this.trouble = trouble;
    this.onChange();
  }

  async receive(data, socket) {
    if (typeof data !== "string") return this.stream?.decode(data).forEach((chunk) => this.add(chunk));
    const { notice, refusal, stream: description } = JSON.parse(data);
    if (refusal) throw new Error(refusal);
    if (notice) return void (this.loss = notice);
    this.stream?.close();
    this.stream = null;
    const stream = await LiveStream.open(description);
    if (this.socket !== socket) return stream.close();
    this.stream = stream;
    if (description.sample_rate !== this.playout.output.streamHz) this.openOutput(description.sample_rate, false);
    this.playout.startStream();
  }

  add(chunk) {
    const { playout } = this;
    if (playout.output.isSuspended) return;
    if (playout.queuedS > this.maxAheadS) {
      this.loss = `Playback fell ${duration(playout.queuedS)} behind, and skipped that much.`;
      playout.skipToNow();
    }
    playout.add(chunk);
  }
}
