/** Keeps the newest text in view, but only for a reader who is already at the end. */

import { byId } from "./dom.js";

export class Scroll {
  #box = byId("scroller");
  #latest = byId("latest");
  #following = true;
  #top = 0;

  constructor() {
    this.#box.addEventListener("scroll", () => this.#look(), { passive: true });
    this.#latest.addEventListener("click", () => this.toEnd());
    new ResizeObserver(() => this.#offerWayDown()).observe(byId("thread"));
    // The tray and the question box grow at its expense.
    new ResizeObserver(() => {
      if (this.#following && byId("thread").firstChild && !this.#box.matches(":focus-within")) this.toEnd();
    }).observe(this.#box);
  }

  get #gap() {
    return this.#box.scrollHeight - this.#box.scrollTop - this.#box.clientHeight;
  }

  #look() {
    if (this.#gap < 4) this.#following = true;
    else if (this.#box.scrollTop < this.#top) this.#following = false;
    this.#top = this.#box.scrollTop;
    this.#offerWayDown();
  }

  #offerWayDown() {
    this.#latest.hidden = this.#gap < 160 || !byId("thread").firstChild;
  }

  toEnd() {
    this.#following = true;
    this.#box.scrollTop = this.#box.scrollHeight;
    this.#top = this.#box.scrollTop;
  }

  toStart() {
    this.#box.scrollTop = 0;
  }

  /** @param {() => void} change Something that adds to the end. */
  follow(change) {
    // The reader may have moved since the last scroll event.
    this.#look();
    change();
    if (this.#following) this.toEnd();
  }

  /** @param {() => void} change Something that adds above what is being read. */
  hold(change) {
    const fromEnd = this.#box.scrollHeight - this.#box.scrollTop;
    change();
    this.#box.scrollTop = this.#box.scrollHeight - fromEnd;
  }
}
