/** The page's frame: its two side panels, and its theme. */

import { repaintCharts } from "./chart.js";
import { byId } from "./dom.js";

/** Beside the conversation where there is room, and over it where there is not. */
export class Panel {
  #element;
  #opener;
  #closer;
  #narrow;

  /** @param {string} id @param {string} name @param {number} width The window's, below which it covers the page. */
  constructor(id, name, width) {
    this.#element = byId(id);
    this.#opener = byId(`open-${name}`);
    this.#closer = byId(`close-${name}`);
    this.#narrow = matchMedia(`(width < ${width}px)`);
    this.#opener.addEventListener("click", () => this.show(this.#element.hidden === true));
    this.#closer.addEventListener("click", () => {
      this.show(false);
      this.#opener.focus();
    });
    byId("scrim").addEventListener("click", () => this.makeWay());
    window.addEventListener("keydown", (event) => {
      const covering = this.#element.matches(".over");
      if (event.key === "Escape" && covering && !document.querySelector("dialog")) this.#closer.click();
    });
    this.#narrow.addEventListener("change", () => this.show(id === "sidebar" && !this.#narrow.matches));
    this.show(id === "sidebar" && !this.#narrow.matches);
  }

  /** @param {boolean} wanted */
  show(wanted) {
    const covering = wanted && this.#narrow.matches;
    this.#element.hidden = !wanted;
    this.#element.classList.toggle("over", covering);
    this.#opener.ariaExpanded = String(wanted);
    const cover = document.querySelector(".panel.over");
    byId("scrim").hidden = !cover;
    for (const id of ["main", "sidebar", "drawer"]) byId(id).inert = Boolean(cover) && byId(id) !== cover;
    if (covering || (wanted && document.activeElement === this.#opener)) this.#closer.focus();
  }

  /** Closes it if it covers the conversation. */
  makeWay() {
    if (this.#narrow.matches) this.show(false);
  }
}

export function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  system.addEventListener("change", repaintCharts);
  byId("theme").addEventListener("click", () => {
    const dark = !(dataset.theme ? dataset.theme === "dark" : system.matches);
    // Choosing the system's own theme goes back to following the system.
    dataset.theme = dark === system.matches ? "" : dark ? "dark" : "light";
    repaintCharts();
    try {
      localStorage.setItem("tanong-theme", dataset.theme);
    } catch {
      // Storage is blocked, so the choice lasts until a reload.
    }
  });
}
