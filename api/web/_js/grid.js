/** A result's rows as a table. Only the server sorts, so that pages and exports have one order. */

import { api, sentence, sessionUrl } from "./api.js";
import { button, fill, h } from "./dom.js";
import { announce, problem } from "./feedback.js";
import { counted, formatter, isNumber, moment, shorten } from "./format.js";
import { icon } from "./icons.js";
import { Pager } from "./pager.js";

/** @import { Cell, Column, Page, Result } from "./types.js" */
/** @typedef {{column: number, descending: boolean} | null} Order */
/** @typedef {{order: Order, offset: number}} View */

const CELL_CHARACTERS = 300;

/** @param {Order} order */
const sorting = (order) => (order ? `sort=${order.column}&descending=${order.descending}` : "");

/** @param {Cell} cell @param {Column} column @param {(cell: Cell) => string} format */
function cellView(cell, column, format) {
  const numeric = isNumber(column) ? "number" : "";
  if (cell === null) return h("td", { class: `blank ${numeric}`, title: "No value" }, "–");
  const text = shorten(format(cell), CELL_CHARACTERS);
  const abridged = text.length > 40 || text.replaceAll(",", "") !== String(cell);
  return h("td", { class: numeric || undefined, title: abridged && shorten(String(cell), 4000) }, text);
}

export class Grid {
  /** How many rows the result has, in words that are kept up to date. */
  size = h("span");
  /** @type {View} */
  #shown = { order: null, offset: 0 };
  /** Ahead of what is shown while a page is on its way. */
  #wanted = this.#shown;
  /** @type {number | undefined} */
  #total;
  #body = h("tbody");
  #failure = h("div", { class: "grid-failure" });
  #origin = h("div", { class: "origin hint" });
  /** False if a database has more rows than the kept ones, which are all that pages reach. */
  #complete = true;
  #pager;
  #session;
  #result;
  #rows;
  #headers;
  #frame;

  /** @param {string} session @param {Result} result A preview has no id, and is neither sorted nor paged. */
  constructor(session, result) {
    this.#session = session;
    this.#result = result;
    this.#rows = result.rows;
    const paged = result.truncated && result.result_id !== "";
    // The server may allow only small pages, but never smaller than what it sent at first.
    this.#pager = paged
      ? new Pager(result.rows.length || 1, (offset) => this.#load({ ...this.#wanted, offset }))
      : null;
    if (!result.truncated) this.#total = result.rows.length;
    const sortable = paged || (result.result_id && result.rows.length > 1);
    this.#headers = result.columns.map((column, position) => {
      const sorter = sortable ? button(column.name, () => this.#sort(position)) : null;
      sorter?.append(icon("up"));
      const look = isNumber(column) ? "number" : undefined;
      return h("th", { scope: "col", class: look, title: `${column.name}: ${column.type}` }, sorter ?? column.name);
    });
    const table = h("table", {}, h("thead", {}, h("tr", {}, ...this.#headers)), this.#body);
    this.#frame = h("div", { class: "grid", tabindex: 0, role: "group", "aria-label": "Rows" }, table);
    const [first] = result.rows;
    const brief = this.#total === 1 && first.length <= 4 && first.every((cell) => String(cell).length <= 24);
    if (brief && result.result_id) this.#frame.classList.add("headline");
    else if (result.columns.length === 1 && isNumber(result.columns[0])) this.#frame.classList.add("lone");
    const empty = this.#total === 0 && h("div", { class: "grid-foot" }, "No rows.");
    this.element = h("div", {}, this.#frame, this.#failure, empty, this.#pager?.element, this.#origin);
    this.#draw();
    if (paged) this.#countWhenSeen();
  }

  /** What gives an export the order that was chosen here. */
  get exportQuery() {
    return this.#wanted.order ? `?${sorting(this.#wanted.order)}` : "";
  }

  #countWhenSeen() {
    const seen = new IntersectionObserver(async (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      seen.disconnect();
      const url = sessionUrl(this.#session, "results", this.#result.result_id, "count");
      // If this fails, the next page brings the total.
      const count = await api("GET", url).catch(() => null);
      this.#complete = count?.complete ?? this.#complete;
      // A query that draws random rows may count fewer than it has shown.
      if (count?.total_rows > this.#result.rows.length) this.#total ??= count.total_rows;
      this.#drawPlace();
    });
    seen.observe(this.#frame);
  }

  /** Ascending, descending, and back to the query's own order. @param {number} column */
  #sort(column) {
    const { order } = this.#wanted;
    const same = order?.column === column;
    this.#load({ order: same && order?.descending ? null : { column, descending: same }, offset: 0 });
  }

  /** @param {View} view */
  async #load(view) {
    this.#wanted = view;
    this.#frame.ariaBusy = "true";
    fill(this.#failure);
    try {
      const rows = await this.#fetch(view);
      if (this.#wanted !== view) return;
      // Before the total is known, a jump can go past the end.
      if (!rows.length && view.offset && this.#pager && this.#total !== undefined) {
        const offset = this.#pager.lastOffset(this.#total);
        if (offset < view.offset) return void this.#load({ ...view, offset });
      }
      this.#shown = view;
      this.#rows = rows;
      this.#draw();
      this.#frame.scrollTop = 0;
      if (this.#pager) announce(this.#pager.place);
    } catch (error) {
      if (this.#wanted !== view) return;
      this.#wanted = this.#shown;
      this.#drawPlace();
      fill(this.#failure, problem(sentence(error)));
    }
    this.#frame.ariaBusy = null;
  }

  /** @param {View} view */
  async #fetch({ order, offset }) {
    const { result_id, rows } = this.#result;
    if (!order && !offset) return rows;
    const query = [`offset=${offset}&limit=${rows.length || 1}`, sorting(order)].filter(Boolean).join("&");
    /** @type {Page} */
    const page = await api("GET", `${sessionUrl(this.#session, "results", result_id)}?${query}`);
    this.#total = page.total_rows;
    this.#complete = page.complete;
    return page.rows;
  }

  #draw() {
    const { columns } = this.#result;
    const { order } = this.#shown;
    const formats = columns.map((column, at) =>
      formatter(
        column,
        this.#rows.map((row) => row[at]),
      ),
    );
    const rows = this.#rows.map((row) =>
      h("tr", {}, ...row.map((cell, at) => cellView(cell, columns[at], formats[at]))),
    );
    fill(this.#body, ...rows);
    this.#headers.forEach((header, at) => {
      const direction = order?.descending ? "descending" : "ascending";
      header.ariaSort = order?.column === at ? direction : null;
    });
    this.#drawPlace();
  }

  #drawPlace() {
    const known = counted(this.#total ?? this.#result.rows.length, "row");
    this.size.textContent = this.#total === undefined || !this.#complete ? `more than ${known}` : known;
    const { source = "files", as_of, result_id } = this.#result;
    if (source !== "files" && as_of && result_id) {
      const kept = ` Pages and sorting cover its first ${known}. An export runs the query again, to get them all.`;
      this.#origin.textContent = `From ${source}, as of ${moment(as_of)}.${this.#complete ? "" : kept}`;
    }
    this.#pager?.show(this.#shown.offset, this.#rows.length, this.#total);
  }
}
