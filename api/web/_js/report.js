/** The script in a report's file. It draws every chart at once, so that all of them are there to print. */

import { chartData } from "./chart_data.js";
import { figure } from "./chart_figure.js";
import { h } from "./dom.js";
import { heading, moment, sameWords } from "./format.js";
import { foldRepeats } from "./prose.js";

/** @import { Chart, Plotly, Result } from "./types.js" */

/** In pixels, between the margins of A4 or Letter paper. */
const PRINTED_WIDTH = 670;

/** @param {Element} packed @returns {Promise<Plotly>} */
async function unpackPlotly(packed) {
  const bytes = Uint8Array.from(atob(packed.textContent), (character) => character.charCodeAt(0));
  const script = h("script");
  script.nonce = [...document.scripts].find(({ nonce }) => nonce)?.nonce ?? "";
  script.text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(script);
  return Reflect.get(window, "Plotly");
}

/** @param {HTMLElement} frame @param {Plotly} plotly */
async function show(frame, plotly) {
  /** @type {{chart: Chart, result: Result}} */
  const { chart, result } = JSON.parse(frame.dataset.drawing ?? "");
  const [plot, notes] = /** @type {HTMLElement[]} */ ([...frame.children]);
  const data = chartData(chart, result);
  notes.append(...data.notes.map((note) => h("p", {}, note)));
  const above = frame.closest("section")?.querySelector("h2")?.textContent ?? "";
  if (!sameWords(data.title, above)) frame.prepend(h("figcaption", {}, data.title));
  plot.ariaLabel = `${heading(data.chart.type)} chart: ${data.title}. Its rows follow.`;
  frame.hidden = false;
  const { caretColor, color, borderTopColor, backgroundColor, fontFamily } = getComputedStyle(plot);
  const look = { text: caretColor, muted: color, line: borderTopColor, surface: backgroundColor, font: fontFamily };
  let width = 0;
  const draw = () => {
    if (!plot.clientWidth || plot.clientWidth === width) return;
    width = plot.clientWidth;
    const drawn = figure(data, { ...look, width });
    plot.style.height = `${drawn.layout.height}px`;
    return plotly.react(plot, drawn.data, drawn.layout, { displayModeBar: false, showTips: false });
  };
  await draw();
  new ResizeObserver(draw).observe(plot);
}

/** Paper cannot be scrolled, so a wide table is printed smaller. @param {HTMLElement} grid */
function fitToPaper(grid) {
  const needed = grid.scrollWidth > grid.clientWidth ? grid.scrollWidth : 0;
  grid.style.setProperty("--fit", String(Math.min(1, PRINTED_WIDTH / needed)));
}

/** The table that stands just before an answer's text, as far as `foldRepeats` reads it. @param {HTMLElement} prose */
function resultAbove(prose) {
  const table = prose.previousElementSibling?.querySelector(".grid")?.querySelector("table");
  if (!table) return;
  const value = (/** @type {Element} */ { className, textContent }) =>
    className === "number" ? Number(textContent.replaceAll(",", "")) || null : textContent;
  const [names, ...rows] = [...table.rows].map(({ cells }) => [...cells].map(value));
  const columns = names.map((name) => ({ name: String(name), type: "" }));
  return { result_id: "", sql: "", truncated: false, columns, rows };
}

const all = (/** @type {string} */ selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

for (const time of document.querySelectorAll("time")) time.textContent = moment(time.dateTime, true);
for (const prose of all(".prose")) foldRepeats(prose, resultAbove(prose));
all(".grid").forEach(fitToPaper);
window.addEventListener("beforeprint", () => all(".grid").forEach(fitToPaper));
const packed = document.getElementById("packed-plotly");
if (packed) {
  const plotly = await unpackPlotly(packed);
  await Promise.all(all("[data-drawing]").map((frame) => show(frame, plotly)));
}
