/** A result's rows as a sortable table. The server sorts and pages whatever is not all here. */

import { api, sentence, sessionUrl } from "./api.js";
import { button, fill, h } from "./dom.js";
import { announce, toast } from "./feedback.js";
import { counted, formatter, isNumber, shorten } from "./format.js";
import { icon } from "./icons.js";

/** @import { Cell, Column, Page, Result } from "./types.js" */
/** @typedef {{column: number, descending: boolean} | null} Order */

const PAGE_ROWS = 200;
const CELL_CHARACTERS = 300;
const collator = new Intl.Collator(undefined, { numeric: true });

/** Blanks come last either way. @param {Result} result @param {Order} order */
function sorted({ rows, columns }, order) {
  if (!order) return rows;
  const numeric = isNumber(columns[order.column]);
  return rows.toSorted((one, other) => {
    const [a, b] = [one[order.column], other[order.column]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const asText = () => collator.compare(String(a), String(b)) * (numeric && Number(a) < 0 ? -1 : 1);
    return ((numeric && Number(a) - Number(b)) || asText()) * (order.descending ? -1 : 1);
  });
}

/** @param {Cell} cell @param {Column} column @param {(cell: Cell) => string} format */
function cellView(cell, column, format) {
  const numeric = isNumber(column) ? "number" : "";
  if (cell === null) return h("td", { class: `blank ${numeric}`, title: "No value" }, "–");
  const text = shorten(format(cell), CELL_CHARACTERS);
  const abridged = text.length > 40 || text.replaceAll(",", "") !== String(cell);
  return h("td", { class: numeric || undefined, title: abridged && shorten(String(cell), 4000) }, text);
}

export class Grid {
  /** @type {Order} */
  #order = null;
  /** @type {number | undefined} */
  #total;
  #loading = false;
  #body = h("tbody");
  #count = h("span");
  #more = button("Show more", () => this.#load(this.#order, this.#rows.length));
  #foot = h("div", { class: "grid-foot" }, this.#count, this.#more);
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
    const sortable = result.result_id && result.rows.length > 1;
    this.#headers = result.columns.map((column, position) => {
      const sorter = sortable ? button(column.name, () => this.#sort(position)) : null;
      sorter?.append(icon("up"));
      const look = isNumber(column) ? "number" : undefined;
      return h("th", { scope: "col", class: look, title: `${column.name}: ${column.type}` }, sorter ?? column.name);
    });
    const table = h("table", {}, h("thead", {}, h("tr", {}, ...this.#headers)), this.#body);
    this.#frame = h("div", { class: "grid", tabindex: 0, role: "group", "aria-label": "Rows" }, table);
    const [first] = result.rows;
    const brief = result.rows.length === 1 && first.length <= 4 && first.every((cell) => String(cell).length <= 24);
    if (brief && result.result_id) this.#frame.classList.add("headline");
    else if (result.columns.length === 1 && isNumber(result.columns[0])) this.#frame.classList.add("lone");
    this.element = h("div", {}, this.#frame, this.#foot);
    this.#draw(result.truncated);
  }

  /** Ascending, descending, and back to the query's own order. @param {number} column */
  async #sort(column) {
    const same = this.#order?.column === column;
    const order = same && this.#order?.descending ? null : { column, descending: same };
    if (this.#result.truncated) {
      await this.#load(order, 0);
    } else {
      this.#order = order;
      this.#rows = sorted(this.#result, order);
      this.#draw(false);
    }
    this.#frame.scrollTop = 0;
  }

  /** @param {Order} order @param {number} offset */
  async #load(order, offset) {
    if (this.#loading) return;
    this.#loading = true;
    const url = sessionUrl(this.#session, "results", this.#result.result_id);
    // The server may allow only small pages, but never smaller than what it sent at first.
    const limit = Math.min(PAGE_ROWS, this.#result.rows.length);
    const sort = order ? `&sort=${order.column}&descending=${order.descending}` : "";
    try {
      /** @type {Page} */
      const page = await api("GET", `${url}?offset=${offset}&limit=${limit}${sort}`);
      this.#order = order;
      this.#total = page.total_rows;
      this.#rows = [...this.#rows.slice(0, offset), ...page.rows];
      this.#draw(page.truncated);
      announce(this.#count.textContent);
    } catch (error) {
      toast(sentence(error));
    } finally {
      this.#loading = false;
    }
  }

  /** @param {boolean} cut */
  #draw(cut) {
    const { columns, result_id } = this.#result;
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
      const direction = this.#order?.descending ? "descending" : "ascending";
      header.ariaSort = this.#order?.column === at ? direction : null;
    });
    const shown = counted(rows.length, "row");
    const whole = this.#total ? ` of ${this.#total.toLocaleString("en")}` : "";
    const rest = result_id ? " An export has them all." : "";
    this.#count.textContent = cut ? `Showing the first ${shown}${whole}.${rest}` : rows.length ? shown : "No rows.";
    this.#more.hidden = !(cut && result_id);
    this.#foot.hidden = !this.#result.truncated && rows.length > 0;
  }
}
