/** Where a page lies in its result, and the ways to another. It counts in rows, since wide rows make a page short. */

import { button, h } from "./dom.js";

/** The largest offset that the server takes. */
const FAR = 10 ** 12;
const figure = (/** @type {number} */ number) => number.toLocaleString("en");

export class Pager {
  #offset = 0;
  #count = 0;
  /** @type {number | undefined} */
  #total;
  #place = h("span");
  #jump = h("input", { inputmode: "numeric", enterkeyhint: "go", placeholder: "Go to row", "aria-label": "Go to row" });
  #back = [
    this.#step("First page", "first", () => 0),
    this.#step("Previous page", "previous", () => Math.max(0, this.#offset - this.#size)),
  ];
  #forward = [
    this.#step("Next page", "next", () => this.#offset + this.#count),
    this.#step("Last page", "last", () => (this.#total === undefined ? FAR : this.lastOffset(this.#total))),
  ];
  #size;
  #go;

  /** @param {number} size The rows of a full page. @param {(offset: number) => void} go */
  constructor(size, go) {
    this.#size = size;
    this.#go = go;
    // A phone's number pad may have no Enter, and leaving the field is a change too.
    this.#jump.addEventListener("change", () => this.#jumpToRow());
    const controls = h("div", { class: "pager" }, ...this.#back, this.#jump, ...this.#forward);
    this.element = h("div", { class: "grid-foot" }, this.#place, controls);
  }

  get place() {
    return this.#place.textContent;
  }

  /** @param {number} total */
  lastOffset(total) {
    return Math.max(0, Math.ceil(total / this.#size) - 1) * this.#size;
  }

  /** @param {number} offset @param {number} count @param {number | undefined} total */
  show(offset, count, total) {
    this.#offset = offset;
    this.#count = count;
    this.#total = total;
    const whole = total === undefined ? `more than ${figure(offset + count)}` : figure(total);
    this.#place.textContent = `Rows ${figure(offset + 1)}–${figure(offset + count)} of ${whole}`;
    // A button that is truly disabled would lose the focus.
    for (const step of this.#back) step.ariaDisabled = String(offset === 0);
    for (const step of this.#forward) step.ariaDisabled = String(offset + count >= (total ?? FAR));
  }

  /** @param {string} label @param {string} icon @param {() => number} offset */
  #step(label, icon, offset) {
    const step = button(label, () => step.ariaDisabled !== "true" && this.#go(offset()), { icon, class: "icon" });
    return step;
  }

  #jumpToRow() {
    const digits = this.#jump.value.replace(/[\s,]/g, "");
    if (!/^-?\d+$/.test(digits)) {
      if (digits) this.#place.textContent = "Give a row’s number, such as 250.";
      return;
    }
    this.#jump.value = "";
    this.#go(Math.max(1, Math.min(Number(digits), this.#total ?? FAR)) - 1);
  }
}
