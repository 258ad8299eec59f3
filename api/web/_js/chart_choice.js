/** What the user has made of a chart with its controls, so that it can be saved as it is seen. */

/** @import { Chart, ChartType } from "./types.js" */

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
