// Keeps the view in the address, with an entry in the browser's history for each step and each gesture.

import { addressOf } from "./times.js";

const DELAY_MS = 300; // browsers limit how often it may change
const GESTURE_PAUSE_MS = 1000;

let timer;
let waiting = null;
let gestureMs = -Infinity;

function flush() {
  clearTimeout(timer);
  if (waiting) history.replaceState(null, "", waiting);
  waiting = null;
}

// `how` is "step", "gesture" for one of a run of small moves, or "same" for a move that the user did not make.
export function remember(subject, view, how) {
  const address = addressOf(subject, view);
  const isNew = how === "step" || (how === "gesture" && performance.now() - gestureMs > GESTURE_PAUSE_MS);
  gestureMs = how === "gesture" ? performance.now() : -Infinity;
  if (isNew) {
    flush();
    if (location.hash !== address) history.pushState(null, "", address);
  } else {
    waiting = address;
    clearTimeout(timer);
    timer = setTimeout(flush, DELAY_MS);
  }
}

// Return { node, stream, view }, of which any may be null.
export function readAddress() {
  waiting = null; // which was meant for the entry that has been left
  const address = new URLSearchParams(location.hash.slice(1));
  const [fromS, toS] = ["from", "to"].map((key) => Date.parse(address.get(key)) / 1000);
  return { node: address.get("node"), stream: address.get("stream"), view: fromS < toS ? { fromS, toS } : null };
}
