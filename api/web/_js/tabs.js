/** A row of tabs, each with its panel. The arrow keys move along it. */

import { button, h } from "./dom.js";

export class Tabs {
  #tabs;

  /** @param {string} label @param {[name: string, panel: HTMLElement][]} panels @param {() => void} chosen */
  constructor(label, panels, chosen) {
    this.#tabs = panels.map(([name, panel], at) => {
      const tab = button(name, () => {
        this.select(at);
        chosen();
      });
      tab.role = "tab";
      panel.role = "tabpanel";
      panel.ariaLabel = name;
      return { tab, panel, count: tab.appendChild(h("span", { class: "count", hidden: true })) };
    });
    const tabs = this.#tabs.map(({ tab }) => tab);
    this.element = h("div", { class: "tabs", role: "tablist", "aria-label": label }, ...tabs);
    this.element.addEventListener("keydown", ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      const next = tabs.at((this.selected + step) % tabs.length);
      next?.click();
      next?.focus();
    });
    this.select(0);
  }

  get selected() {
    return this.#tabs.findIndex(({ panel }) => !panel.hidden);
  }

  /** @param {number} wanted */
  select(wanted) {
    this.#tabs.forEach(({ tab, panel }, at) => {
      tab.ariaSelected = String(at === wanted);
      tab.tabIndex = at === wanted ? 0 : -1;
      panel.hidden = at !== wanted;
    });
  }

  /** @param {number[]} counts How much each panel holds. */
  showCounts(counts) {
    this.#tabs.forEach(({ count }, at) => {
      count.textContent = String(counts[at]);
      count.hidden = !counts[at];
    });
  }
}
