/** The question box. */

import { byId, fitHeight, onPress, sends } from "./dom.js";

export class Composer {
  #box = /** @type {HTMLTextAreaElement} */ (byId("question"));
  #send = /** @type {HTMLButtonElement} */ (byId("send"));
  #stop = byId("stop");
  #ready = false;
  #waiting = false;
  #ask;

  /** @param {(text: string) => void} ask @param {() => Promise<unknown>} stop */
  constructor(ask, stop) {
    this.#ask = ask;
    byId("composer").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    this.#box.addEventListener("input", () => this.#fit());
    this.#box.addEventListener("keydown", (event) => {
      if (!sends(event)) return;
      event.preventDefault();
      this.#submit();
    });
    onPress(this.#stop, stop);
    byId("skip").addEventListener("click", () => this.#box.focus());
    this.#fit();
  }

  /** On a phone, this would raise the keyboard over the page. */
  focus() {
    if (matchMedia("(pointer: fine)").matches) this.#box.focus();
  }

  /** A question sent while a file is still being read waits for it. @param {"ready" | "loading" | "answering"} state */
  show(state) {
    const answering = state === "answering";
    if (!answering && document.activeElement === this.#stop) this.focus();
    this.#ready = state === "ready";
    this.#stop.hidden = !answering;
    this.#send.hidden = answering;
    if (this.#ready && this.#waiting) this.#submit();
  }

  #submit() {
    const text = this.#box.value.trim();
    this.#waiting = Boolean(text) && !this.#ready && this.#stop.hidden === true;
    this.#send.ariaBusy = this.#waiting ? "true" : null;
    if (!text || !this.#ready) return;
    this.#box.value = "";
    this.#fit();
    this.#ask(text);
  }

  #fit() {
    this.#send.disabled = !this.#box.value.trim();
    fitHeight(this.#box);
  }
}
