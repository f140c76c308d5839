// Each node's coverage of one month, by day and hour. A row is fetched while it is in sight.

import { archivePath, ask, between, byId, create, duration, matches, write } from "./common.js";
import { dateText, daysOf, isSame, minuteText, monthOf, monthText, shareOfDay } from "./times.js";

const SLOTS = 48; // of a day; whatever touches one fills it, or a minute's recording could not be seen
const SLOT_S = 86400 / SLOTS;
const COLOURS = ["transparent", "var(--heard)", "var(--warn)", "var(--bad)"];
const MAX_LISTED = 4;

export const coverageOf = async (node, span) => (await ask(archivePath("coverage", { node, ...(span && between(span)) }))).json();

const within = (spans, { fromS, toS }) =>
  spans
    .filter(([startS, endS]) => startS < toS && (endS > fromS || startS >= fromS))
    .map(([startS, endS]) => [Math.max(startS, fromS), Math.min(endS, toS)]);
const totalS = (spans) => spans.reduce((sum, [startS, endS]) => sum + endS - startS, 0);

// `kinds` are lists of spans, in the order of COLOURS after the first.
function gradientOf(kinds, day) {
  const slots = new Array(SLOTS).fill(0);
  kinds.forEach((spans, kind) => {
    for (const [startS, endS] of spans) {
      const firstS = startS - ((startS - day.fromS) % SLOT_S);
      for (let atS = firstS; atS === firstS || atS < endS - 1; atS += SLOT_S) slots[Math.floor(shareOfDay(atS + 1) * SLOTS)] = kind + 1;
    }
  });
  const stops = slots.flatMap((kind, at) => (kind === slots[at + 1] ? [] : `${COLOURS[kind]} 0 ${(100 * (at + 1)) / SLOTS}%`));
  return `linear-gradient(${stops})`;
}

function describeDay(recorded, overlaps, damaged) {
  const hours = recorded.length > MAX_LISTED ? [[recorded[0][0], recorded.at(-1)[1]]] : recorded;
  return [
    `${recorded.length ? duration(totalS(recorded)) : "nothing"} recorded`,
    ...hours.map(([startS, endS]) => `${minuteText(startS)}–${minuteText(endS)}`),
    recorded.length > MAX_LISTED && `in ${recorded.length} parts`,
    overlaps.length && `${duration(totalS(overlaps))} twice`,
    damaged.length && "some cannot be read",
  ].filter(Boolean).join(", ");
}

// A row is one stop for Tab, and the arrow keys move within it.
function moveFocus(event) {
  const buttons = [...event.currentTarget.children];
  const at = buttons.indexOf(event.target);
  const next = buttons[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
  next.focus();
}

export class Calendar {
  rows = new Map(); // by node

  constructor(onChoose, onTrouble) {
    Object.assign(this, { onChoose, onTrouble });
    this.observer = new IntersectionObserver((entries) => {
      for (const { target: { row }, isIntersecting } of entries) {
        row.isInSight = isIntersecting;
        if (isIntersecting) this.load(row);
      }
    }, { rootMargin: "600px" });
    byId.filter.oninput = () => this.filter();
    byId.monthBefore.onclick = () => this.showMonth(monthOf(this.month.fromS - 1));
    byId.monthAfter.onclick = () => this.showMonth(monthOf(this.month.toS));
  }

  showNodes(nodes) {
    const known = new Set(nodes);
    for (const [node, { element }] of this.rows) {
      if (known.has(node)) continue;
      this.observer.unobserve(element);
      element.remove();
      this.rows.delete(node);
    }
    nodes.forEach((node, place) => this.rows.has(node) || byId.rows.insertBefore(this.addRow(node), byId.rows.children[place] ?? null));
    byId.filter.hidden = nodes.length < 8 && !byId.filter.value;
    this.filter();
  }

  addRow(node) {
    const row = { node, recorded: [], total: create("small"), days: create("div", { className: "days", onkeydown: moveFocus }) };
    const name = create("button", { type: "button", onclick: () => this.onChoose(node, this.month, row.recorded) }, node, row.total);
    const hours = create("div", { className: "hours", ariaHidden: "true" }, ...["00", "12", "24"].map((text) => create("span", {}, text)));
    row.days.setAttribute("role", "group");
    row.days.setAttribute("aria-label", `Days of ${node}`);
    row.element = create("div", { className: "row", row }, name, create("div", { className: "month" }, hours, row.days));
    this.rows.set(node, row);
    this.observer.observe(row.element);
    return row.element;
  }

  filter() {
    const query = byId.filter.value;
    const rows = [...this.rows.values()];
    for (const { element, node } of rows) element.hidden = !matches(node, query);
    write(byId.unmatched, rows.every(({ element }) => element.hidden) ? `No node matches “${query.trim()}”.` : "");
  }

  showMonth(month) {
    if (month.fromS < 0 || (this.month && isSame(month, this.month))) return;
    this.month = month;
    write(byId.month, monthText(month.fromS));
    for (const row of this.rows.values()) {
      Object.assign(row, { recorded: [], text: null });
      row.days.replaceChildren();
      write(row.total, "");
    }
    this.refresh();
  }

  refresh() {
    return Promise.all([...this.rows.values()].filter((row) => row.isInSight).map((row) => this.load(row)));
  }

  async load(row) {
    const { month } = this;
    if (!month) return;
    try {
      const text = await (await ask(archivePath("survey", { node: row.node, ...between(month) }))).text();
      if (month === this.month && text !== row.text) this.render(row, JSON.parse((row.text = text)));
    } catch (trouble) {
      if (!row.text && this.rows.has(row.node)) this.onTrouble(trouble);
    }
  }

  // The buttons are kept, so that one of them may keep the keyboard's focus.
  render(row, { recorded, overlaps, damaged }) {
    row.recorded = within(recorded, this.month);
    write(row.total, row.recorded.length ? `${duration(totalS(row.recorded))} recorded` : "nothing recorded");
    daysOf(this.month).forEach((day, index) => {
      const onclick = () => this.onChoose(row.node, day, row.recorded);
      const button = row.days.children[index] ?? row.days.appendChild(create("button", { type: "button", day, onclick, tabIndex: index ? -1 : 0 }, index + 1));
      const kinds = [recorded, overlaps, damaged].map((spans) => within(spans, day));
      button.title = `${row.node}, ${dateText(day.fromS)}: ${describeDay(...kinds)}`;
      button.setAttribute("aria-label", button.title);
      button.classList.toggle("recorded", kinds.some((spans) => spans.length));
      button.style.setProperty("--hours", gradientOf(kinds, day));
    });
    this.mark(this.node, this.view);
  }

  // Outline the days in view, unless that is all of them.
  mark(node, view) {
    Object.assign(this, { node, view });
    for (const row of this.rows.values()) {
      row.element.setAttribute("aria-current", row.node === node);
      for (const button of row.days.children) {
        const isInView = row.node === node && button.day.fromS < view.toS && button.day.toS > view.fromS;
        button.setAttribute("aria-current", isInView && !isSame(view, this.month));
      }
    }
  }
}
