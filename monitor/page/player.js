// Plays one live node at a time, and knows why when it cannot.

import { duration } from "./common.js";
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
    this.openOutput(Math.min(96000, rateHz ?? USUAL_RATE_HZ));
    this.connect();
    this.onChange();
  }

  openOutput(streamHz, isSlowed = false) {
    const [earlier, output] = [this.playout?.output, new Output(streamHz, isSlowed)];
    this.playout = isSlowed ? new Expander(output) : new Playout(output, this.maxPauseS);
    output.onResume = () => this.playout.skipToNow(); // what was queued before is no longer live
    earlier?.close();
  }

  stop(trouble = "") {
    closeSocket(this.socket);
    this.playout?.output.close();
    Object.assign(this, { node: null, socket: null, playout: null, trouble, loss: "" });
    this.onChange();
  }

  connect() {
    if (!this.node) return;
    closeSocket(this.socket);
    const path = `listen/${this.node}?rate=${this.playout.output.rateHz}`;
    const socket = (this.socket = openSocket(path));
    this.playout.startStream();
    socket.onopen = () => this.report("");
    socket.onmessage = ({ data }) => this.receive(data);
    socket.onclose = async () => {
      const { message, status } = await whyClosed(path);
      if (this.socket !== socket) return;
      if (REFUSALS.includes(status)) return this.stop(`Cannot listen to ${this.node}. ${message}`);
      this.report(`${message} Trying again…`);
      setTimeout(() => this.socket === socket && this.connect(), RETRY_MS);
    };
  }

  report(trouble) {
    this.trouble = trouble;
    this.onChange();
  }

  receive(data) {
    if (typeof data === "string") this.loss = data;
    else if (!data.byteLength) this.playout.startStream();
    else if (!this.playout.output.isSuspended) {
      if (this.playout.queuedS > this.maxAheadS) {
        this.loss = `Playback fell ${duration(this.playout.queuedS)} behind, and skipped that much.`;
        this.playout.skipToNow();
      }
      this.playout.add([new Float32Array(new Int16Array(data)).map((sample) => sample / 32768)]);
    }
  }
}
