/** A chart's series as a Plotly figure. */

import { DENSE_POINTS, dots, spikes } from "./chart_dense.js";
import { heading, shorten } from "./format.js";

/** @import { ChartData, Point, Series } from "./chart_data.js" */
/** @import { Chart } from "./types.js" */
/** @typedef {{text: string, muted: string, line: string, surface: string, font: string, width: number, height: number}} Look */

// Each can be told from the others, and from both themes' backgrounds.
const COLOURS = "#14998c #f0923b #5b7fe8 #e0608c #8f6ad8 #d4b12f #4cb6e0 #79ad4a #b5734f #8b94a1".split(" ");
const CHARACTER_WIDTH = 7;
const VALUE = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
});

/** Plotly reads tags, links among them, in every label. @param {string} text @param {number} length */
export function plain(text, length) {
  const line = shorten(text.replace(/\s+/g, " "), length);
  return line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** @param {Point} point @param {Series} series */
function hoverText({ label, y }, { name }) {
  return `${plain(label, 60)}<br>${plain(name, 40)}: ${y === null ? "–" : VALUE.format(y)}`;
}

/** @param {Chart} chart @param {Series} series @param {string} colour @param {{sideways: boolean, alone: boolean, dense: boolean}} how */
function trace({ type }, series, colour, { sideways, alone, dense }) {
  const x = series.points.map((point) => point.x);
  const y = series.points.map((point) => point.y);
  const name = plain(series.name, 28);
  if (type === "histogram") {
    const hovertemplate = "%{x}: %{y:,} rows<extra></extra>";
    return { type, name, x: y, nbinsx: 30, marker: { color: colour }, opacity: alone ? 1 : 0.65, hovertemplate };
  }
  const hovertext = series.points.map((point) => hoverText(point, series));
  const common = { name, x, y, hovertext, hoverinfo: "text", marker: { color: colour, size: 6 } };
  if (type === "bar" && dense) {
    const line = { color: colour, width: 1, simplify: false };
    const texts = hovertext.flatMap((text) => [text, text, text]);
    return { ...common, ...spikes(series.points), hovertext: texts, type: "scatter", mode: "lines", line };
  }
  if (type === "bar") return { ...common, type, ...(sideways && { x: y, y: x, orientation: "h" }) };
  if (type === "scatter" && dense) {
    // The dots are in a picture. One trace answers the pointer, and the other stands in the legend.
    const key = { type, name, mode: "markers", x: [null], y: [null], marker: common.marker };
    return [{ ...common, type, mode: "none", showlegend: false }, key];
  }
  if (type === "scatter") {
    const marker = { color: colour, size: x.length > 200 ? 6 : 8, opacity: 0.7 };
    return { ...common, type, mode: "markers", marker };
  }
  const mode = x.length > 40 ? "lines" : "lines+markers";
  const area = type === "area" && { stackgroup: "all", fillcolor: `${colour}40` };
  return { ...common, type: "scatter", mode, line: { color: colour, width: 2.25 }, ...area };
}

/** @param {Series} series @param {Look} look */
function pie(series, look) {
  // Plotly would merge two slices whose labels were shortened alike.
  const labels = series.points.map((point, at) => plain(point.label, 28) + "\u200b".repeat(at));
  return {
    type: "pie",
    labels,
    values: series.points.map((point) => point.y),
    hovertext: series.points.map((point) => hoverText(point, series)),
    hoverinfo: "text+percent",
    hole: 0.55,
    sort: false,
    direction: "clockwise",
    textposition: "inside",
    insidetextorientation: "horizontal",
    textfont: { color: "#fff" },
    marker: { colors: COLOURS, line: { color: look.surface, width: 2 } },
  };
}

/** @param {ChartData} data @param {number} room How many labels fit. @param {number} length */
function ticks({ axis, labels, series }, room, length) {
  if (axis === "labels") {
    const step = Math.ceil(labels.length / room);
    const tickvals = labels.map((_, at) => at).filter((at) => at % step === 0);
    return { type: "linear", tickvals, ticktext: tickvals.map((at) => plain(labels[at], length)) };
  }
  const places = [...new Set(series.flatMap(({ points }) => points.map((point) => point.x)))];
  if (axis === "linear") {
    const few = places.length <= 12 && places.every(Number.isInteger);
    return { type: axis, ...(few && { tickvals: places, tickformat: "d" }) };
  }
  const monthly = places.length <= 24 && places.every((day) => /^\d{4}-\d\d(-01(T00:00:00.*)?)?$/.test(String(day)));
  if (!monthly) return { type: axis };
  const yearly = places.every((day) => String(day).slice(5, 7) === "01");
  const step = Math.ceil((places.length * 2) / room);
  const tickvals = places.sort().filter((_, at) => at % step === 0);
  return { type: axis, tickvals, tickformat: yearly ? "%Y" : "%b<br>%Y" };
}

/** @param {Chart} chart @param {ChartData} data @param {Look} look */
export function figure(chart, data, look) {
  const { type } = chart;
  const longest = data.labels.slice(0, 100).reduce((most, label) => Math.max(most, label.length), 0);
  const crowded = longest * CHARACTER_WIDTH * data.labels.length > look.width - 80;
  const roomy = data.labels.length <= 14 && data.labels.length * data.series.length <= 24;
  const sideways = type === "bar" && data.axis === "labels" && crowded && roomy;
  const alone = data.series.length === 1;
  const count = data.series.reduce((sum, { points }) => sum + points.length, 0);
  const dense = count > DENSE_POINTS;
  const cloud = dense && type === "scatter" ? dots(data, COLOURS, look.width - 80, look.height - 70) : null;
  const axis = { automargin: true, fixedrange: true, gridcolor: look.line, zerolinecolor: look.line };
  const title = (/** @type {string} */ text) => ({ text: plain(heading(text), 50), font: { size: 12 }, standoff: 10 });
  const length = sideways ? Math.floor(look.width / 3 / CHARACTER_WIDTH) : 16;
  const across = {
    ...axis,
    showgrid: type === "scatter",
    zeroline: false,
    ticklabelstandoff: 6,
    ...(type !== "histogram" && ticks(data, sideways ? 14 : Math.floor(look.width / 22), length)),
    ...((type === "histogram" || data.axis === "linear") && {
      title: title(type === "histogram" ? (chart.y[0] ?? chart.x) : chart.x),
    }),
    ...(cloud && { range: cloud.x }),
    ...(sideways && { autorange: "reversed" }),
  };
  const values = {
    ...axis,
    ticklabelstandoff: 6,
    exponentformat: "B",
    ...(cloud && { range: cloud.y }),
    ...(type === "scatter" && chart.y.length === 1 && { title: title(chart.y[0]) }),
    ...(type === "histogram" && { title: title("rows") }),
  };
  const beside = type === "pie" && look.width > 480;
  const layout = {
    width: look.width,
    height: look.height,
    images: cloud ? [cloud.image] : [],
    margin: { t: 12, r: 20, b: 16, l: 16 },
    font: { family: look.font, size: 12, color: look.muted },
    paper_bgcolor: look.surface,
    plot_bgcolor: look.surface,
    xaxis: sideways ? values : across,
    yaxis: sideways ? across : values,
    barmode: type === "histogram" ? "overlay" : "group",
    bargap: type === "histogram" ? 0.06 : data.labels.length < 4 ? 0.55 : 0.35,
    barcornerradius: 4,
    showlegend: type === "pie" || !alone,
    legend: {
      ...(beside ? { y: 0.5, x: 0.68 } : { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" }),
      ...(cloud && { itemclick: false, itemdoubleclick: false }),
    },
    hovermode: "closest",
    hoverlabel: { bgcolor: look.text, bordercolor: look.text, font: { color: look.surface, family: look.font } },
    dragmode: false,
  };
  const traces =
    type === "pie"
      ? [{ ...pie(data.series[0], look), ...(beside && { domain: { x: [0.1, 0.66] } }) }]
      : data.series.flatMap(
          (series, at) => /** @type {object} */ (trace(chart, series, COLOURS[at], { sideways, alone, dense })),
        );
  return { data: traces, layout };
}
