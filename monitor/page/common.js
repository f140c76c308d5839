// What both pages use.

const STOPS = [[5, 4, 12], [40, 16, 84], [112, 32, 124], [190, 58, 108], [246, 120, 82], [253, 190, 120], [252, 250, 200]];

export const PALETTE = Array.from({ length: 256 }, (_, value) => {
  const place = (value / 256) * (STOPS.length - 1);
  const [low, high] = STOPS.slice(Math.floor(place));
  return [...low.map((channel, i) => channel + (high[i] - channel) * (place % 1)), 255];
});

export const NONE = "–";

export function duration(seconds) {
  if (seconds === null) return NONE;
  if (seconds < 1) return seconds ? `${Math.round(seconds * 1000)} ms` : "0 s";
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${+(seconds / 3600).toFixed(1)} h` : `${+(seconds / 86400).toFixed(1)} days`;
}

export const byId = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));

export function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Setting the same text again would make a screen reader repeat it.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Whether every word of the query is in the text, whatever its case, accents or width.
export function matches(text, query) {
  const fold = (words) => words.normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase();
  return fold(query).split(/\s+/).every((word) => fold(text).includes(word));
}

export class Trouble extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status; // 0 if the server did not answer
  }
}

export const LOST_SERVER = "Lost the monitor's server.";

// As fetch, but anything other than success throws a Trouble that can be shown.
export async function ask(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Trouble(LOST_SERVER);
  });
  if (response.ok) return response;
  if (response.status === 401) throw new Trouble("The monitor no longer accepts this browser's token.", 401);
  if (!response.headers.get("Content-Type")?.startsWith("text/plain")) throw new Trouble(LOST_SERVER); // a proxy's page
  throw new Trouble((await response.text()).trim(), response.status);
}

// What is null, undefined or false is left out.
export function archivePath(what, query) {
  const given = Object.entries(query).filter(([, value]) => (value ?? false) !== false);
  return `archive/${what}?${new URLSearchParams(given)}`;
}

export const between = (span) => ({ from: span.fromS, to: span.toS });
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const REFRESH_MS = 4000;
const REST_PER_WORK = 10;

// Wait until it is time to ask again what took from `startedMs` until now. A hidden page asks nothing.
export async function untilRefresh(startedMs) {
  await pause(Math.max(REFRESH_MS, Math.min(60000, REST_PER_WORK * (performance.now() - startedMs))));
  while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

// Replacing the same children again would take the keyboard's focus from them.
export function fill(element, facts, makeChildren) {
  const key = JSON.stringify(facts);
  if (element.filledWith === key) return;
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.filledWith = key;
  element.replaceChildren(...makeChildren());
  if (focused) [...element.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === focused)?.focus({ preventScroll: true });
}

// `key` lets `fill` find it again.
export function button(key, text, onclick, label = null) {
  const element = create("button", { type: "button", onclick }, text);
  element.dataset.key = key;
  if (label) element.setAttribute("aria-label", label);
  return element;
}

export const ULTRASOUND_HZ = 20000;

export function showTrouble(text, status = 0) {
  write(byId.troubleText, text);
  byId.trouble.hidden = !text;
  byId.login.hidden = status !== 401;
}

byId.login.onclick = () => location.reload();
