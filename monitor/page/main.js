// Keeps the live page in step with the server's feed, and finds the server again when it goes away.

import { Card, hasUltrasound, isUp, searchText } from "./card.js";
import { byId, duration, matches, showTrouble, write } from "./common.js";
import { Player } from "./player.js";
import { RETRY_MS, closeSocket, openSocket, whyClosed } from "./sockets.js";

const SILENCE_MS = 8000; // the server speaks twice a second
const BEHIND_S = 2.5; // more than the longest packet and the longest lead

const cards = new Map();
const player = new Player(render);
let fleet = null;
let feed = null;
let feedWasLost = false;

// The server draws only the nodes whose cards are in sight, or nearly.
const inSight = new Set();
let chosen = new Set();
const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inSight[isIntersecting ? "add" : "delete"](target.dataset.node);
  chooseNodes();
}, { rootMargin: "400px" });

function chooseNodes() {
  if (feed?.readyState !== WebSocket.OPEN) return;
  const wanted = new Set(document.hidden ? [] : inSight);
  for (const name of wanted) if (!chosen.has(name)) cards.get(name)?.spectrogram.clear(); // its past is sent anew
  chosen = wanted;
  feed.send([...chosen].join(" "));
}

function markStale(text, status) {
  showTrouble(text, status);
  byId.cards.classList.toggle("stale", Boolean(text));
}

function toggleListening(name) {
  if (player.node === name) return player.stop();
  const node = fleet.nodes.find((one) => one.node === name);
  if (isUp(node)) player.start(name, node.sample_rate, fleet);
}

function render() {
  const { nodes, broker } = fleet;
  const names = new Set(nodes.map((node) => node.node));
  for (const [name, card] of cards) {
    if (names.has(name)) continue;
    if (card.element.contains(document.activeElement)) byId.filter.focus({ preventScroll: true });
    sight.unobserve(card.element);
    inSight.delete(name);
    card.element.remove();
    cards.delete(name);
  }
  const found = new Set(nodes.filter((node) => matches(searchText(node, fleet.models), byId.filter.value)));
  nodes.forEach((node, place) => {
    if (!cards.has(node.node)) {
      cards.set(node.node, new Card(node.node, fleet.columns, fleet.rows, () => toggleListening(node.node)));
      byId.cards.insertBefore(cards.get(node.node).element, byId.cards.children[place] ?? null);
      sight.observe(cards.get(node.node).element);
    }
    const card = cards.get(node.node);
    card.show(node, fleet, player.node === node.node);
    card.element.hidden = !found.has(node) && player.node !== node.node && !card.element.contains(document.activeElement);
  });
  const wireKbps = nodes.reduce((sum, node) => sum + (node.wire_kbps ?? 0), 0);
  const totals = `${nodes.filter(isUp).length} of ${nodes.length} online · ${wireKbps.toFixed(0)} kbps · `;
  write(byId.summary, (nodes.length && fleet.connected ? totals : "") + broker);
  write(byId.unmatched, nodes.length && !found.size ? `No node matches “${byId.filter.value.trim()}”.` : "");
  write(byId.hint, `melwire send mic --node kitchen --broker ${broker.includes("://") ? broker : "URL"}`);
  byId.pages.hidden = !fleet.has_archive;
  byId.filter.hidden = !nodes.length;
  byId.empty.hidden = nodes.length > 0 || !fleet.connected;
  renderPlayer();
}

function renderPlayer() {
  const node = fleet.nodes.find(({ node }) => node === player.node);
  const state = node?.state ?? "gone";
  const queuedS = player.playout?.queuedS ?? 0;
  const output = player.playout?.output;
  const isBlocked = output?.isSuspended || (output?.context.state === "suspended" && queuedS > BEHIND_S);
  const trouble = [
    player.trouble,
    player.loss,
    isBlocked && "The browser has suspended the sound.",
  ];
  byId.player.hidden = !player.node && !player.trouble;
  const doing = player.isConnected ? "Listening" : "Connecting";
  write(byId.playing, player.node ? `${doing} to ${player.node}${state === "online" ? "" : ` (${state})`}` : "");
  write(byId.playerTrouble, trouble.filter(Boolean).join(" "));
  write(byId.catchUp, `Skip ${duration(Math.round(queuedS))} to now`);
  byId.catchUp.hidden = queuedS < BEHIND_S || isBlocked;
  byId.slow.checked = Boolean(output?.isSlowed);
  byId.slowLabel.hidden = !byId.slow.checked && !(node && hasUltrasound(node));
  byId.resume.hidden = !isBlocked;
  write(byId.stop, player.node ? "Stop" : "Dismiss");
}

function addColumns(data) {
  const bytes = new Uint8Array(data);
  for (let at = 0; fleet && at < bytes.length; ) {
    const nameEnd = at + 1 + bytes[at];
    const name = String.fromCharCode(...bytes.subarray(at + 1, nameEnd));
    at = nameEnd + 2 + fleet.rows * (bytes[nameEnd] | (bytes[nameEnd + 1] << 8));
    cards.get(name)?.spectrogram.add(bytes.subarray(nameEnd + 2, at));
  }
}

function connect() {
  const socket = (feed = openSocket("feed?choosing"));
  chosen = new Set();
  socket.onopen = chooseNodes;
  const giveUp = async () => {
    clearTimeout(watchdog);
    closeSocket(socket);
    feedWasLost = true;
    const { message, status } = await whyClosed("feed");
    markStale(status === 401 ? message : `${message} Trying again…`, status);
    setTimeout(connect, RETRY_MS);
  };
  let watchdog = setTimeout(giveUp, SILENCE_MS);
  socket.onclose = giveUp;
  socket.onmessage = ({ data }) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(giveUp, SILENCE_MS);
    if (typeof data !== "string") return addColumns(data);
    if (feedWasLost) player.connect(); // its socket may be dead without having closed
    feedWasLost = false;
    fleet = JSON.parse(data);
    const reason = fleet.refusal ? `The broker refuses the monitor: ${fleet.refusal}.` : `Cannot reach the broker at ${fleet.broker}.`;
    markStale(fleet.connected ? "" : `${reason} Trying again…`);
    render();
  };
}

function animate(lastMs) {
  requestAnimationFrame((nowMs) => {
    for (const name of chosen) cards.get(name)?.spectrogram.advance((nowMs - lastMs) / 1000);
    animate(nowMs);
  });
}

document.onvisibilitychange = chooseNodes;
byId.filter.oninput = render;
byId.stop.onclick = () => {
  const card = cards.get(player.node);
  player.stop();
  card?.part(".listen").focus({ preventScroll: true }); // since the button that had it is gone
};
byId.slow.oninput = () => player.setSlowed(byId.slow.checked);
byId.resume.onclick = () => {
  player.playout?.output.resume();
  byId.stop.focus();
};
byId.catchUp.onclick = () => {
  player.playout.skipToNow();
  byId.stop.focus();
};
connect();
animate(performance.now());
