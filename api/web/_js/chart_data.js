/** A result's rows as the series of a chart. Whatever is left out or added up gets a note. */

import { timeline } from "./chart_periods.js";
import { cellsOf, planFor, position } from "./chart_plan.js";
import { counted, formatter, heading, isDate, isNumber } from "./format.js";

/** @import { Timeline } from "./chart_periods.js" */
/** @import { Plan } from "./chart_plan.js" */
/** @import { Cell, Chart, Result } from "./types.js" */
/**
 * @typedef {{x: string | number, label: string, y: number | null, step?: number, afterGap?: boolean}} Point
 * @typedef {{name: string, points: Point[]}} Series
 * @typedef {"date" | "linear" | "periods" | "labels"} Axis
 * @typedef {object} ChartData
 * @property {Chart} chart What is drawn. It differs from what was asked for where that would mislead.
 * @property {string} title
 * @property {Axis} axis
 * @property {Map<number, string>} labels By their `x`, on an axis of labels or of periods.
 * @property {Series[]} series
 * @property {boolean} stacked
 * @property {boolean} apart No two series share an `x`.
 * @property {string[]} notes
 */

const BLANK = "(blank)";
const MAX_SERIES = 10;
const MAX_SLICES = 9;
const MAX_BARS = 60;
const DAY_OR_MONTH = /^\d{4}-(0[1-9]|1[0-2])(-\d\d([T ]\d\d:\d\d[^(]*)?)?$/;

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

/** @param {Chart} chart @param {string[]} labels The columns that name its marks. */
export function titleOf({ type, title, x, y, series }, labels = [x]) {
  if (type === "histogram") return y.length || !title ? `Distribution of ${(y.length ? y : [x]).join(", ")}` : title;
  return title ?? heading(`${y.join(", ")} by ${[...labels, ...(series ? [series] : [])].join(" and ")}`);
}

/** Each row's text for a column. @param {Result} result @param {string} name */
function labelsOf(result, name) {
  const cells = cellsOf(result, name);
  const format = formatter(result.columns[position(result, name)], cells);
  return cells.map((cell) => (cell === null ? BLANK : format(cell)));
}

/**
 * Each row's place along the axis, or null if it has none.
 * @param {Plan} plan @param {Result} result @param {Timeline | null} time
 * @returns {{axis: Axis, places: (string | number | null)[]}}
 */
function placed({ chart: { type, x }, rows }, result, time) {
  const column = result.columns[position(result, x)];
  const cells = cellsOf(result, x);
  const distinct = [...new Set(cells)];
  if (type === "histogram") return { axis: "linear", places: cells.map(() => 0) };
  if (rows === "one each") return { axis: "labels", places: cells.map((_, row) => row) };
  const discrete = type === "pie" || (type === "bar" && distinct.length <= MAX_BARS);
  const isIso = (/** @type {Cell} */ cell) => DAY_OR_MONTH.test(String(cell));
  if (type !== "pie" && (isDate(column) || (time && distinct.every((cell) => cell === null || isIso(cell))))) {
    return { axis: "date", places: cells.map((cell) => (isIso(cell) ? String(cell) : null)) };
  }
  const steps = distinct.flatMap((cell) => time?.steps.get(cell) ?? []);
  // Bars close ranks, unless that would hide a few missing periods or there are too many to name.
  const isTight = discrete && steps.length === distinct.length && Math.max(...steps) - Math.min(...steps) < MAX_BARS;
  if (time && type !== "pie" && (!discrete || isTight)) {
    return { axis: "periods", places: cells.map((cell) => time.steps.get(cell) ?? null) };
  }
  if (isNumber(column) && !discrete) return { axis: "linear", places: cells.map(number) };
  const rank = (/** @type {Cell} */ cell) => (time ? time.steps.get(cell) : number(cell)) ?? Number.MAX_VALUE;
  if (time || isNumber(column)) distinct.sort((a, b) => rank(a) - rank(b));
  const places = new Map(distinct.map((cell, place) => [cell, place]));
  return { axis: "labels", places: cells.map((cell) => places.get(cell) ?? null) };
}

/** The numbers of each series' rows. Series that are periods come in their order. @param {Chart} chart @param {Result} result @param {number[]} rows */
function splitRows({ series }, result, rows) {
  if (!series) return [/** @type {[string, number[]]} */ (["", rows])];
  const [cells, names] = [cellsOf(result, series), labelsOf(result, series)];
  const steps = timeline(result.columns[position(result, series)], cells)?.steps;
  const step = (/** @type {number[]} */ [row]) => steps?.get(cells[row]) ?? Number.MAX_VALUE;
  const groups = [...Map.groupBy(rows, (row) => cells[row]).values()].sort((a, b) => step(a) - step(b));
  return groups.map((group) => /** @type {[string, number[]]} */ ([names[group[0]], group]));
}

/** @param {Chart} asked @param {Result} result @returns {ChartData} */
export function chartData(asked, result) {
  const plan = planFor(asked, result);
  const { chart, notes, stacked } = plan;
  const cells = cellsOf(result, chart.x);
  const time = timeline(result.columns[position(result, chart.x)], cells);
  const { axis, places } = placed(plan, result, time);
  const parts = plan.labels.map((name) => labelsOf(result, name));
  const label = (/** @type {number} */ row) => parts.map((texts) => texts[row]).join(" · ");
  const rows = [...places.keys()].filter((row) => places[row] !== null);
  if (rows.length < cells.length) {
    notes.push(`Left out for having no ${chart.x}: ${counted(cells.length - rows.length, "row")}.`);
  }
  const named = axis === "labels" || axis === "periods" ? rows : [];
  const labels = new Map(
    named.map((row) => /** @type {const} */ ([Number(places[row]), label(row)])).sort(([a], [b]) => a - b),
  );
  const apart = plan.rows === "one each" && chart.y.length === 1;
  /** @type {ChartData} */
  const data = { chart, title: titleOf(chart, plan.labels), axis, labels, series: [], stacked, apart, notes };
  const measures = chart.y.length ? chart.y : [chart.x];
  for (const [group, members] of splitRows(chart, result, rows)) {
    for (const measure of measures) {
      const y = position(result, measure);
      const name = [group, (!chart.series || measures.length > 1) && heading(measure)].filter(Boolean).join(": ");
      const points = members.map((row) => ({
        x: places[row] ?? 0,
        label: label(row),
        y: number(result.rows[row][y]),
        step: time?.steps.get(cells[row]),
      }));
      data.series.push({ name, points: plan.rows === "added up" ? addedUp(points) : points });
    }
  }
  if (data.series.length > MAX_SERIES && apart) joinSeries(data);
  keepLargestSeries(data);
  if (chart.type === "pie") foldSmallSlices(data);
  if (chart.type === "bar" && axis === "labels") keepFirstBars(data);
  for (const { points } of chart.type === "pie" ? [] : data.series) {
    points.sort((a, b) => Number(a.x > b.x) - Number(a.x < b.x));
  }
  if (time && ["line", "area"].includes(chart.type)) markGaps(data, time);
  return data;
}

/** @param {Point[]} points */
const weight = (points) => points.reduce((sum, point) => sum + Math.abs(point.y ?? 0), 0);

/** With too many series to colour, a ranking names each in its label, and loses no row. @param {ChartData} data */
function joinSeries(data) {
  const points = data.series.flatMap(({ name, points }) =>
    points.map((one) => ({ ...one, label: `${one.label} · ${name}` })),
  );
  for (const { x, label } of points) data.labels.set(Number(x), label);
  data.series = [{ name: heading(data.chart.y[0]), points }];
}

/** @param {ChartData} data */
function keepLargestSeries(data) {
  if (data.series.length <= MAX_SERIES) return;
  data.notes.push(`Only the ${MAX_SERIES} largest of ${data.series.length.toLocaleString("en")} series are drawn.`);
  data.series = data.series.sort((a, b) => weight(b.points) - weight(a.points)).slice(0, MAX_SERIES);
}

/** @param {Point[]} points */
function addedUp(points) {
  return [...Map.groupBy(points, (point) => point.x).values()].map((group) => {
    const values = group.flatMap((point) => point.y ?? []);
    return { ...group[0], y: values.length ? values.reduce((sum, value) => sum + value) : null };
  });
}

/** @param {ChartData} data @param {Timeline} time */
function markGaps({ series, stacked, notes }, { unit, reach }) {
  if (stacked) {
    // A layer is flat where only the others have rows, and a gap is where none has.
    const all = new Map(series.flatMap(({ points }) => points.map((point) => [point.x, point])));
    const across = [...all.values()].sort((a, b) => (a.step ?? 0) - (b.step ?? 0));
    for (const one of series) {
      const own = new Map(one.points.map((point) => [point.x, point]));
      one.points = across.map((point) => own.get(point.x) ?? { ...point, y: null });
    }
  }
  for (const { points } of series) {
    points.forEach((point, at) => {
      point.afterGap = at > 0 && (point.step ?? 0) - (points[at - 1].step ?? 0) > reach;
    });
  }
  if (series.some(({ points }) => points.some((point) => point.afterGap))) {
    notes.push(`A line breaks at each ${unit === "half" ? "half-year" : unit} for which it has no row.`);
  }
}

/** @param {ChartData} data */
function foldSmallSlices({ series: [series] }) {
  const slices = series.points.sort((a, b) => (b.y ?? 0) - (a.y ?? 0));
  const small = slices.length > MAX_SLICES + 1 ? slices.splice(MAX_SLICES) : [];
  const others = { x: -1, label: `${small.length.toLocaleString("en")} others`, y: weight(small) };
  series.points = small.length ? [...slices, others] : slices;
}

/** @param {ChartData} data */
function keepFirstBars(data) {
  if (data.labels.size <= MAX_BARS) return;
  data.notes.push(`Only the first ${MAX_BARS} of ${counted(data.labels.size, "label")} are drawn.`);
  data.labels = new Map([...data.labels].slice(0, MAX_BARS));
  for (const series of data.series) series.points = series.points.filter((point) => Number(point.x) < MAX_BARS);
}
