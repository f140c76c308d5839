// The shared page's controls. Imports that are not beside this file are the JavaScript package's.

import { Decoder } from "./file_decoder.js";
import { loadLibrary } from "./library.js";
import { Playback } from "./playback.js";

const MAX_PLAYED_RATE = 192000;
const ULTRASOUND_SLOWDOWN = 10;
const KEY_STEPS_S = { ArrowLeft: -5, ArrowRight: 5, Home: -Infinity, End: Infinity };

const [timeline, cursor, playButton, clock, note] = ["timeline", "cursor", "play", "clock", "note"].map((id) =>
  document.getElementById(id),
);
const chapters = [...document.querySelectorAll("#chapters button")];
const facts = JSON.parse(document.getElementById("facts").textContent);

const bytesOf = (element) => Uint8Array.from(atob(element.textContent), (letter) => letter.charCodeAt(0));

function unpacked(id) {
  const stream = new Blob([bytesOf(document.getElementById(id))]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

async function openAudio() {
  const pieces = document.querySelectorAll("script.audio");
  const read = (offset) => {
    const piece = pieces[Math.floor(offset / facts.pieceBytes)];
    return piece ? bytesOf(piece).subarray(offset % facts.pieceBytes) : new Uint8Array();
  };
  await loadLibrary(await unpacked("library"));
  return Decoder.open(read, { model: await unpacked("weights") });
}

function timeOf(sample) {
  const seconds = Math.floor(sample / facts.sampleRate);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const twoDigits = (count) => String(count).padStart(2, "0");
  return `${hours ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(seconds % 60)}`;
}

function show(position, isPlaying) {
  const set = (element, text) => element.textContent === text || (element.textContent = text);
  set(playButton, isPlaying ? "Pause" : "Play");
  set(clock, `${timeOf(position)} / ${timeOf(facts.samples)}`);
  cursor.style.left = `${(100 * position) / facts.samples}%`;
  timeline.setAttribute("aria-valuenow", Math.floor(position / facts.sampleRate));
  const current = chapters.findLast((button) => Number(button.dataset.sample) <= position);
  for (const button of chapters) button.ariaCurrent = button === current ? "true" : null;
}

function connect(playback) {
  let draggedTo = null;
  let frame;
  const update = () => {
    cancelAnimationFrame(frame);
    show(draggedTo ?? playback.position, playback.isPlaying);
    if (playback.isPlaying) frame = requestAnimationFrame(update);
  };
  const drag = (event) => {
    const { left, width } = timeline.getBoundingClientRect();
    draggedTo = event && facts.samples * Math.min(1, Math.max(0, (event.clientX - left) / width));
    update();
  };
  const toggle = () => (playback.isPlaying ? playback.pause() : playback.play());

  playback.onchange = update;
  playback.onerror = showFailure;
  playButton.onclick = toggle;
  playButton.disabled = false;
  timeline.onpointerdown = (event) => {
    if (event.button) return;
    timeline.setPointerCapture(event.pointerId);
    drag(event);
  };
  timeline.onpointermove = (event) => draggedTo !== null && drag(event);
  timeline.onpointercancel = () => drag(null);
  timeline.onpointerup = () => {
    if (draggedTo !== null) playback.seek(draggedTo);
    drag(null);
  };
  for (const button of chapters) {
    button.onclick = () => {
      playback.seek(Number(button.dataset.sample));
      if (!playback.isPlaying) playback.play();
    };
  }
  document.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in KEY_STEPS_S) playback.seek(playback.position + KEY_STEPS_S[event.key] * facts.sampleRate);
    else if (event.key === " " && event.target.tagName !== "BUTTON") toggle();
    else return;
    event.preventDefault();
  };
}

function showFailure(error) {
  note.textContent = `This page cannot play: ${error.message}`;
}

// Unlike decodeURIComponent, this takes bytes that are not UTF-8.
const unescaped = (escapes) => new URLSearchParams(`name=${escapes}`).get("name");

// The recording's own name may hold a serial number, so a page without a title goes by the name that it has now.
const heading = document.querySelector("h1");
const ownName = location.pathname.replace(/.*\/|\.html?$/g, "").replace(/(%[0-9a-f]{2})+/gi, unescaped);
document.title = heading.textContent ||= ownName || "Recording";
for (const button of chapters) button.querySelector("time").textContent = timeOf(Number(button.dataset.sample));
timeline.setAttribute("aria-valuemax", Math.floor(facts.samples / facts.sampleRate));
show(0, false);

try {
  note.textContent = "Loading…";
  const isSlowed = facts.sampleRate > MAX_PLAYED_RATE;
  const outputRate = Math.round(facts.sampleRate / (isSlowed ? ULTRASOUND_SLOWDOWN : 1));
  const decoder = await openAudio();
  if ((await decoder.length()) !== facts.samples) throw new Error("it is cut short or damaged; get another copy");
  connect(new Playback(decoder, facts, outputRate));
  note.textContent = isSlowed ? "This plays at a tenth of its speed, so that its ultrasound can be heard." : "";
} catch (error) {
  showFailure(error);
}
