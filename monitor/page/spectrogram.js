// A picture that scrolls evenly, though its columns arrive in bursts.

import { PALETTE } from "./common.js";

const COLUMNS_PER_S = 25;
const MAX_PENDING = 40; // more than the longest packet brings
const MEL_CORNER_HZ = 700;
const LOWEST_HZ = 50;

// Where a frequency is drawn, as a share of the height.
export function heightOf(hz, topHz) {
  const mels = (one) => Math.log((MEL_CORNER_HZ + one) / (MEL_CORNER_HZ + LOWEST_HZ));
  return mels(hz) / mels(topHz);
}

export class Spectrogram {
  resting = false; // a quiet or muted node sends its silence seconds late, so that is drawn by the clock

  constructor(canvas, columns, rows) {
    Object.assign(canvas, { width: columns, height: rows });
    this.canvas = canvas;
    this.context = canvas.getContext("2d", { alpha: false });
    this.clear();
  }

  clear() {
    this.context.fillStyle = `rgb(${PALETTE[0].slice(0, 3)})`;
    this.context.fillRect(0, 0, this.canvas.width, this.canvas.height);
    this.pending = [];
    this.dueColumns = 0;
    this.blanksAhead = 0; // drawn before the node sent them
  }

  add(bytes) {
    const rows = this.canvas.height;
    for (let at = 0; at < bytes.length; at += rows) {
      const column = bytes.subarray(at, at + rows);
      if (this.blanksAhead && !column.some(Boolean)) this.blanksAhead--;
      else this.pending.push(column);
    }
    if (!this.resting && this.pending.length) this.blanksAhead = 0;
    // A hidden tab draws nothing, and must not hoard.
    this.pending.splice(0, this.pending.length - this.canvas.width);
  }

  advance(elapsedS) {
    const { width, height } = this.canvas;
    this.dueColumns += elapsedS * (COLUMNS_PER_S + this.pending.length / 8);
    const count = Math.min(width, Math.max(Math.floor(this.dueColumns), this.pending.length - MAX_PENDING));
    this.dueColumns %= 1;
    const columns = this.pending.splice(0, count);
    for (; this.resting && columns.length < count; this.blanksAhead++) columns.push(new Uint8Array(height));
    if (!columns.length) return;
    const image = new ImageData(columns.length, height);
    columns.forEach((column, x) =>
      column.forEach((value, row) => image.data.set(PALETTE[value], 4 * ((height - 1 - row) * columns.length + x))));
    this.context.drawImage(this.canvas, -columns.length, 0);
    this.context.putImageData(image, width - columns.length, 0);
  }
}
