/** Which charts a result can truthfully have, and what to draw when another is asked for. */

import { isBlank, timeline } from "./chart_periods.js";
import { heading, isCode, isDate, isNumber } from "./format.js";

/** @import { Cell, Chart, ChartType, Result, Shape } from "./types.js" */
/**
 * @typedef {{chart: Chart, rows: "as they are" | "added up" | "one each", labels: string[], stacked: boolean, notes: string[]}} Plan
 *   With `one each`, every row has a bar or a slice of its own, which the columns in `labels` name.
 */

/** @type {Record<string, string>} */
const NOT_A_TOTAL = {
  average: "is an average, and does not add up",
  statistic: "is a median or a like statistic, and does not add up",
  extreme: "is a minimum or a maximum, and does not add up",
  distinct: "is a count of different values, and does not add up",
  ratio: "is a rate, a price or a share, and does not add up",
  running: "is a running or overall figure, and does not add up",
  subtotals: "includes subtotals, and does not add up",
};

/** @param {Result} result @param {string | undefined} name */
export const position = (result, name) => result.columns.findIndex((column) => column.name === name);

/** A column's cells, with every kind of blank as null. @param {Result} result @param {string | undefined} name */
export function cellsOf(result, name) {
  const at = position(result, name);
  return result.rows.map((row) => (at < 0 || isBlank(row[at]) ? null : row[at]));
}

/** @param {Result} result @param {(string | undefined)[]} names How many different rows these columns make. */
function variety(result, names) {
  const columns = names.map((name) => cellsOf(result, name));
  return new Set(result.rows.map((_, row) => JSON.stringify(columns.map((cells) => cells[row])))).size;
}

/** @param {Cell[]} cells */
function isSorted(cells) {
  const values = cells.filter((cell) => cell !== null).map(Number);
  return [1, -1].some((sign) => values.every((value, at) => !at || sign * (value - values[at - 1]) >= 0));
}

/** Without the server's reading of the query, only what its text leaves no doubt of. @param {Result} result @returns {Shape} */
function shapeOf(result) {
  if (result.shape) return result.shape;
  const { sql } = result;
  const figures = result.columns.filter((column) => isNumber(column) && !isCode(column)).map(({ name }) => name);
  const other = /\b(avg|mean|median|mode|m(in|ax)\w*|\w*(quantile|percentile|stddev|var_)\w*|arg_?m\w+) *\(/i;
  const mixed = /\b(distinct|over|rollup|cube|grouping|union|join|with)\b|\//i;
  const adds = /\b(sum|count) *\(/i.test(sql) && !other.test(sql) && !mixed.test(sql);
  const keys = result.columns.filter(({ name }) => !figures.includes(name));
  const inTime = keys.some((key) => {
    const cells = cellsOf(result, key.name);
    const steps = timeline(key, cells)?.steps;
    return steps && isSorted(cells.map((cell) => steps.get(cell) ?? null));
  });
  const by = /\border by\b/i.test(sql) && !inTime ? figures.find((name) => isSorted(cellsOf(result, name))) : undefined;
  return {
    measures: adds ? Object.fromEntries(figures.map((name) => [name, "total"])) : {},
    ranking: by ? (/\b(limit|fetch|qualify)\b/i.test(sql) ? "top" : "all") : null,
    ranked_by: by ?? null,
  };
}

/** @param {Shape} shape @param {string} name */
const kindOf = ({ measures }, name) => (Object.hasOwn(measures, name) ? measures[name] : undefined);

/** @param {Shape} shape @param {string[]} names Why they cannot be added up, or else "". */
function whyNotAdded(shape, names) {
  const name = names.find((one) => kindOf(shape, one) !== "total");
  return name ? `${heading(name)} ${NOT_A_TOTAL[kindOf(shape, name) ?? ""] ?? "may not add up"}` : "";
}

/** The columns that could tell rows apart, other than the chart's own. @param {Chart} chart @param {Result} result */
function otherKeys({ x, y, series }, result) {
  const free = result.columns.filter(({ name }) => ![x, series, ...y].includes(name));
  const isKey = (/** @type {typeof free[0]} */ column) =>
    !isNumber(column) || isCode(column) || timeline(column, cellsOf(result, column.name));
  return free.filter(isKey).map(({ name }) => name);
}

/** Why a type would mislead, or else "". @param {Chart} chart @param {Result} result @param {Shape} shape */
function objection({ type, x, y, series }, result, shape) {
  if (["line", "area"].includes(type) && shape.ranking === "top" && shape.ranked_by !== x) {
    return "These rows are a ranking and not a trend, so each has a bar.";
  }
  if (type !== "pie") return "";
  const values = cellsOf(result, y[0]).map(Number);
  if (y.length > 1 || series) return "A pie shows one column with no split, so these are bars.";
  if (values.some((value) => value < 0)) return "A pie cannot show negative values, so these are bars.";
  const kind = kindOf(shape, y[0]);
  const sum = values.reduce((a, b) => a + b, 0);
  const areShares = kind === "ratio" && [1, 100].some((whole) => Math.abs(sum / whole - 1) < 0.011);
  const averaged = !result.shape && /\b(avg|mean|median) *\(/i.test(result.sql);
  const areParts = kind === "total" || areShares || (!kind && !averaged);
  return areParts ? "" : `${whyNotAdded(shape, y)}, so it has bars in place of a pie.`;
}

/** @param {Chart} chart @param {Result} result @returns {ChartType[]} */
export function typesFor(chart, result) {
  if (!chart.y.length) return ["histogram"];
  const shape = shapeOf(result);
  /** @type {ChartType[]} */
  const types = ["bar", "line", "area", "scatter", "pie", "histogram"];
  return types.filter((type) => !objection({ ...chart, type }, result, shape));
}

/** @param {Plan} plan @param {Result} result @returns {Plan} */
function oneEach(plan, result) {
  const { chart } = plan;
  const labels = [chart.x];
  const keys = otherKeys(chart, result);
  while (labels.length < 3 && variety(result, [...labels, chart.series]) < result.rows.length) {
    const gains = keys.map((key) => variety(result, [...labels, chart.series, key]));
    const most = Math.max(...gains);
    if (most <= variety(result, [...labels, chart.series])) break;
    labels.push(keys[gains.indexOf(most)]);
  }
  return { ...plan, rows: "one each", labels };
}

/** @param {Chart} asked @param {Result} result @returns {Plan} */
export function planFor(asked, result) {
  const shape = shapeOf(result);
  const refusal = objection(asked, result, shape);
  /** @type {Chart} */
  const chart = refusal ? { ...asked, type: "bar" } : asked;
  const { type, x, y, series } = chart;
  const why = whyNotAdded(shape, y);
  const notes = refusal ? [refusal] : [];
  /** @type {Plan} */
  const plan = { chart, rows: "as they are", labels: [x], stacked: false, notes };
  if (type === "scatter" || type === "histogram") return plan;

  const isRepeated = variety(result, [x, series]) < result.rows.length;
  const marks = type === "bar" || type === "pie";
  const isRanked = shape.ranking && shape.ranked_by !== x && (shape.ranking === "top" || !series || isRepeated);
  if (marks && isRanked) {
    if (type === "pie" && shape.ranking === "top") notes.push("The shares are of these rows alone.");
    return oneEach(plan, result);
  }
  if (type === "area" && series && y.length === 1) {
    plan.stacked = !why && cellsOf(result, y[0]).every((cell) => Number(cell) >= 0);
    if (why) notes.push(`${why}, so the areas are not stacked.`);
  }
  if (!isRepeated) return plan;
  if (!why) {
    notes.push(`Rows with the same ${x}${series ? ` and ${series}` : ""} are added up.`);
    return { ...plan, rows: "added up" };
  }
  const splits = series || type === "pie" ? [] : otherKeys(chart, result);
  const split = splits.find(
    (key) => variety(result, [x, key]) === result.rows.length && variety(result, [key]) < result.rows.length,
  );
  if (split) {
    notes.push(`${why}, so the split by ${split} is kept.`);
    return { ...plan, chart: { ...chart, series: split } };
  }
  notes.push(`${why}, so rows with the same ${x} are drawn apart.`);
  const few = marks && result.rows.length <= 60;
  return few || type === "pie" ? oneEach(plan, result) : { ...plan, chart: { ...chart, type: "scatter" } };
}

/** A first try, for a user who asks for a chart of a result that has none. @param {Result} result @returns {Chart | null} */
export function guessChart(result) {
  const columns = result.columns.filter((column, at) => position(result, column.name) === at);
  const inTime = columns.filter((column) => isDate(column) || timeline(column, cellsOf(result, column.name)));
  const figures = columns.filter((column) => isNumber(column) && !isCode(column));
  const shape = shapeOf(result);
  const { ranking, ranked_by } = shape;
  const y =
    figures.find(({ name }) => name === ranked_by) ??
    figures.findLast((one) => !inTime.includes(one)) ??
    figures.at(-1);
  if (!y || result.rows.length < 2) return null;
  const others = columns.filter((column) => column !== y);
  const key =
    others.find((column) => !figures.includes(column) || inTime.includes(column)) ??
    others.find(({ name }) => result.rows.length <= 60 && !kindOf(shape, name));
  if (ranking && key) return { type: "bar", x: key.name, y: [y.name] };
  const x = others.find(isDate) ?? others.find((column) => inTime.includes(column)) ?? others[0];
  if (!x) return { type: "histogram", x: y.name, y: [] };
  return { type: inTime.includes(x) ? "line" : figures.includes(x) ? "scatter" : "bar", x: x.name, y: [y.name] };
}
