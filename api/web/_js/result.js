/** One query's card: its chart, its rows, its SQL and its exports. */

import { sessionUrl } from "./api.js";
import { ChartView } from "./chart.js";
import { chosenChart, rememberChart, rememberedChart } from "./chart_choice.js";
import { fits } from "./chart_data.js";
import { guessChart } from "./chart_plan.js";
import { menu } from "./dialogs.js";
import { button, fill, h } from "./dom.js";
import { download, notice, told, warningList } from "./feedback.js";
import { Grid } from "./grid.js";
import { icon } from "./icons.js";
import { SqlEditor } from "./sql.js";

/** @import { Saver } from "./saving.js" */
/** @import { Chart, Result, Table } from "./types.js" */

const EXPORTS = { csv: "CSV", xlsx: "Excel", parquet: "Parquet" };

export class ResultCard {
  /** @type {Chart | null} */
  #chart = null;
  /** @type {SqlEditor | null} */
  #editor = null;
  /** @type {Grid | null} */
  #grid = null;
  #size = h("span", { class: "hint" });
  #sql = h("div", { class: "query" });
  #edited = h("div", { class: "edited" });
  #warnings = h("div");
  #plot = h("div");
  #rows = h("div");
  #chartButton = button("Chart", () => this.#toggleChart(), { icon: "chart" });
  #sqlButton = button("SQL", () => this.#showSql(this.#sql.hidden === true), { icon: "code" });
  #session;
  #original;
  #result;

  /** @param {string} session @param {Result} result @param {{title?: string, editor?: boolean, saver?: Saver}} [options] */
  constructor(session, result, { title = "Result", editor = true, saver } = {}) {
    this.#session = session;
    this.#original = this.#result = result;
    const save = (/** @type {string} */ kind) => () =>
      download(sessionUrl(session, "results", `${this.#result.result_id}.${kind}`) + this.#grid?.exportQuery);
    const exports = menu(
      "Export",
      "download",
      Object.entries(EXPORTS).map(([kind, label]) => [label, told(save(kind))]),
    );
    const keep =
      saver &&
      menu("Keep", "pin", [
        ["As a table…", () => saver.asTable(this.#result)],
        ["On the board…", () => saver.toBoard([this.shown], "")],
      ]);
    const tools = h("div", { class: "tools" }, this.#chartButton, editor && this.#sqlButton, keep, exports);
    this.element = h(
      "section",
      { class: "card result", "data-result": result.result_id, tabindex: -1, "aria-label": title },
      h("header", {}, icon("table"), h("strong", {}, title), this.#size, tools),
      this.#sql,
      this.#edited,
      h("div", { class: "output" }, this.#warnings, this.#plot, this.#rows),
    );
    this.element.addEventListener("reveal", () => this.#reveal());
    this.#plot.addEventListener("change", () => rememberChart(this.#result, this.shown.chart));
    this.#showSql(false);
    this.#show(result);
  }

  /** Its result and its chart, with whatever the user has changed in them. */
  get shown() {
    const chart = this.#plot.firstChild ? this.#fittingChart() : null;
    return { result: this.#result, chart: chart && chosenChart(this.#plot, chart) };
  }

  /** @param {Chart} chart */
  setChart(chart) {
    this.#chart = chart;
    this.#showChart(true);
  }

  /** A figure in an answer leads here. It came from the original query, whatever was edited since. */
  #reveal() {
    if (this.#result !== this.#original || this.#editor?.edited) this.#restore();
    this.#showSql(true);
    this.element.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "start", behavior: "smooth" });
    this.element.animate({ outlineWidth: ["3px", "3px", "0px"] }, 1600);
  }

  #restore() {
    this.#editor?.abandon();
    this.#editor = null;
    this.#showSql(true);
    this.#show(this.#original);
    this.#sqlButton.focus();
  }

  /** @param {Result} result */
  #show(result) {
    this.#result = result;
    const restore = button("Restore", () => this.#restore());
    fill(
      this.#edited,
      result !== this.#original && notice("This is your edit. The answer used the original.", restore),
    );
    fill(this.#warnings, warningList(result.warnings ?? []));
    this.#grid = new Grid(this.#session, result);
    fill(this.#size, this.#grid.size);
    fill(this.#rows, this.#grid.element);
    this.#showChart(Boolean(this.#plot.firstChild ?? rememberedChart(result, null)));
  }

  #fittingChart() {
    const known = [rememberedChart(this.#result, this.#chart), this.#chart];
    return known.find((chart) => chart && fits(chart, this.#result)) ?? guessChart(this.#result);
  }

  #toggleChart() {
    this.#showChart(!this.#plot.firstChild);
    if (!this.#chart) rememberChart(this.#result, this.shown.chart);
  }

  /** @param {boolean} wanted */
  #showChart(wanted) {
    const chart = this.#fittingChart();
    fill(this.#plot, wanted && chart && new ChartView(this.#session, this.#result, chart).element);
    this.#chartButton.hidden = !chart;
    this.#chartButton.ariaExpanded = String(Boolean(this.#plot.firstChild));
  }

  /** @param {boolean} wanted */
  #showSql(wanted) {
    if (wanted && !this.#editor) {
      this.#editor = new SqlEditor(
        this.#session,
        this.#original.sql,
        (result) => this.#show(result),
        true,
        this.#original.source,
      );
      fill(this.#sql, this.#editor.element);
    }
    this.#sql.hidden = !wanted;
    this.#sqlButton.ariaExpanded = String(wanted);
  }
}

/**
 * The plain SQL box.
 * @param {string} session @param {Table | undefined} table @param {() => void} ran @param {Saver} saver
 */
export function sqlBox(session, table, ran, saver) {
  const output = h("div", { class: "output" });
  // A database's table comes with its name as SQL has it.
  const name = table?.source === "files" ? `"${table.name.replaceAll('"', '""')}"` : table?.name;
  const opening = name ? `SELECT *\nFROM ${name}\nLIMIT 100` : "SELECT 1 + 1 AS two";
  const show = (/** @type {Result} */ result) => {
    fill(output, new ResultCard(session, result, { editor: false, saver }).element);
    ran();
  };
  const editor = new SqlEditor(session, opening, show, false, table?.source);
  return h("div", { class: "sql-box" }, h("div", { class: "card query" }, editor.element), output);
}
