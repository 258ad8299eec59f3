/** A result's rows as the series of a chart. Whatever is left out or added up gets a note. */

import { counted, formatter, heading, isCode, isDate, isNumber } from "./format.js";

/** @import { Cell, Chart, ChartType, Result } from "./types.js" */
/**
 * @typedef {{x: string | number, label: string, y: number | null}} Point
 * @typedef {{name: string, points: Point[]}} Series
 * @typedef {{axis: "date" | "linear" | "labels", labels: string[], series: Series[], notes: string[]}} ChartData
 *   On an axis of labels, a point's `x` is a position in `labels`.
 */

const BLANK = "(blank)";
const MAX_SERIES = 10;
const MAX_SLICES = 9;
const MAX_BARS = 60;
const DAY_OR_MONTH = /^\d{4}-(0[1-9]|1[0-2])(-\d\d)?$/;
const PERIOD = /^\d{4}([- ]?[QW]\d\d?)?$/;

/** @param {Result} result @param {string | undefined} name */
const position = (result, name) => result.columns.findIndex((column) => column.name === name);

/** @param {Cell} cell */
const number = (cell) => (cell !== null && Number.isFinite(Number(cell)) ? Number(cell) : null);

/** @param {Chart} chart @param {Result} result */
export function fits(chart, result) {
  const named = [chart.x, ...chart.y, ...(chart.series ? [chart.series] : [])];
  const numeric = (/** @type {string} */ name) => isNumber(result.columns[position(result, name)]);
  return (
    result.rows.length > 0 &&
    named.every((name) => position(result, name) >= 0) &&
    (chart.y.length ? chart.y : [chart.x]).every(numeric)
  );
}

/** A first try, for a user who asks for a chart of a result that has none. @param {Result} result @returns {Chart | null} */
export function guessChart(result) {
  const columns = result.columns.filter((column, at) => position(result, column.name) === at);
  const y = columns.findLast((column) => isNumber(column) && !isCode(column));
  if (!y || result.rows.length < 2) return null;
  const x = columns.find(isDate) ?? columns.find((column) => column !== y);
  if (!x) return { type: "histogram", x: y.name, y: [] };
  return { type: isDate(x) ? "line" : isNumber(x) && !isCode(x) ? "scatter" : "bar", x: x.name, y: [y.name] };
}

/** @param {Chart} chart @param {Result} result @returns {ChartType[]} */
export function typesFor(chart, result) {
  if (!chart.y.length) return ["histogram"];
  const y = position(result, chart.y[0]);
  const shares = chart.y.length === 1 && !chart.series && result.rows.every((row) => Number(row[y]) >= 0);
  /** @type {ChartType[]} */
  const types = ["bar", "line", "area", "scatter", "pie", "histogram"];
  return types.filter((type) => type !== "pie" || shares || chart.type === "pie");
}

/** @param {Chart} chart */
export function titleOf({ type, title, x, y, series }) {
  if (type === "histogram") return y.length || !title ? `Distribution of ${(y.length ? y : [x]).join(", ")}` : title;
  return title ?? heading(`${y.join(", ")} by ${x}${series ? ` and ${series}` : ""}`);
}

/** The labels as the query gave them, except that numbers and periods rise. @param {Chart} chart @param {Result} result */
function inOrder(chart, result) {
  const [x, y] = [position(result, chart.x), position(result, chart.y[0])];
  const labels = [...new Set(result.rows.map((row) => row[x]))];
  const falling = result.rows.every((row, at) => !at || Number(row[y]) <= Number(result.rows[at - 1][y]));
  if (chart.type === "bar" && falling) return labels;
  if (isNumber(result.columns[x])) return labels.sort((a, b) => Number(a) - Number(b));
  const periods = labels.every((label) => label === null || PERIOD.test(String(label)));
  return periods ? labels.sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true })) : labels;
}

/** @param {Chart} chart @param {Result} result @returns {ChartData} */
export function chartData(chart, result) {
  const at = position(result, chart.x);
  const column = result.columns[at];
  const cells = result.rows.map((row) => row[at]);
  const format = formatter(column, cells);
  const discrete = chart.type === "pie" || (chart.type === "bar" && new Set(cells).size <= MAX_BARS);
  const dated = isDate(column) || cells.every((cell) => cell === null || DAY_OR_MONTH.test(String(cell)));
  const scale = dated ? "date" : isNumber(column) ? "linear" : "labels";
  const axis = chart.type === "pie" || (discrete && scale === "linear") ? "labels" : scale;
  /** @type {Map<Cell, number>} */
  const places = new Map(inOrder(chart, result).map((cell, place) => [cell, place]));
  const label = (/** @type {Cell} */ cell) => (cell === null ? BLANK : format(cell));
  /** @type {ChartData} */
  const data = { axis, labels: [...places.keys()].map(label), series: [], notes: [] };

  /** @param {Cell} cell */
  const place = (cell) => {
    if (chart.type === "histogram") return 0;
    if (axis === "labels") return places.get(cell) ?? null;
    return axis === "linear" ? number(cell) : /^\d{4}-[^(]*$/.test(String(cell)) ? String(cell) : null;
  };
  const placed = result.rows.filter((row) => place(row[at]) !== null);
  if (placed.length < cells.length) {
    data.notes.push(`Left out for having no ${chart.x}: ${counted(cells.length - placed.length, "row")}.`);
  }
  const split = position(result, chart.series);
  const measures = chart.y.length ? chart.y : [chart.x];
  for (const [group, rows] of Map.groupBy(placed, (row) => (split < 0 ? "" : String(row[split] ?? BLANK)))) {
    for (const measure of measures) {
      const y = position(result, measure);
      const name = [group, (split < 0 || measures.length > 1) && heading(measure)].filter(Boolean).join(": ");
      const points = rows.map((row) => ({ x: place(row[at]) ?? 0, label: label(row[at]), y: number(row[y]) }));
      data.series.push({ name, points });
    }
  }
  keepLargestSeries(data);
  if (["bar", "area", "pie"].includes(chart.type)) addUpRepeats(data, chart.x);
  if (chart.type === "pie") foldSmallSlices(data);
  if (chart.type === "bar" && axis === "labels") keepFirstBars(data);
  for (const { points } of chart.type === "pie" ? [] : data.series) {
    points.sort((a, b) => Number(a.x > b.x) - Number(a.x < b.x));
  }
  return data;
}

/** @param {Point[]} points */
const weight = (points) => points.reduce((sum, point) => sum + Math.abs(point.y ?? 0), 0);

/** @param {ChartData} data */
function keepLargestSeries(data) {
  if (data.series.length <= MAX_SERIES) return;
  data.notes.push(`Only the ${MAX_SERIES} largest of ${data.series.length.toLocaleString("en")} series are drawn.`);
  data.series = data.series.sort((a, b) => weight(b.points) - weight(a.points)).slice(0, MAX_SERIES);
}

/** @param {ChartData} data @param {string} name */
function addUpRepeats(data, name) {
  let repeats = false;
  for (const series of data.series) {
    const groups = [...Map.groupBy(series.points, (point) => point.x).values()];
    repeats ||= groups.length < series.points.length;
    series.points = groups.map((group) => {
      const values = group.flatMap((point) => point.y ?? []);
      return { ...group[0], y: values.length ? values.reduce((sum, value) => sum + value) : null };
    });
  }
  if (repeats) data.notes.push(`Rows with the same ${name} are added up.`);
}

/** @param {ChartData} data */
function foldSmallSlices({ series: [series], notes }) {
  const slices = series.points.filter((point) => (point.y ?? 0) >= 0).sort((a, b) => (b.y ?? 0) - (a.y ?? 0));
  if (slices.length < series.points.length) notes.push("Negative values are left out, as a pie cannot show them.");
  const small = slices.length > MAX_SLICES + 1 ? slices.splice(MAX_SLICES) : [];
  const others = { x: -1, label: `${small.length.toLocaleString("en")} others`, y: weight(small) };
  series.points = small.length ? [...slices, others] : slices;
}

/** @param {ChartData} data */
function keepFirstBars(data) {
  if (data.labels.length <= MAX_BARS) return;
  data.notes.push(`Only the first ${MAX_BARS} of ${counted(data.labels.length, "label")} are drawn.`);
  data.labels.length = MAX_BARS;
  for (const series of data.series) series.points = series.points.filter((point) => Number(point.x) < MAX_BARS);
}
