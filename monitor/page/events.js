// The events of the days in view: marks on the time axis, and a list to filter and step through.

import { archivePath, ask, between, button, byId, create, duration, fill, pause, untilRefresh, write } from "./common.js";
import { clockText, dateText, dayOf, encloses, isSame, lengthOf, spanText } from "./times.js";

const SETTLE_MS = 150;
const MAX_DAYS_S = 32 * 86400;

export const spanOf = (event) => ({ fromS: event.from_s, toS: Math.max(event.to_s, event.from_s + 0.1) });

export class Events {
  events = [];

  // `actions` has `hear` and `download`, which take an event.
  constructor(maxSearchS, actions, onTrouble) {
    Object.assign(this, { maxSearchS, actions, onTrouble });
    byId.eventLabel.oninput = byId.eventScore.oninput = () => this.reload();
    byId.eventBefore.onclick = () => this.step(-1);
    byId.eventAfter.onclick = () => this.step(1);
    byId.search.onclick = () => {
      if (!this.canSearch) return;
      this.isSearching = !this.isSearching;
      this.reload();
    };
  }

  get canSearch() {
    return lengthOf(this.days) <= this.maxSearchS;
  }

  // While events are being stepped through, their list stays, though the view has narrowed to one of them.
  show(subject, view, keepsList) {
    let days = { fromS: Math.max(0, dayOf(view.fromS).fromS), toS: dayOf(view.toS - 0.001).toS };
    if (lengthOf(days) > MAX_DAYS_S) days = view;
    const isSameSubject = subject.node === this.subject?.node && subject.stream === this.subject.stream;
    this.view = view;
    if (!isSameSubject || !(keepsList || isSame(days, this.days))) {
      Object.assign(this, { subject, days, events: [], current: null, isSearching: false, searched: null });
      if (!isSameSubject) byId.eventLabel.value = "";
      this.render(null);
      this.reload();
    }
    this.drawMarks();
  }

  close() {
    this.loading?.abort();
    this.subject = null;
  }

  async reload() {
    this.loading?.abort();
    const { signal } = (this.loading = new AbortController());
    const min_score = Math.min(1, Math.max(0, byId.eventScore.valueAsNumber || 0));
    const query = { ...this.subject, ...between(this.days), label: byId.eventLabel.value || null, min_score };
    byId.eventFile.href = archivePath("events", { ...query, csv: "" });
    byId.events.setAttribute("aria-busy", true);
    await pause(SETTLE_MS);
    while (!signal.aborted) {
      const askedMs = performance.now();
      try {
        const answer = await (await ask(archivePath("events", { ...query, search: this.isSearching && "" }), { signal })).json();
        if (signal.aborted) return;
        this.events = answer.events;
        this.searched = answer.searched ?? this.searched;
        this.isSearching &&= answer.searched < 1;
        this.render(answer);
        if (this.isSearching) continue;
      } catch (trouble) {
        if (!signal.aborted && trouble.status) this.onTrouble(trouble); // the picture tells of a lost server
      }
      await untilRefresh(askedMs);
    }
  }

  step(direction) {
    const at = this.events.findIndex(({ id }) => id === this.current);
    const cursorS = this.actions.cursorS();
    const [first, last] = [this.events[0], this.events.at(-1)];
    let next = this.events[at + direction];
    if (at < 0 && encloses(this.view, this.days)) next = direction > 0 ? first : last;
    else if (at < 0) next = direction > 0 ? this.events.find(({ to_s }) => to_s > cursorS) : this.events.findLast(({ from_s }) => from_s < cursorS);
    if (next) this.choose(next, this.actions.hear);
  }

  choose(event, action) {
    this.current = event.id;
    action(event);
    this.markCurrent();
    const row = byId.eventList.children[this.events.findIndex(({ id }) => id === event.id)];
    const { scrollTop, clientHeight } = byId.eventList;
    byId.eventList.scrollTop = Math.min(row.offsetTop, Math.max(scrollTop, row.offsetTop + row.offsetHeight - clientHeight));
  }

  markCurrent() {
    this.events.forEach(({ id }, at) => byId.eventList.children[at].setAttribute("aria-current", id === this.current));
  }

  render(answer) {
    byId.events.setAttribute("aria-busy", !answer || this.isSearching);
    write(byId.search, this.isSearching ? `Stop finding (${Math.floor(100 * this.searched)}%)` : "Find unusual moments");
    byId.search.setAttribute("aria-disabled", !this.canSearch);
    byId.search.title = this.canSearch ? "" : "Open a single day first.";
    write(byId.eventCount, answer ? this.countText(answer) : "");
    if (answer) {
      const chosen = byId.eventLabel.value;
      const labels = [...new Map([...(chosen ? [[chosen, 0]] : []), ...answer.labels])].sort();
      fill(byId.eventLabel, labels, () => [new Option("All", ""), ...labels.map(([label, count]) => new Option(`${label} (${count})`, label))]);
      byId.eventLabel.value = chosen;
      byId.eventControls.hidden = !labels.length;
    }
    const hasDates = lengthOf(this.days) > this.maxSearchS;
    fill(byId.eventList, this.events, () => this.events.map((event) => {
      const when = `${hasDates ? `${dateText(event.from_s)}, ` : ""}${clockText(event.from_s)}`;
      const details = `${event.score.toFixed(2)} · ${duration(event.to_s - event.from_s)}`;
      const act = (text, action) => button(`${text} ${event.id}`, text, () => this.choose(event, action), `${text} ${event.label} at ${when}`);
      const words = create("p", {}, create("time", {}, when), create("bdi", {}, event.label), create("small", {}, details));
      return create("li", {}, words, act("Hear", this.actions.hear), act("Save", this.actions.download));
    }));
    this.markCurrent();
    this.drawMarks();
  }

  countText({ events, count, problem }) {
    const some = events.length < count ? `; the ${events.length} with the highest scores are shown` : "";
    const searched = !count && !problem && this.searched === 1 && !byId.eventLabel.value ? ", and nothing unusual was found" : "";
    return `${spanText(this.days)}: ${count || "none"}${some}${searched}${problem ? `; ${problem}` : ""}`;
  }

  drawMarks() {
    const percent = (unixS) => (100 * (unixS - this.view.fromS)) / lengthOf(this.view);
    const inView = this.events.filter(({ from_s, to_s }) => from_s < this.view.toS && to_s > this.view.fromS);
    byId.eventMarks.replaceChildren(...inView.map(({ id, label, from_s, to_s }) => {
      const mark = create("span", { title: `${label}, ${clockText(from_s)}`, className: id === this.current ? "current" : "" });
      const [left, right] = [Math.max(0, percent(from_s)), Math.min(100, percent(to_s))];
      Object.assign(mark.style, { left: `${left}%`, width: `${right - left}%` });
      return mark;
    }));
  }
}
