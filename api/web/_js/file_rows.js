/** A file's own rows, with those that were left out marked. A tick takes a row out or puts it back. */

import { ApiError, api, sentence, sessionUrl } from "./api.js";
import { button, fill, h } from "./dom.js";
import { problem } from "./feedback.js";
import { Pager } from "./pager.js";

/** @import { FileRow, FileRows, SheetOptions } from "./types.js" */

const PAGE = 50;

export class FileRowsView {
  element = h("div", { class: "file-rows" });
  /** Whether each row that was changed here is to be in the table. @type {Map<number, boolean>} */
  #wanted = new Map();
  #grid = h("div", { class: "grid", tabindex: 0, role: "group", "aria-label": "The file’s rows" });
  #elsewhere = h("div");
  #pager = new Pager(PAGE, (offset) => this.#load(offset));
  #requests = 0;
  #url;
  #sheet;

  /** @param {string} session @param {string} file @param {string | null} sheet */
  constructor(session, file, sheet) {
    this.#url = sessionUrl(session, "files", file, "rows");
    this.#sheet = sheet;
    fill(this.element, h("p", { class: "step" }, h("span", { class: "spinner" }), "Loading the file’s rows…"));
    this.#load(0);
  }

  /** The row options as they were, with the changes made here. @param {Partial<SheetOptions>} before */
  options({ skip_rows = [], keep_rows = [] }) {
    const listed = (/** @type {number[]} */ earlier, /** @type {boolean} */ kept) => [
      ...earlier.filter((number) => !this.#wanted.has(number)),
      ...[...this.#wanted].filter(([, wanted]) => wanted === kept).map(([number]) => number),
    ];
    return { skip_rows: listed(skip_rows, false), keep_rows: listed(keep_rows, true) };
  }

  /** @param {number} offset */
  async #load(offset) {
    const request = ++this.#requests;
    const query = new URLSearchParams({ offset: String(offset), limit: String(PAGE) });
    if (this.#sheet !== null) query.set("sheet", this.#sheet);
    this.#grid.ariaBusy = "true";
    try {
      const page = await api("GET", `${this.#url}?${query}`);
      if (request === this.#requests) this.#show(page);
    } catch (error) {
      if (request !== this.#requests) return;
      // A database or a JSON file has no numbered rows.
      const hasNone = error instanceof ApiError && error.status === 400;
      fill(this.element, !hasNone && problem(sentence(error), () => this.#load(offset)));
    }
  }

  /** @param {FileRows} page */
  #show({ rows, flagged, offset, total_rows }) {
    const others = flagged.filter(({ number }) => number <= offset || number > offset + rows.length);
    this.#grid.ariaBusy = null;
    fill(this.#grid, this.#table(rows));
    this.#grid.scrollTop = 0;
    fill(
      this.#elsewhere,
      others.length > 0 && h("h3", {}, "Other rows that are left out or in doubt"),
      others.length > 0 && h("div", { class: "card" }, h("div", { class: "grid", tabindex: 0 }, this.#table(others))),
    );
    this.#pager.show(offset, rows.length, total_rows);
    if (this.#grid.isConnected) return;
    fill(
      this.element,
      h("h3", {}, "The file’s rows"),
      h("p", { class: "hint" }, "Ticked rows are in the table. Untick one to take it out, or tick one to put it back."),
      h("div", { class: "card" }, this.#grid, total_rows > PAGE && this.#pager.element),
      this.#elsewhere,
    );
  }

  /** @param {FileRow[]} rows */
  #table(rows) {
    return h("table", {}, h("tbody", {}, ...rows.map((row) => this.#row(row))));
  }

  /** @param {FileRow} row */
  #row({ number, cells, role, reason }) {
    const isData = role === "data";
    const tick = h("input", { type: "checkbox", "aria-label": `Row ${number} is in the table` });
    const remark = h("span", { class: "hint" });
    const confirm = button("It is data", () => decide(true), { class: "quiet" });
    const element = h(
      "tr",
      { class: role },
      h("th", { scope: "row" }, h("label", {}, role !== "blank" && tick, String(number))),
      h("td", { class: "remark" }, remark, confirm),
      ...cells.map((cell) => h("td", {}, cell)),
    );
    const show = () => {
      const wanted = this.#wanted.get(number);
      tick.checked = wanted ?? isData;
      element.classList.toggle("out", !tick.checked && role !== "header");
      element.classList.toggle("doubted", isData && Boolean(reason) && wanted === undefined);
      confirm.hidden = !element.classList.contains("doubted");
      const found = reason ?? { header: "header", left_out: "left out", data: "", blank: "" }[role];
      remark.textContent = wanted === undefined ? found : wanted ? "will be kept" : "will be left out";
    };
    const decide = (/** @type {boolean | undefined} */ wanted) => {
      wanted === undefined ? this.#wanted.delete(number) : this.#wanted.set(number, wanted);
      show();
      tick.focus();
    };
    tick.addEventListener("change", () => decide(tick.checked === isData ? undefined : tick.checked));
    show();
    return element;
  }
}
