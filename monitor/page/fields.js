// The From and To fields. A browser reports every half-typed date, so what was typed is kept as it stands
// until something else moves the view, and the other end is worked out from where the typing began.

import { byId, create, fill, write } from "./common.js";
import { fromField, lengthOf, offsetText, toField } from "./times.js";

const LATEST_S = Date.UTC(2999, 0) / 1000;

class TimeField {
  constructor(input, offsets, onChange) {
    Object.assign(this, { input, offsets });
    input.oninput = offsets.oninput = () => {
      this.isTyped = true;
      this.offer();
      onChange();
    };
  }

  get readings() {
    return fromField(this.input.value).filter((unixS) => unixS >= 0 && unixS < LATEST_S);
  }

  // Undefined if it names no time.
  get typedS() {
    const { readings } = this;
    return readings.find((unixS) => offsetText(unixS) === this.offsets.value) ?? readings[0];
  }

  get isSkipped() {
    return this.isTyped && Boolean(this.input.value) && !fromField(this.input.value).length;
  }

  show(unixS) {
    this.isTyped = false;
    if (this.input.value !== toField(unixS)) this.input.value = toField(unixS);
    this.offer(offsetText(Math.round(unixS)));
  }

  // A time that the clocks show twice needs a choice.
  offer(chosen = this.offsets.value) {
    const texts = this.readings.map(offsetText);
    fill(this.offsets, texts, () => texts.map((text) => create("option", {}, text)));
    if (texts.includes(chosen)) this.offsets.value = chosen;
    this.offsets.hidden = texts.length < 2;
  }
}

export class SpanFields {
  problem = ""; // why they name no span

  // `onTyped` is given a span, or null.
  constructor(maxLengthS, onTyped) {
    Object.assign(this, { maxLengthS, onTyped });
    this.from = new TimeField(byId.from, byId.fromOffset, () => this.read());
    this.to = new TimeField(byId.to, byId.toOffset, () => this.read());
  }

  show(span) {
    this.shown = span;
    this.from.show(span.fromS);
    this.to.show(span.toS);
    this.problem = "";
  }

  read() {
    const { from, to, shown } = this;
    const span = { fromS: from.isTyped ? from.typedS : shown.fromS, toS: to.isTyped ? to.typedS : shown.toS };
    if (!(lengthOf(span) > 0 && lengthOf(span) <= this.maxLengthS)) {
      if (!to.isTyped) span.toS = span.fromS + lengthOf(shown);
      else if (!from.isTyped) span.fromS = Math.max(0, span.toS - lengthOf(shown));
    }
    if (from.isSkipped || to.isSkipped) this.problem = "The clocks skipped that time.";
    else if (Number.isNaN(lengthOf(span))) this.problem = "Give a whole date and time.";
    else if (lengthOf(span) <= 0) this.problem = "To must be after From.";
    else this.problem = lengthOf(span) > this.maxLengthS ? "The page shows a month at most." : "";
    if (!this.problem && !from.isTyped) from.show(span.fromS);
    if (!this.problem && !to.isTyped) to.show(span.toS);
    this.onTyped(this.problem ? null : span);
  }

  explain(note) {
    write(byId.timeNote, this.problem || note);
  }
}
