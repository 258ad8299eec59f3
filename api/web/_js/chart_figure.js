/** A chart's series as a Plotly figure. */

import { DENSE_POINTS, dots, spikes } from "./chart_dense.js";
import { distinctly, plain, wrapped } from "./chart_labels.js";
import { lineTraces } from "./chart_lines.js";
import { pie, pieHeight } from "./chart_pie.js";
import { heading } from "./format.js";

/** @import { ChartData, Point, Series } from "./chart_data.js" */
/** @typedef {{text: string, muted: string, line: string, surface: string, font: string, width: number, height?: number}} Look */

// Each can be told from the others, and from both themes' backgrounds.
const COLOURS = "#14998c #f0923b #5b7fe8 #e0608c #8f6ad8 #d4b12f #4cb6e0 #79ad4a #b5734f #8b94a1".split(" ");
const CHARACTER_WIDTH = 7;
const HEIGHT = 280;
const VALUE = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
});

/** @param {Point} point @param {Series} series */
function hoverText({ label, y }, { name }) {
  return `${wrapped([label], 40)[0]}<br>${plain(name, 40)}: ${y === null ? "–" : VALUE.format(y)}`;
}

/**
 * @param {ChartData} data @param {Series} series @param {string} colour
 * @param {{name: string, sideways: boolean, alone: boolean, dense: boolean, floor: Map<string | number, number>}} how
 */
function trace({ chart: { type }, stacked, apart }, series, colour, { name, sideways, alone, dense, floor }) {
  const x = series.points.map((point) => point.x);
  const y = series.points.map((point) => point.y);
  if (type === "histogram") {
    const hovertemplate = "%{x}: %{y:,} rows<extra></extra>";
    return { type, name, x: y, nbinsx: 30, marker: { color: colour }, opacity: alone ? 1 : 0.65, hovertemplate };
  }
  const hover = (/** @type {Point} */ point) => hoverText(point, series);
  if (type === "line" || type === "area") {
    const shared = {
      type: "scatter",
      name,
      legendgroup: colour,
      hoverinfo: "text",
      marker: { color: colour, size: 6 },
    };
    const parts = lineTraces(series.points, colour, hover, type === "area" ? floor : null, stacked);
    return parts.map((part) => ({ ...shared, ...part }));
  }
  const hovertext = series.points.map(hover);
  const common = { name, x, y, hovertext, hoverinfo: "text", marker: { color: colour, size: 6 } };
  if (type === "bar" && dense) {
    const line = { color: colour, width: 1, simplify: false };
    const texts = hovertext.flatMap((text) => [text, text, text]);
    return { ...common, ...spikes(series.points), hovertext: texts, type: "scatter", mode: "lines", line };
  }
  if (type === "bar")
    return {
      ...common,
      type,
      ...(apart && !alone && { width: 0.65 }),
      ...(sideways && { x: y, y: x, orientation: "h" }),
    };
  if (type === "scatter" && dense) {
    // The dots are in a picture. One trace answers the pointer, and the other stands in the legend.
    const key = { type, name, mode: "markers", x: [null], y: [null], marker: common.marker };
    return [{ ...common, type, mode: "none", showlegend: false }, key];
  }
  const marker = { color: colour, size: x.length > 200 ? 6 : 8, opacity: 0.7 };
  return { ...common, type, mode: "markers", marker };
}

/** How a chart's labels fit a width, and the height that they then need. @param {ChartData} data @param {number} width */
export function spacing({ chart: { type }, axis, labels, series, apart }, width) {
  const longest = [...labels.values()].reduce((most, label) => Math.max(most, label.length), 0);
  const crowded = (longest + 1) * CHARACTER_WIDTH * labels.size > width - 80;
  const each = apart ? 1 : series.length;
  const sideways = type === "bar" && axis === "labels" && crowded && labels.size * each <= 200;
  const length = Math.floor((width * 0.42) / CHARACTER_WIDTH);
  const row = Math.max(longest > length ? 34 : 20, each * 6 + 10);
  // The legend starts where the plot does.
  const room = Math.floor((width - 100) / CHARACTER_WIDTH) - (sideways ? Math.min(longest, length) - 5 : 0);
  const names = distinctly(
    series.map(({ name }) => name),
    Math.min(room, 40),
  );
  const perRow = Math.max(1, Math.floor(room / (Math.max(...names.map((name) => name.length)) + 6)));
  const legend = series.length > 1 ? 20 * Math.ceil(series.length / perRow) : 0;
  const needed = type === "pie" ? pieHeight(series[0], width) : legend + (sideways ? labels.size * row + 60 : 250);
  return { sideways, crowded, length, names, height: Math.max(HEIGHT, needed) };
}

/** @param {ChartData} data @param {number} width @param {ReturnType<typeof spacing>} space */
function ticks({ axis, labels, series }, width, { sideways, crowded, length }) {
  const room = Math.floor(width / 22);
  if (axis === "labels" || axis === "periods") {
    const all = [...labels.keys()];
    const least = sideways ? 0 : (all[all.length - 1] - all[0]) / (axis === "periods" ? room * 0.7 : room);
    /** @type {number[]} */
    const tickvals = [];
    for (const at of all) if (!tickvals.length || at - tickvals[tickvals.length - 1] >= least) tickvals.push(at);
    const texts = tickvals.map((at) => labels.get(at) ?? "");
    const ticktext = sideways
      ? wrapped(texts, length)
      : distinctly(texts, crowded ? 18 : 200).map((text) => plain(text, 200));
    return { type: "linear", tickvals, ticktext, autotickangles: [0, -45, -90], ticklabeloverflow: "allow" };
  }
  const places = [...new Set(series.flatMap(({ points }) => points.map((point) => point.x)))];
  if (axis === "linear") {
    const few = places.length <= 12 && places.every(Number.isInteger);
    return { type: axis, ...(few && { tickvals: places, tickformat: "d" }) };
  }
  const monthly = places.length <= 24 && places.every((day) => /^\d{4}-\d\d(-01(T00:00:00.*)?)?$/.test(String(day)));
  if (!monthly) return { type: axis };
  const yearly = places.every((day) => String(day).slice(5, 7) === "01");
  const step = Math.ceil((places.length * 40) / (width - 80));
  const tickvals = places.sort().filter((_, at) => at % step === 0);
  return { type: axis, tickvals, tickformat: yearly ? "%Y" : "%b<br>%Y" };
}

/** With no `look.height`, it is as tall as its labels need. @param {ChartData} data @param {Look} look */
export function figure(data, look) {
  const { chart } = data;
  const { type } = chart;
  const space = spacing(data, look.width);
  const { sideways } = space;
  const height = Math.max(look.height ?? 0, space.height);
  const alone = data.series.length === 1;
  const count = data.series.reduce((sum, { points }) => sum + points.length, 0);
  const dense = count > DENSE_POINTS;
  const cloud = dense && type === "scatter" ? dots(data, COLOURS, look.width - 80, height - 70) : null;
  const axis = { automargin: true, fixedrange: true, gridcolor: look.line, zerolinecolor: look.line };
  const title = (/** @type {string} */ text) => ({ text: plain(heading(text), 50), font: { size: 12 }, standoff: 10 });
  const across = {
    ...axis,
    showgrid: type === "scatter",
    zeroline: false,
    ticklabelstandoff: 6,
    ...(type !== "histogram" && ticks(data, look.width, space)),
    ...((type === "histogram" || data.axis === "linear") && {
      title: title(type === "histogram" ? (chart.y[0] ?? chart.x) : chart.x),
    }),
    ...(cloud && { range: cloud.x }),
    ...(sideways && { range: [data.labels.size - 0.5, -0.5] }),
  };
  const values = {
    ...axis,
    ticklabelstandoff: 6,
    exponentformat: "B",
    ...(cloud && { range: cloud.y }),
    ...(type === "scatter" && chart.y.length === 1 && { title: title(chart.y[0]) }),
    ...(type === "histogram" && { title: title("rows") }),
  };
  const layout = {
    width: look.width,
    height,
    images: cloud ? [cloud.image] : [],
    margin: { t: 12, r: 20, b: 16, l: 16 },
    font: { family: look.font, size: 12, color: look.muted },
    paper_bgcolor: look.surface,
    plot_bgcolor: look.surface,
    xaxis: sideways ? values : across,
    yaxis: sideways ? across : values,
    barmode: type === "histogram" || data.apart ? "overlay" : "group",
    bargap: type === "histogram" ? 0.06 : data.labels.size > 0 && data.labels.size < 4 ? 0.55 : 0.35,
    barcornerradius: 4,
    showlegend: type === "pie" || !alone,
    legend: {
      orientation: "h",
      x: 0,
      y: 1.02,
      yanchor: "bottom",
      traceorder: "normal",
      tracegroupgap: 0,
      ...(data.stacked && { itemclick: false, itemdoubleclick: false }),
      ...(cloud && { itemclick: false, itemdoubleclick: false }),
    },
    hovermode: "closest",
    hoverlabel: { bgcolor: look.text, bordercolor: look.text, font: { color: look.surface, family: look.font } },
    dragmode: false,
  };
  if (type === "pie") {
    const [series] = data.series;
    const round = pie(series, { width: look.width, height }, CHARACTER_WIDTH);
    const hover = { hovertext: series.points.map((point) => hoverText(point, series)), hoverinfo: "text+percent" };
    const marker = { colors: COLOURS, line: { color: look.surface, width: 2 } };
    return { data: [{ ...round.trace, ...hover, marker }], layout: { ...layout, ...round.layout } };
  }
  const how = { sideways, alone, dense, floor: new Map() };
  const traces = data.series.flatMap(
    (series, at) =>
      /** @type {object} */ (trace(data, series, COLOURS[at], { ...how, name: plain(space.names[at], 200) })),
  );
  return { data: traces, layout };
}
