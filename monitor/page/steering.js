// A card's controls. They show what the node reports; what was asked is only a note until it does.

import { ask, write } from "./common.js";

const PATIENCE_MS = 8000;

export class Steering {
  constructor(name, card) {
    [this.mute, this.form, this.note] = [".mute", "form", ".asked"].map((selector) => card.querySelector(selector));
    [this.field, this.set] = this.form.elements;
    this.name = name;
    this.field.setAttribute("aria-label", `Bitrate of ${name} in kbps`);
    this.set.setAttribute("aria-label", `Set the bitrate of ${name}`);
    this.field.oninput = () => (this.isEdited = true);
    this.mute.onclick = () => {
      const mute = !this.node.muted;
      this.send({ mute }, mute ? "mute" : "unmute", (node) => node.muted === mute);
    };
    this.form.onsubmit = (event) => {
      event.preventDefault();
      const bitrate = this.field.valueAsNumber;
      this.send({ bitrate }, `send ${bitrate} kbps`, (node) => Math.abs(node.bitrate_kbps - bitrate) < 0.01);
      this.isEdited = false;
      this.show(this.node, true);
    };
  }

  async send(command, words, isDone) {
    const asked = (this.asked = { words, isDone, atMs: performance.now() });
    write(this.note, `Asked it to ${words}…`);
    try {
      await ask(`steer/${this.name}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(command) });
    } catch (trouble) {
      if (this.asked !== asked) return;
      this.asked = null;
      write(this.note, `Cannot ask it to ${words}: ${trouble.message}`);
    }
  }

  show(node, maySteer) {
    this.node = node;
    // A control that has the keyboard's focus stays, though the node has gone.
    const hides = (control, isAllowed) => !(maySteer && isAllowed) && !control.contains(document.activeElement);
    this.mute.hidden = hides(this.mute, node.commands);
    this.form.hidden = hides(this.form, node.commands === "all" && node.bitrate_kbps);
    write(this.mute, node.muted ? "Unmute" : "Mute");
    this.mute.setAttribute("aria-label", `${this.mute.textContent} ${this.name}`);
    this.isEdited &&= this.form.contains(document.activeElement);
    if (!this.isEdited && this.field.valueAsNumber !== node.bitrate_kbps) this.field.value = node.bitrate_kbps ?? "";
    if (this.asked?.isDone(node)) {
      this.asked = null;
      write(this.note, "");
    } else if (performance.now() - this.asked?.atMs > PATIENCE_MS) {
      write(this.note, `It was asked to ${this.asked.words}, and has not reported that it does.`);
    }
  }
}
