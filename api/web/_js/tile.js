/** A saved question on the board: a figure, a chart or a table, on today's data. */

import { ApiError, api, remove, sentence, sessionUrl } from "./api.js";
import { ChartView } from "./chart.js";
import { chosenChart } from "./chart_choice.js";
import { fits, titleOf } from "./chart_data.js";
import { field, formDialog, menu, openDialog, sqlDialog } from "./dialogs.js";
import { button, fill, h } from "./dom.js";
import { problem, told, warningList } from "./feedback.js";
import { moment, sameWords } from "./format.js";
import { Grid } from "./grid.js";
import { ResultCard } from "./result.js";
import { mayPass } from "./retry.js";

/** @import { Saver } from "./saving.js" */
/** @import { Chart, Result, SavedQuestion } from "./types.js" */
/**
 * @typedef {object} Owner
 * @property {string} place
 * @property {Saver} saver
 * @property {() => Promise<unknown>} changed
 * @property {(tile: Tile, by: number) => void} move
 * @property {(work: () => Promise<void>) => Promise<void>} inTurn Keeps a large board from asking for all at once.
 */

export class Tile {
  /** @type {{result: Result, chart: Chart | null} | null} */
  #shown = null;
  #data = "";
  /** The `#basis` of its last run. */
  #ranOn = "";
  #runs = 0;
  #title = h("h2");
  #body = h("div", { class: "tile-body" }, h("div", { class: "tile-wait" }));
  #time = h("span", { class: "hint" });
  #details = button("Rows and SQL", () => this.#openDetails(), { icon: "table", class: "icon" });
  #earlier = button("Move earlier", () => this.#owner.move(this, -1), { icon: "up", class: "icon" });
  #later = button("Move later", () => this.#owner.move(this, 1), { icon: "down", class: "icon" });
  #owner;

  /** @param {SavedQuestion} question @param {Owner} owner */
  constructor(question, owner) {
    this.question = question;
    this.#owner = owner;
    /** @type {[string, () => void][]} */
    const actions = [
      ["Rename", () => this.#rename()],
      ["Edit SQL", () => this.#editSql()],
      ["Remove", () => this.#remove()],
    ];
    this.element = h(
      "section",
      { class: "card tile" },
      h("header", {}, this.#title, menu("More", "more", actions, "icon")),
      this.#body,
      h("footer", {}, this.#time, this.#details, this.#earlier, this.#later),
    );
    this.#details.hidden = true;
    const keepChart = told(() => this.#keepChart());
    this.#body.addEventListener("change", ({ target }) => target instanceof HTMLSelectElement && keepChart());
  }

  get url() {
    return sessionUrl(this.#owner.place, "questions", this.question.id);
  }

  get #basis() {
    const { sql, source, chart } = this.question;
    return JSON.stringify([sql, source, chart, this.#data]);
  }

  /** It runs again if its query or its data has changed. @param {SavedQuestion} question @param {string} data */
  show(question, data) {
    this.question = question;
    this.element.ariaLabel = this.#title.textContent = question.question;
    this.#data = data;
    if (this.#basis !== this.#ranOn) this.run();
  }

  /** A disabled button would drop the focus. @param {boolean} first @param {boolean} last */
  showEnds(first, last) {
    this.#earlier.ariaDisabled = first ? "true" : null;
    this.#later.ariaDisabled = last ? "true" : null;
  }

  /** Until it ends, what is on show is dimmed. */
  run() {
    const mine = ++this.#runs;
    this.#ranOn = this.#basis;
    this.element.ariaBusy = "true";
    fill(this.#time, "Running…");
    return this.#owner.inTurn(async () => {
      if (mine !== this.#runs) return;
      try {
        const { chart, outgrown, ...result } = await api("POST", `${this.url}/run`);
        if (mine !== this.#runs) return;
        this.#draw(result, chart && fits(chart, result) ? chart : null, outgrown);
      } catch (error) {
        if (mine !== this.#runs) return;
        this.#fail(error);
      }
      this.#details.hidden = !this.#shown;
      this.element.ariaBusy = null;
    });
  }

  /** @param {Result} result @param {Chart | null} chart @param {Record<string, string>} outgrown */
  #draw(result, chart, outgrown) {
    const { place } = this.#owner;
    this.#shown = { result, chart };
    const view = chart ? new ChartView(place, result, chart) : new Grid(place, result);
    fill(this.#body, warningList(result.warnings ?? []), this.#offerCombined(outgrown), view.element);
    this.#hideEcho(chart);
    const asOf = result.as_of ?? new Date().toISOString();
    const from = (result.source ?? "files") !== "files" && ` · ${result.source}`;
    fill(this.#time, h("time", { datetime: asOf }, moment(asOf)), from);
  }

  /** Only the user knows whether a question on one month's file was meant for every month. @param {Record<string, string>} outgrown */
  #offerCombined(outgrown) {
    const [member, whole] = Object.entries(outgrown)[0] ?? [];
    if (!member) return null;
    const { sql } = this.question;
    const name = new RegExp(`(?<![\\p{L}\\p{N}_])"?${member}"?(?![\\p{L}\\p{N}_])`, "giu");
    const keep = told(() => this.#patch({ sql }).then(() => this.run()));
    return h(
      "div",
      { class: "remedies" },
      button(`Read all of ${whole}`, () => this.#editSql(sql.replace(name, `"${whole}"`)), { class: "outlined" }),
      button("Leave it as it is", keep),
    );
  }

  /** A chart's title that only repeats the tile's. @param {Chart | null} chart */
  #hideEcho(chart) {
    this.#body.classList.toggle("echo", chart !== null && sameWords(titleOf(chart), this.question.question));
  }

  /** No earlier number stays. @param {unknown} error */
  #fail(error) {
    this.#shown = null;
    // It is tried again when the page next catches up.
    if (mayPass(error)) this.#ranOn = "";
    const banner = problem(sentence(error), mayPass(error) ? () => this.run() : undefined);
    const mend =
      error instanceof ApiError &&
      error.status === 400 &&
      button("Edit SQL", () => this.#editSql(), { icon: "code", class: "outlined" });
    fill(this.#body, h("div", { class: "tile-failure" }, banner, mend));
    fill(this.#time, "It did not run");
  }

  #openDetails() {
    if (!this.#shown) return;
    const { place, saver } = this.#owner;
    openDialog(this.question.question, new ResultCard(place, this.#shown.result, { saver }).element, "large");
  }

  async #keepChart() {
    if (!this.#shown?.chart) return;
    const chart = chosenChart(this.#body, this.#shown.chart);
    this.#hideEcho(chart);
    this.question = await api("PATCH", this.url, { chart });
    this.#ranOn = this.#basis;
  }

  /** @param {object} change */
  #patch(change) {
    return api("PATCH", this.url, change).finally(this.#owner.changed);
  }

  #rename() {
    const title = h("input", { value: this.question.question, required: true });
    const about = h("p", {}, "Asking these words in the project gives this tile’s answer, with no model call.");
    const action = () => this.#patch({ question: title.value });
    formDialog("Rename this tile", { verb: "Save", action }, field("Title", title), about);
    title.select();
  }

  #editSql(text = this.question.sql) {
    sqlDialog(this.question.question, text, (sql) => this.#patch({ sql }));
  }

  #remove() {
    const action = () => remove(this.url).then(this.#owner.changed);
    const warning = h("p", {}, `“${this.question.question}” leaves the board and the report. Its data stays.`);
    formDialog("Remove this tile?", { verb: "Remove", action, danger: true }, warning);
  }
}
