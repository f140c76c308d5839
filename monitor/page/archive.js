// The archive's page: which node and time are in view, what is selected, and what is playing.

import { readAddress, remember } from "./address.js";
import { Calendar, coverageOf } from "./calendar.js";
import { archivePath, ask, between, button, byId, create, duration, fill, showTrouble, untilRefresh, write } from "./common.js";
import { Events, spanOf } from "./events.js";
import { SpanFields } from "./fields.js";
import { listenForGestures } from "./gestures.js";
import { Plot } from "./plot.js";
import { Replay } from "./replay.js";
import { clockText, contains, dateText, dayOf, encloses, isSame, lengthOf, middleOf, monthOf, spanText } from "./times.js";

const MIN_VIEW_S = 2;
const MAX_VIEW_S = 31 * 86400 + 3600;
const STEPS_PER_VIEW = 50;
const EVENT_MARGIN_S = 4;

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const report = (trouble) => showTrouble(trouble?.message ?? "", trouble?.status);

let archive, events, view, frame;
let subject = null; // { node, stream }; with no stream it is what `melwire export` gives
let cursorS = 0;
let selection = null;
let overlaps = [];
const calendar = new Calendar(choose, report);
const fields = new SpanFields(MAX_VIEW_S, goToTyped);
const plot = new Plot(describe, report);
const replay = new Replay((outcome) => {
  if (outcome instanceof Error) report(outcome);
  else if (!outcome) showTrouble(selection ? "Nothing was recorded in the selection." : "Nothing was recorded after this time.");
  renderMarks();
});

const timeAt = (place) => view.fromS + clamp(place, 0, 1) * lengthOf(view);
const placeOf = (unixS) => (unixS - view.fromS) / lengthOf(view);
const percentAt = (unixS) => 100 * clamp(placeOf(unixS), -1, 2);
const wholeUnit = () => [monthOf, dayOf].find((unitOf) => isSame(view, unitOf(view.fromS)));

// `how` is as for `remember`.
function show(span, how = "step", { of = subject, isTyped = false, keepsEvents = false } = {}) {
  const lengthS = clamp(lengthOf(span), MIN_VIEW_S, MAX_VIEW_S);
  const fromS = Math.max(0, lengthS === lengthOf(span) ? span.fromS : middleOf(span) - lengthS / 2);
  if (of !== subject) replay.stop();
  [subject, view] = [of, { fromS, toS: fromS + lengthS }];
  // A selection that cannot be seen must not decide what is played and downloaded.
  if (selection && ![selection.fromS, selection.toS].some((edgeS) => edgeS >= view.fromS && edgeS <= view.toS)) selection = null;
  if (!replay.isPlaying && !contains(view, cursorS)) cursorS = middleOf(view);
  report(null);
  byId.unknown.hidden = true;
  byId.viewer.hidden = byId.events.hidden = false;
  write(byId.node, subject.node);
  write(byId.range, spanText(view));
  for (const button of byId.lengths.children) button.setAttribute("aria-pressed", isSame(view, viewOf(button.value, middleOf(view))));
  plot.show(subject, view);
  events.show(subject, view, keepsEvents);
  calendar.showMonth(monthOf(middleOf(view)));
  calendar.mark(subject.node, view);
  renderOverlaps();
  renderMarks();
  if (!isTyped) fields.show(selection ?? view);
  renderDownload();
  remember(subject, view, how);
}

function describe(picture) {
  overlaps = picture.overlaps;
  renderOverlaps();
  if (picture.isFinal || picture.hasUltrasound) byId.slowLabel.hidden = !picture.hasUltrasound && !byId.slow.checked;
}

// Where two recordings claim one time, the one that began first is heard, and the other can be opened.
function renderOverlaps() {
  const inView = subject.stream ? [] : overlaps.filter(([fromS, toS]) => fromS < view.toS && toS > view.fromS);
  byId.overlapMarks.replaceChildren(...inView.map(([fromS, toS]) => {
    const mark = create("span");
    Object.assign(mark.style, { left: `${percentAt(fromS)}%`, width: `${percentAt(toS) - percentAt(fromS)}%` });
    return mark;
  }));
  const line = (text, action, stream) =>
    create("li", {}, create("span", {}, text), button("stream", action, () => show(view, "step", { of: { node: subject.node, stream } })));
  fill(byId.overlaps, [subject, inView], () => {
    if (subject.stream) return [line(`Only the recording ${subject.stream} is shown.`, "Show all", null)];
    return inView.map(([fromS, toS, stream]) => line(`Another recording, ${stream}, also has ${spanText({ fromS, toS })}, and is left out.`, "Show it", stream));
  });
}

function viewOf(length, aroundS) {
  const unitOf = { month: monthOf, day: dayOf }[length];
  return unitOf ? unitOf(aroundS) : { fromS: aroundS - length / 2, toS: aroundS + length / 2 };
}

function renderMarks() {
  byId.cursor.style.left = `${percentAt(cursorS)}%`;
  byId.selection.hidden = !selection;
  byId.zoomToSelection.setAttribute("aria-disabled", !selection);
  if (selection) {
    Object.assign(byId.selection.style, { left: `${percentAt(selection.fromS)}%`, right: `${100 - percentAt(selection.toS)}%` });
    byId.selection.classList.toggle("whole", encloses(selection, view));
  }
  write(byId.time, clockText(cursorS));
  write(byId.play, replay.isPlaying ? "Stop" : "Play");
  if (replay.isPlaying) return; // or a screen reader would talk over the sound
  byId.plot.setAttribute("aria-valuenow", Math.round(100 * clamp(placeOf(cursorS), 0, 1)));
  byId.plot.setAttribute("aria-valuetext", `${dateText(cursorS)}, ${clockText(cursorS)}${selection ? `, ${duration(lengthOf(selection))} selected` : ""}`);
}

const isTooLong = (span) => lengthOf(span) > archive.max_download_s + 0.0001;

function renderDownload() {
  const span = selection ?? view;
  const isOffered = !fields.problem && !isTooLong(span);
  write(byId.download, isOffered ? `Download ${duration(lengthOf(span))}` : "Download");
  byId.download.setAttribute("aria-disabled", !isOffered);
  byId.download.title = isTooLong(span) ? `Select ${duration(archive.max_download_s)} or less to download it.` : "";
  fields.explain(selection ? byId.download.title : "");
}

function select(aS, bS) {
  selection = aS === bS ? null : { fromS: Math.min(aS, bS), toS: Math.max(aS, bS) };
  renderMarks();
  fields.show(selection ?? view);
  renderDownload();
}

function goToTyped(span) {
  replay.stop();
  selection = span;
  if (span) {
    cursorS = span.fromS;
    show(span, "gesture", { isTyped: true });
  }
  renderMarks();
  renderDownload();
}

function goToEvent(event, action) {
  replay.stop();
  selection = spanOf(event);
  cursorS = selection.fromS;
  show({ fromS: selection.fromS - EVENT_MARGIN_S, toS: selection.toS + EVENT_MARGIN_S }, "step", { keepsEvents: true });
  action();
}

function play() {
  if (fields.problem) return showTrouble(fields.problem);
  report(null);
  if (selection) cursorS = selection.fromS;
  replay.play(subject, cursorS, selection?.toS);
  frame ||= requestAnimationFrame(followPlayback);
  renderMarks();
}

const actions = {
  zoom(factor, place = contains(view, cursorS) ? placeOf(cursorS) : 0.5) {
    const lengthS = clamp(lengthOf(view) * factor, MIN_VIEW_S, MAX_VIEW_S);
    show({ fromS: timeAt(place) - place * lengthS, toS: timeAt(place) + (1 - place) * lengthS }, "gesture");
  },
  pan(share, how = "gesture") {
    show({ fromS: view.fromS + share * lengthOf(view), toS: view.toS + share * lengthOf(view) }, how);
  },
  turnPage(direction) {
    const unitOf = wholeUnit();
    if (unitOf) show(unitOf(direction < 0 ? view.fromS - 1 : view.toS));
    else actions.pan(direction / 2, "step");
  },
  step(direction, isSelecting) {
    replay.stop();
    const anchorS = !selection ? cursorS : cursorS <= selection.fromS ? selection.toS : selection.fromS;
    cursorS = Math.max(0, cursorS + (direction * lengthOf(view)) / STEPS_PER_VIEW);
    if (!contains(view, cursorS)) actions.pan(placeOf(cursorS) - 0.5);
    select(isSelecting ? anchorS : cursorS, cursorS);
  },
  selectBetween: (a, b) => select(timeAt(a), timeAt(b)),
  deselect: () => select(0, 0),
  listenAt(place) {
    cursorS = timeAt(place);
    actions.deselect();
    play();
  },
  togglePlaying() {
    if (!replay.isPlaying) return play();
    replay.stop();
    renderMarks();
  },
};

function followPlayback() {
  const { positionS } = replay;
  if (positionS !== null) {
    // A selection may end at the view's edge, and its last sample just after that.
    const endsInView = selection && selection.toS <= view.toS;
    const hasLeftView = !endsInView && contains(view, cursorS) && !contains(view, positionS);
    cursorS = Math.min(positionS, selection?.toS ?? Infinity);
    if (hasLeftView && wholeUnit()) show(wholeUnit()(cursorS), "same");
    else if (hasLeftView && cursorS >= view.toS) actions.pan(placeOf(cursorS), "same");
    renderMarks();
  }
  frame = replay.isPlaying && requestAnimationFrame(followPlayback);
}

async function download() {
  const path = archivePath("download", { ...subject, ...between(selection ?? view), tags: byId.withTags.checked && "" });
  try {
    if (fields.problem) throw new Error(fields.problem);
    await ask(`${path}&check`);
    report(null);
    create("a", { href: path, download: "" }).click();
  } catch (trouble) {
    showTrouble(`Cannot download: ${trouble.message}`, trouble.status);
  }
}

function choose(node, span, coverage) {
  replay.stop();
  cursorS = Math.max(span.fromS, coverage.find(([, endS]) => endS > span.fromS)?.[0] ?? 0);
  selection = null;
  overlaps = [];
  show(span, "step", { of: { node, stream: null } });
  byId.viewer.scrollIntoView({ block: "nearest", behavior: matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth" });
}

// The view in the address, or else the node's latest day.
async function openAddress() {
  const address = readAddress();
  const of = { node: address.node ?? archive.nodes[0], stream: address.stream };
  const nowS = Date.now() / 1000;
  replay.stop();
  [selection, overlaps] = [null, []];
  if (!archive.nodes.includes(of.node)) return showUnknown(of.node, monthOf(address.view ? middleOf(address.view) : nowS));
  if (address.view) return show(address.view, "same", { of });
  const [askedFor, shown] = [location.hash, view];
  const latest = (await coverageOf(of.node, monthOf(nowS))).at(-1) ?? (await coverageOf(of.node)).at(-1);
  if (location.hash !== askedFor || view !== shown) return;
  cursorS = latest ? Math.max(latest[0], latest[1] - 60) : nowS;
  show(dayOf(cursorS), "same", { of });
}

function showUnknown(node, month) {
  subject = null;
  replay.stop();
  plot.stop();
  events.close();
  report(null);
  byId.unknown.hidden = false;
  byId.viewer.hidden = byId.events.hidden = true;
  write(byId.unknown, `This archive has no node named “${node}”. Choose one of those below.`);
  calendar.showMonth(calendar.month ?? month);
  calendar.mark(null, null);
}

function connectControls() {
  listenForGestures(actions);
  for (const button of byId.lengths.children) {
    button.onclick = () => show(viewOf(button.value, contains(view, cursorS) ? cursorS : middleOf(view)));
  }
  byId.earlier.onclick = () => actions.turnPage(-1);
  byId.later.onclick = () => actions.turnPage(1);
  byId.zoomIn.onclick = () => actions.zoom(0.5);
  byId.zoomOut.onclick = () => actions.zoom(2);
  byId.zoomToSelection.onclick = () => selection && show(selection);
  byId.play.onclick = actions.togglePlaying;
  byId.download.onclick = download;
  byId.gain.oninput = () => {
    replay.setGain(byId.gain.value);
    write(byId.gainText, `${byId.gain.value} dB`);
  };
  byId.slow.oninput = () => replay.setSlowed(byId.slow.checked);
  events = new Events(archive.max_search_s, {
    cursorS: () => cursorS,
    hear: (event) => goToEvent(event, play),
    download: (event) => goToEvent(event, download),
  }, report);
  onhashchange = () => archive.nodes.length && openAddress().catch(report);
}

async function refreshNodes() {
  archive = await (await ask("archive/nodes")).json();
  const { nodes } = archive;
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  write(byId.summary, `${nodes.length} ${nodes.length === 1 ? "node" : "nodes"} · times in ${zone}`);
  byId.pages.hidden = !archive.has_live_page;
  byId.empty.hidden = nodes.length > 0;
  byId.browser.hidden = !nodes.length;
  if (!events) connectControls();
  const refreshing = calendar.refresh();
  calendar.showNodes(nodes);
  if (subject && !nodes.includes(subject.node)) showUnknown(subject.node, calendar.month);
  else if (!subject && nodes.length) await openAddress();
  await refreshing;
}

async function keepFresh() {
  for (let failed = false; ; ) {
    const askedMs = performance.now();
    try {
      await refreshNodes();
      if (failed) report(null);
      failed = false;
    } catch (trouble) {
      report(trouble);
      failed = true;
    }
    await untilRefresh(askedMs);
  }
}

keepFresh();
