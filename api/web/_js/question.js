/** A question's bubble, which can be edited in place. */

import { button, fill, fitHeight, h, sends } from "./dom.js";

export class QuestionView {
  #bubble = h("p", { class: "bubble", dir: "auto" });
  #edit = button("Edit question", () => this.#begin(), { icon: "edit", class: "icon" });
  #box = h("textarea", { "aria-label": "Your question", rows: 1, dir: "auto" });
  #controls = h(
    "div",
    { class: "row" },
    h("span", { class: "hint" }, "This replaces its answer and all that follows."),
    button("Cancel", () => this.#cancel()),
    button("Ask again", () => this.#send(), { class: "primary" }),
  );
  element = h("div", { class: "question" }, this.#edit, this.#bubble);
  #text;
  #resend;
  #typed;

  /**
   * @param {string} text
   * @param {(text: string) => void} resend
   * @param {(text: string | undefined) => void} typed Gets no text when the edit is cancelled.
   */
  constructor(text, resend, typed) {
    this.#text = this.#bubble.textContent = text;
    this.#resend = resend;
    this.#typed = typed;
    this.#box.addEventListener("input", () => {
      fitHeight(this.#box);
      typed(this.#box.value);
    });
    this.#box.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !event.isComposing) this.#cancel();
      if (!sends(event)) return;
      event.preventDefault();
      this.#send();
    });
  }

  /** The text of its open edit. */
  get edited() {
    return this.element.contains(this.#box) ? this.#box.value.trim() : undefined;
  }

  /** A typed "2" is shown with the option that it picked. @param {string | undefined} name */
  showPick(name) {
    if (name && /^\d+$/.test(this.#text)) this.#bubble.textContent = `${this.#text}. ${name}`;
  }

  /** @param {string} text */
  open(text) {
    this.#box.value = text;
    fill(this.element, h("div", { class: "editing" }, this.#box, this.#controls));
    this.#typed(text);
    // It has no height to measure until it is on the page.
    requestAnimationFrame(() => this.#box.isConnected && fitHeight(this.#box));
  }

  /** An edit cannot change while it is being answered. @param {boolean} locked */
  lock(locked) {
    this.#box.readOnly = this.#controls.hidden = locked;
  }

  focus() {
    (this.edited === undefined ? this.#edit : this.#box).focus({ preventScroll: true });
  }

  #begin() {
    this.open(this.#text);
    fitHeight(this.#box);
    this.#box.focus();
  }

  #cancel() {
    if (this.#box.readOnly) return;
    fill(this.element, this.#edit, this.#bubble);
    this.#typed(undefined);
    this.#edit.focus();
  }

  #send() {
    if (this.edited && !this.#box.readOnly) this.#resend(this.edited);
  }
}
