/** The question box. */

import { byId, fitHeight, onPress, sends } from "./dom.js";

const DOUBLE_CLICK_MS = 500;

export class Composer {
  #box = /** @type {HTMLTextAreaElement} */ (byId("question"));
  #send = /** @type {HTMLButtonElement} */ (byId("send"));
  #stop = byId("stop");
  #ask;
  #typed;

  /**
   * @param {(text: string) => boolean} ask Says whether it took the question.
   * @param {(text: string) => void} typed
   * @param {() => Promise<unknown>} stop
   */
  constructor(ask, typed, stop) {
    this.#ask = ask;
    this.#typed = typed;
    byId("composer").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    this.#box.addEventListener("input", () => {
      typed(this.#box.value);
      this.#fit();
    });
    this.#box.addEventListener("keydown", (event) => {
      if (!sends(event)) return;
      event.preventDefault();
      this.#submit();
    });
    this.#guard(this.#send, this.#stop);
    this.#guard(this.#stop, this.#send);
    onPress(this.#stop, stop);
    byId("skip").addEventListener("click", () => this.#box.focus());
    this.#fit();
  }

  /** On a phone, this would raise the keyboard over the page. */
  focus() {
    if (matchMedia("(pointer: fine)").matches) this.#box.focus();
  }

  /** @param {string} text @param {boolean} answering */
  show(text, answering) {
    if (document.activeElement === (answering ? this.#send : this.#stop)) this.focus();
    this.#stop.hidden = !answering;
    this.#send.hidden = answering;
    if (this.#box.value === text) return;
    this.#box.value = text;
    this.#fit();
  }

  /** Send and Stop take each other's place, so a double click would press both. @param {HTMLElement} pressed @param {HTMLElement} other */
  #guard(pressed, other) {
    pressed.addEventListener("click", (event) => {
      if (pressed.ariaDisabled || event.detail > 1) {
        event.preventDefault();
        event.stopImmediatePropagation();
        return this.focus();
      }
      other.ariaDisabled = "true";
      setTimeout(() => other.removeAttribute("aria-disabled"), DOUBLE_CLICK_MS);
    });
  }

  #submit() {
    const text = this.#box.value.trim();
    if (!text || !this.#ask(text)) return;
    this.#box.value = "";
    this.#typed("");
    this.#fit();
  }

  #fit() {
    this.#send.disabled = !this.#box.value.trim();
    fitHeight(this.#box);
  }
}
