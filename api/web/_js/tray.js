/** The strip above the question box, which no scrolling hides: uploads, a waiting question and notices. */

import { arrange, button, byId, h } from "./dom.js";
import { dismissible, notice, problem } from "./feedback.js";

/** Where the tables' panel covers the question box, the tray goes with it. */
export function keepTrayInView() {
  const drawer = byId("drawer");
  const place = () => byId(drawer.matches(".over") ? "drawer-body" : "composer").before(byId("tray"));
  new MutationObserver(place).observe(drawer, { attributeFilter: ["class"] });
}

/** One conversation's share of it. */
export class Tray {
  /** @type {Map<string, HTMLElement>} */
  #notices = new Map();
  /** @type {HTMLElement | undefined} */
  #loadFailure;
  /** @type {HTMLElement | undefined} */
  #waiting;
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  /** @param {string} text */
  say(text) {
    const dismiss = () => {
      this.#notices.delete(text);
      this.#changed();
    };
    const banner = this.#notices.get(text) ?? dismissible(notice(text), dismiss);
    this.#notices.set(text, banner);
    this.#changed();
    banner.scrollIntoView({ block: "nearest" });
    return banner;
  }

  clearNotices() {
    this.#notices.clear();
    this.#changed();
  }

  /** @param {string} text @param {(() => unknown) | undefined} retry */
  notLoaded(text, retry) {
    this.#loadFailure = problem(text, retry);
    this.#changed();
  }

  loaded() {
    this.#loadFailure = undefined;
  }

  /** @param {HTMLElement[]} uploads @param {string | undefined} waiting A question. @param {() => void} takeBack */
  draw(uploads, waiting, takeBack) {
    const words = waiting && `Waiting for your data, to ask: ${waiting}`;
    if (!words) this.#waiting = undefined;
    else if (this.#waiting?.querySelector("p")?.textContent !== words) {
      const parts = [h("span", { class: "spinner" }), h("p", {}, words), button("Take back", takeBack)];
      this.#waiting = h("div", { class: "banner waiting", role: "status" }, ...parts);
    }
    const banners = [this.#loadFailure, ...this.#notices.values(), this.#waiting];
    arrange(byId("uploads"), uploads);
    arrange(
      byId("pending"),
      banners.filter((banner) => banner !== undefined),
    );
  }
}
