/** What the user has made of a chart with its controls, so that it can be saved as it is seen, and outlives a reload. */

import { position } from "./chart_plan.js";

/** @import { Chart, ChartType, Result } from "./types.js" */

/** @param {Element} view Holds a `ChartView`. @param {Chart} chart What that began with. @returns {Chart} */
export function chosenChart(view, { type, x, y, series, title }) {
  const chosen = new Map([...view.querySelectorAll("select")].map(({ ariaLabel, value }) => [ariaLabel, value]));
  const value = chosen.get("Value");
  const before = { x, y, series: series || undefined };
  const now = y.length
    ? { x: chosen.get("Across") ?? x, y: value ? [value] : y, series: chosen.get("Split by") || undefined }
    : before;
  const same = JSON.stringify(now) === JSON.stringify(before);
  return { type: /** @type {ChartType} */ (chosen.get("Chart type") ?? type), ...now, title: same ? title : undefined };
}

const KEY = "tanong-charts";
const REMEMBERED = 200;

/**
 * The latest choices by result, the newest last. A column is kept as its position, so no word of the data stays behind.
 * @returns {Record<string, [ChartType, number, number[], number]>}
 */
function remembered() {
  try {
    return JSON.parse(localStorage.getItem(KEY) ?? "{}");
  } catch {
    return {};
  }
}

/** @param {Result} result @param {Chart | null} chart Null forgets it. */
export function rememberChart(result, chart) {
  const at = (/** @type {string | undefined} */ name) => position(result, name);
  const others = Object.entries(remembered()).filter(([id]) => id !== result.result_id);
  const own = chart ? [[result.result_id, [chart.type, at(chart.x), chart.y.map(at), at(chart.series)]]] : [];
  try {
    localStorage.setItem(KEY, JSON.stringify(Object.fromEntries([...others, ...own].slice(-REMEMBERED))));
  } catch {
    // Storage is blocked or full, so the choice lasts until a reload.
  }
}

/** @param {Result} result @param {Chart | null} given Its title holds while its columns do. @returns {Chart | null} */
export function rememberedChart(result, given) {
  const found = remembered()[result.result_id];
  if (!found) return null;
  const name = (/** @type {number} */ at) => result.columns[at]?.name;
  const [type, x, y, series] = [found[0], name(found[1]), found[2].map(name), name(found[3])];
  const same = JSON.stringify([x, y, series]) === JSON.stringify([given?.x, given?.y, given?.series]);
  return { type, x, y, series, title: same ? given?.title : undefined };
}
