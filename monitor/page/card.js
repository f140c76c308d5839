// One node's card. Whatever a node says is set as text, never as markup.

import { NONE, ULTRASOUND_HZ, create, duration, fill, write } from "./common.js";
import { Spectrogram, heightOf } from "./spectrogram.js";
import { Steering } from "./steering.js";
import { addressOf, momentText } from "./times.js";

const METER_RANGE_DB = 70;
const BACKLOG_ALERT_S = 30;
const UNHEARD_ALERT_S = 20;
const LOUD_DB = -40;
const EVENT_MARGIN_S = 5;

export const isUp = (node) => !["offline", "ended", "capped", "unknown"].includes(node.state);
export const hasUltrasound = (node) => node.top_hz > 1.1 * ULTRASOUND_HZ;
const kbps = (value) => (value === null ? NONE : `${value.toFixed(value < 100 ? 1 : 0)} kbps`);

const isUndelivered = (node) => node.state === "ended" && node.spool_s > 0;
// A node that sends only its events, or only on sound in one band, may hear plenty.
const isHoldingBack = (node) => node.state === "quiet" && (node.level_db ?? -Infinity) > LOUD_DB;
const stateText = (node) => (isUndelivered(node) ? "stopped with audio unsent" : isHoldingBack(node) ? "holding back" : node.state);

function warnings(node) {
  return [
    node.state === "stalled" && "Connected, but no audio is arriving.",
    node.state === "no-source" && "It has lost its microphone or stream.",
    node.state === "capped" && "It has spent today's data budget.",
    isUndelivered(node) && `${duration(node.spool_s)} of audio is still in its spool, and in no archive; start it again, or run melwire send --drain there.`,
    isUp(node) && node.unheard_s > UNHEARD_ALERT_S && `Nothing has come from it for ${duration(node.unheard_s)}.`,
    node.problem && `It reports: ${node.problem.replace(/\.$/, "")}.`,
    node.wrong_model && "Its model is not loaded here; start the monitor with --model.",
    node.name_conflicts && "Another node has tried to use this name.",
    node.spool_dropped_s && `Its spool has dropped ${duration(node.spool_dropped_s)} of audio.`,
    node.bad_messages && `Unusable messages: ${node.bad_messages}.`,
    node.delay_s < -1 && "Its clock is ahead of the monitor's.",
  ].filter(Boolean).join(" ");
}

function labels(node, models) {
  const format = node.sample_rate
    ? [`${node.sample_rate / 1000} kHz ${["mono", "stereo"][node.channels - 1] ?? `× ${node.channels}`}`, `${node.packet_ms} ms packets`]
    : [];
  const tags = Object.entries(node.tags).map(([key, value]) => `${key}: ${value}`);
  return [
    ...tags,
    ...format,
    node.layers === "base" && "base layer only",
    node.model_id && (models[node.model_id] ?? `model ${node.model_id}`),
    node.has_counters && `version ${node.version ?? "0.2 or earlier"}`,
  ].filter(Boolean);
}

function level(node) {
  if (node.state === "muted") return "muted";
  return node.level_db === null ? NONE : node.level_db <= -120 ? "silent" : `${Math.round(node.level_db)} dBFS`;
}

// A tag is found as it is shown, and as it is given to `melwire send`.
export function searchText(node, models) {
  const tags = Object.entries(node.tags).map(([key, value]) => `${key}=${value}`);
  return [node.node, node.state, stateText(node), ...labels(node, models), ...tags].join("\n");
}

export class Card {
  constructor(name, columns, rows, onListen) {
    this.element = document.querySelector("#card").content.firstElementChild.cloneNode(true);
    this.element.dataset.node = this.part("h2").textContent = name;
    this.part("canvas").setAttribute("aria-label", `Spectrogram of ${name}`);
    this.part(".listen").onclick = onListen;
    this.part(".past").href = `archive${addressOf({ node: name })}`;
    this.part(".past").setAttribute("aria-label", `Recordings of ${name}`);
    this.steering = new Steering(name, this.element);
    this.spectrogram = new Spectrogram(this.part("canvas"), columns, rows);
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  write(selector, text, alert = false) {
    const element = this.part(selector);
    write(element, text);
    element.classList.toggle("alert", alert);
  }

  show(node, fleet, listening) {
    this.element.dataset.state = node.state;
    this.spectrogram.resting = ["quiet", "muted"].includes(node.state);
    this.write(".state", stateText(node));
    this.part(".state").classList.toggle("undelivered", isUndelivered(node));
    this.write(".since", node.since_s ? `since ${node.is_since_known ? "" : "before "}${momentText(node.since_s)}` : "");
    this.write(".top", node.top_hz ? `${(node.top_hz / 1000).toFixed(0)} kHz` : "");
    this.part(".ultrasound").hidden = !hasUltrasound(node);
    if (hasUltrasound(node)) this.part(".ultrasound").style.top = `${100 - 100 * heightOf(ULTRASOUND_HZ, node.top_hz)}%`;
    this.write(".level span", level(node));
    this.part(".meter div").style.width = `${Math.max(0, 100 + (100 * (node.level_db ?? -120)) / METER_RANGE_DB)}%`;
    this.write(".codec", kbps(node.codec_kbps));
    this.write(".wire", kbps(node.wire_kbps));
    this.write(".delay", node.delay_s < -1 ? NONE : duration(node.delay_s && Math.max(0.001, node.delay_s)), node.delay_s > 2);
    this.write(".gaps", node.gaps ? `${node.gaps} · ${duration(node.gap_s)}` : "0", node.gaps > 0);
    this.write(".spool", duration(node.spool_s), node.spool_s > BACKLOG_ALERT_S || isUndelivered(node));
    this.write(".warning", warnings(node));
    const listen = this.part(".listen");
    write(listen, listening ? "Stop" : "Listen");
    listen.setAttribute("aria-label", `${listening ? "Stop listening" : "Listen"} to ${node.node}`);
    listen.classList.toggle("primary", listening);
    listen.setAttribute("aria-disabled", !listening && !isUp(node)); // `disabled` would take the keyboard's focus

    const texts = labels(node, fleet.models);
    fill(this.part(".tags"), texts, () => texts.map((text) => create("li", {}, text)));
    this.showEvent(node, fleet.has_archive);
    this.steering.show(node, fleet.may_steer);
    this.part(".past").hidden = !fleet.has_archive;
    this.part(".actions").hidden = !fleet.has_archive && this.part(".mute").hidden;
  }

  showEvent({ node, event }, hasArchive) {
    this.part(".event").hidden = !event;
    if (!event) return;
    const atS = Date.parse(event.time) / 1000;
    const view = { fromS: atS - EVENT_MARGIN_S, toS: atS + event.end_s - event.start_s + EVENT_MARGIN_S };
    this.write(".event a", `${event.label} (${event.score.toFixed(2)}) at ${momentText(atS)}`);
    if (hasArchive) this.part(".event a").href = `archive${addressOf({ node }, view)}`;
  }
}
