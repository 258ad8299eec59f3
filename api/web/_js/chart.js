/** A chart with its controls. Plotly, and the rest of a cut result, load when it first nears the screen. */

import { ApiError, api, sentence, sessionUrl, UNREACHABLE } from "./api.js";
import { chartData } from "./chart_data.js";
import { figure, spacing } from "./chart_figure.js";
import { plain } from "./chart_labels.js";
import { typesFor } from "./chart_plan.js";
import { button, fill, h, select } from "./dom.js";
import { problem, save, told } from "./feedback.js";
import { counted, heading, isNumber } from "./format.js";

/** @import { ChartData } from "./chart_data.js" */
/** @import { Chart, ChartType, Page, Plotly, Result } from "./types.js" */

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };

/** @returns {Promise<Plotly>} */
async function loadPlotly() {
  if (!("Plotly" in window)) {
    const script = document.getElementById("plotly") ?? h("script", { id: "plotly", src: "static/plotly.min.js" });
    await new Promise((resolve, reject) => {
      script.addEventListener("load", resolve);
      script.addEventListener("error", () => {
        script.remove();
        reject(new ApiError(UNREACHABLE, 0));
      });
      if (!script.isConnected) document.head.append(script);
    });
  }
  return Reflect.get(window, "Plotly");
}

/** Redraws every chart in the present theme's colours. */
export function repaintCharts() {
  for (const plot of document.querySelectorAll(".plot")) plot.dispatchEvent(new Event("repaint"));
}

export class ChartView {
  /** @type {Promise<Result & Partial<Page>> | null} */
  #loading = null;
  #title = h("strong");
  #columns = h("div", { class: "chart-columns", hidden: true });
  #types = h("span");
  #plot = h("div", { class: "plot", role: "img", "aria-busy": "true" });
  #notes = h("div", { class: "chart-notes" });
  #width = 0;
  #session;
  #result;
  #chart;

  /** @param {string} session @param {Result} result @param {Chart} chart */
  constructor(session, result, chart) {
    this.#session = session;
    this.#result = result;
    this.#chart = chart;
    const png = told(() => this.#savePng());
    const toggle = () => {
      this.#columns.hidden = !this.#columns.hidden;
      pick.ariaExpanded = String(!this.#columns.hidden);
    };
    const pick = button("Choose columns", toggle, { icon: "sliders", class: "icon" });
    const caption = h(
      "figcaption",
      {},
      this.#title,
      this.#types,
      result.columns.length > 2 && chart.y.length > 0 && pick,
      button("Save as PNG", png, { icon: "download", class: "icon" }),
    );
    this.element = h("figure", { class: "chart" }, caption, this.#columns, this.#plot, this.#notes);
    // Its room is taken before it is drawn, so that what is under it hardly moves.
    this.#frame(chartData(chart, result), Math.min(window.innerWidth - 32, 760));
    this.#offerTypes();
    this.#offerColumns();
    const nearing = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      nearing.disconnect();
      new ResizeObserver(() => this.#plot.clientWidth !== this.#width && this.#draw()).observe(this.#plot);
      this.#plot.addEventListener("repaint", () => this.#draw());
    });
    nearing.observe(this.#plot);
  }

  /** @param {ChartData} data @param {number} width */
  #frame(data, width) {
    this.#title.textContent = data.title;
    this.#plot.style.height = `${spacing(data, width).height}px`;
  }

  #offerTypes() {
    const types = typesFor(this.#chart, this.#result);
    const choice = select(
      "Chart type",
      types.map((type) => [type, heading(type)]),
      types.includes(this.#chart.type) ? this.#chart.type : "bar",
    );
    choice.addEventListener("change", () => this.#change({ type: /** @type {ChartType} */ (choice.value) }));
    fill(this.#types, types.length > 1 && choice);
  }

  #offerColumns() {
    const { columns } = this.#result;
    const named = (/** @type {typeof columns} */ some) =>
      some.map(({ name }) => /** @type {[string, string]} */ ([name, name]));
    const asked = this.#chart.y;
    const several = asked.length > 1 ? /** @type {[string, string][]} */ ([["", asked.join(", ")]]) : [];
    const x = select("Across", named(columns), this.#chart.x);
    const y = select("Value", [...several, ...named(columns.filter(isNumber))], several.length ? "" : asked[0]);
    const series = select("Split by", [["", "Nothing"], ...named(columns)], this.#chart.series ?? "");
    fill(this.#columns, ...[x, y, series].map((control) => h("label", {}, control.title, control)));
    this.#columns.addEventListener("change", () => {
      const chosen = { x: x.value, y: y.value ? [y.value] : asked, series: series.value || undefined };
      this.#change({ ...chosen, title: undefined });
      this.#offerTypes();
    });
  }

  /** @param {Partial<Chart>} changes */
  #change(changes) {
    this.#chart = { ...this.#chart, ...changes };
    this.#draw();
  }

  /** @param {number} width @param {number} [height] */
  async #figure(width, height) {
    const { truncated, result_id } = this.#result;
    this.#loading ??= truncated
      ? api("GET", sessionUrl(this.#session, "results", result_id))
      : Promise.resolve(this.#result);
    const [plotly, result] = await Promise.all([loadPlotly(), this.#loading]);
    const data = chartData(this.#chart, result);
    if (result.truncated || result.complete === false) {
      const total = result.complete === false ? "the rows" : counted(result.total_rows ?? 0, "row");
      data.notes.unshift(`This chart has only the first ${result.rows.length.toLocaleString("en")} of ${total}.`);
    }
    // The style sheet keeps the theme's colours in these properties, where the browser resolves them.
    const style = getComputedStyle(this.#plot);
    const look = {
      text: style.caretColor,
      muted: style.color,
      line: style.borderTopColor,
      surface: style.backgroundColor,
      font: style.fontFamily,
      width,
      height,
    };
    return { plotly, look, drawn: data, ...figure(data, look) };
  }

  async #draw() {
    this.#width = this.#plot.clientWidth;
    if (!this.#width) return;
    try {
      const { plotly, data, layout, drawn } = await this.#figure(this.#width);
      if (!this.#plot.isConnected) return;
      this.#frame(drawn, this.#width);
      await plotly.react(this.#plot, data, layout, CONFIG);
      this.#plot.ariaLabel = `${heading(drawn.chart.type)} chart: ${drawn.title}. Its rows follow.`;
      fill(this.#notes, ...drawn.notes.map((note) => h("p", {}, note)));
    } catch (error) {
      this.#loading = null;
      fill(
        this.#notes,
        problem(sentence(error), () => this.#draw()),
      );
    }
    this.#plot.ariaBusy = null;
  }

  /** The picture travels alone, so it carries its title and its notes. */
  async #savePng() {
    const { plotly, data, layout, drawn, look } = await this.#figure(960, 460);
    const { title: name, notes } = drawn;
    const title = {
      text: plain(name, 90),
      subtitle: { text: notes.map((note) => plain(note, 140)).join("<br>"), font: { size: 12, color: look.muted } },
      font: { size: 18, color: look.text },
      x: 0.025,
      y: 1 - 32 / (layout.height + 80),
    };
    const margin = { t: 100 + 16 * notes.length, r: 32, b: 48, l: 56 };
    const framed = { data, layout: { ...layout, title, margin }, config: CONFIG };
    const picture = await plotly.toImage(framed, { format: "png", width: 960, height: layout.height + 80, scale: 2 });
    save(picture, `${name.replace(/[^\p{L}\p{N}]+/gu, "_").slice(0, 60)}.png`);
  }
}
