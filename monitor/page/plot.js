// The long-term spectrogram. While another is fetched, the last picture is stretched to the new view.

import { PALETTE, ULTRASOUND_HZ, archivePath, ask, between, byId, create, duration, pause, untilRefresh, write } from "./common.js";
import { lengthOf, ticksOf } from "./times.js";

const SETTLE_MS = 120; // after the view has moved
const RETRY_MS = 2000;
const MAX_COLUMNS = 1500;
const [MISSING, PENDING, , UNREADABLE] = [0, 1, 2, 3]; // the states of a column
const STATE_COLOURS = [[0, 0, 0, 0], [152, 157, 176, 255], [91, 214, 154, 255], [255, 123, 130, 255]];
const WAITING_COLOUR = [43, 46, 58, 255];
const DAMAGE_COLOUR = [122, 34, 44, 255];
const MIN_RANGE_DB = 35;
const MAX_RANGE_DB = 70;
const LABELLED_HZ = [200, 500, 1000, 2000, 4000, 6000, 10000, 15000, 30000, 50000, 100000, 200000];
const TICK_SPACING_PX = 90;
const LABEL_SPACING_PX = 17;

function paint(width, height, colourAt) {
  const image = new ImageData(width, height);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) for (const channel of colourAt(x, y)) image.data[at++] = channel;
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// Spread the palette from the background noise up to the loudest sounds.
function coloursFor(levels, stepDb) {
  const sounds = levels.filter((level) => level > 1).sort();
  const quantile = (share) => sounds[Math.floor(share * (sounds.length - 1))] ?? 128;
  const low = Math.max(1, quantile(0.05), quantile(0.9995) - MAX_RANGE_DB / stepDb);
  const range = Math.max(quantile(0.9995) - low, MIN_RANGE_DB / stepDb);
  return PALETTE.map((_, level) => PALETTE[Math.max(0, Math.min(255, Math.round((255 * (level - low)) / range)))]);
}

const hasUltrasound = (rowsHz) => rowsHz.at(-1) > ULTRASOUND_HZ;

function picturesOf({ levels: text, states, rows_hz, level_step_db }) {
  const bytes = atob(text);
  const levels = new Uint8Array(bytes.length).map((_, at) => bytes.charCodeAt(at));
  const rows = rows_hz.length;
  // Ultrasound has colours of its own, or the far louder sounds under it would leave it dark.
  const audibleRows = hasUltrasound(rows_hz) ? rows_hz.findIndex((hz) => hz >= ULTRASOUND_HZ) : rows;
  const [audible, ultrasonic] = [true, false].map((isAudible) =>
    coloursFor(levels.filter((_, at) => at % rows < audibleRows === isAudible), level_step_db));
  const isBlank = states.map((_, x) => !levels[x * rows]);
  const blanks = { [PENDING]: WAITING_COLOUR, [UNREADABLE]: DAMAGE_COLOUR };
  const spectrogram = paint(states.length, rows, (x, y) => {
    const row = rows - 1 - y;
    if (isBlank[x]) return blanks[states[x]] ?? STATE_COLOURS[MISSING];
    return (row < audibleRows ? audible : ultrasonic)[levels[x * rows + row]];
  });
  return { spectrogram, strip: paint(states.length, 1, (x) => STATE_COLOURS[states[x]]) };
}

// From the top down, so that the ultrasound's labels are kept where there is no room for all.
function labelledHz(rowsHz) {
  const rowOf = (hz) => rowsHz.findIndex((rowHz) => rowHz >= hz);
  const leastRows = (LABEL_SPACING_PX * rowsHz.length) / byId.plot.clientHeight;
  const kept = hasUltrasound(rowsHz) ? [ULTRASOUND_HZ] : [];
  for (const hz of LABELLED_HZ.filter((one) => one < rowsHz.at(-5)).reverse()) {
    if (kept.every((other) => Math.abs(rowOf(other) - rowOf(hz)) >= leastRows)) kept.push(hz);
  }
  return kept;
}

export class Plot {
  // `onPicture` is given what the server said of the view.
  constructor(onPicture, onTrouble) {
    Object.assign(this, { onPicture, onTrouble });
    new ResizeObserver(() => this.view && this.draw()).observe(byId.plot);
  }

  show(subject, view) {
    if (subject.node !== this.subject?.node || subject.stream !== this.subject.stream) this.drawn = null;
    Object.assign(this, { subject, view });
    this.draw();
    this.stop();
    this.loading = new AbortController();
    byId.plot.setAttribute("aria-busy", true);
    byId.blank.hidden = byId.progress.hidden = true;
    write(byId.noteText, "");
    this.load(subject, view, this.loading.signal);
  }

  stop() {
    this.loading?.abort();
  }

  async load(subject, view, signal) {
    const query = { ...subject, ...between(view), columns: Math.min(MAX_COLUMNS, Math.ceil(byId.plot.clientWidth * devicePixelRatio)) };
    let start = null; // of summarising
    let version = null; // of a finished picture
    let failed = false;
    await pause(this.drawn ? SETTLE_MS : 0);
    while (!signal.aborted) {
      const askedMs = performance.now();
      try {
        // New audio is summarised before the answer comes, or a growing recording's end would flicker.
        const response = await ask(archivePath("picture", { ...query, version, summarise: (start || version) && "" }), { signal });
        if (failed) this.onTrouble(null);
        failed = false;
        if (response.status !== 204) {
          const picture = await response.json();
          if (signal.aborted) return;
          start = picture.pending_s ? (start ?? { ms: performance.now(), pendingS: picture.pending_s }) : null;
          version = start ? null : picture.version;
          this.drawn = { view, ...picturesOf(picture) };
          this.onPicture({ ...picture, hasUltrasound: hasUltrasound(picture.rows_hz), isFinal: !start });
          this.describe(picture, start);
          this.draw();
        }
        if (!start) await untilRefresh(askedMs);
      } catch (trouble) {
        if (signal.aborted) return;
        this.onTrouble(trouble);
        failed = true;
        await pause(RETRY_MS);
      }
    }
  }

  describe({ recorded_s, pending_s, problem, undated, rows_hz }, start) {
    const notes = [`${duration(recorded_s)} recorded in this view.`];
    if (start) {
      const doneS = start.pendingS - pending_s;
      const rate = doneS / ((performance.now() - start.ms) / 1000);
      const left = doneS > 0.02 * start.pendingS ? `, about ${duration(Math.ceil(pending_s / rate))} left` : "";
      notes[0] = `Summarising: ${Math.floor(100 * (1 - pending_s / recorded_s))}%${left}. The rest is a draft.`;
      byId.progress.value = 1 - pending_s / recorded_s;
    }
    if (problem) notes.push(`What is marked in red cannot be read: ${problem}.`);
    if (undated.count) notes.push(`Files with no place in time: ${undated.count}, such as ${undated.first}.`);
    write(byId.noteText, notes.join(" "));
    byId.progress.hidden = !start;
    byId.blank.hidden = recorded_s > 0 || Boolean(problem);
    byId.plot.setAttribute("aria-busy", Boolean(start));
    byId.frequencies.replaceChildren(...labelledHz(rows_hz).map((hz) => {
      const label = create("span", {}, hz < 1000 ? `${hz} Hz` : `${hz / 1000} kHz`);
      label.classList.toggle("divide", hz === ULTRASOUND_HZ);
      label.style.bottom = `${(100 * rows_hz.findIndex((rowHz) => rowHz >= hz)) / rows_hz.length}%`;
      return label;
    }));
  }

  draw() {
    const share = (unixS) => (unixS - this.view.fromS) / lengthOf(this.view);
    byId.spectrogram.height = byId.plot.clientHeight * devicePixelRatio;
    for (const name of ["spectrogram", "strip"]) {
      const canvas = byId[name];
      canvas.width = byId.plot.clientWidth * devicePixelRatio;
      if (!this.drawn) continue;
      const [left, right] = [this.drawn.view.fromS, this.drawn.view.toS].map((unixS) => share(unixS) * canvas.width);
      const context = canvas.getContext("2d");
      context.imageSmoothingEnabled = name === "spectrogram"; // or a lone damaged column would fade
      context.drawImage(this.drawn[name], left, 0, right - left, canvas.height);
    }
    const ticks = ticksOf(this.view, byId.plot.clientWidth / TICK_SPACING_PX);
    byId.ticks.replaceChildren(...ticks.filter(({ atS }) => (1 - share(atS)) * byId.plot.clientWidth > TICK_SPACING_PX * 0.6 && share(atS) >= 0).map(({ atS, text }) => {
      const tick = create("span", {}, text.replace(" UTC", "\nUTC"));
      tick.style.left = `${100 * share(atS)}%`;
      return tick;
    }));
  }
}
