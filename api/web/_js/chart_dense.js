/**
 * Marks by the thousand. Plotly gives each an element of its own, which freezes the page for seconds, and its
 * WebGL traces need `eval`, which our policy forbids.
 */

import { h } from "./dom.js";

/** @import { ChartData, Point } from "./chart_data.js" */

export const DENSE_POINTS = 1000;
const SHARPNESS = 2;
const RADIUS = 1.8;

/** Bars thinner than a pixel, as one line that rises from zero to each. @param {Point[]} points */
export function spikes(points) {
  return { x: points.flatMap(({ x }) => [x, x, x]), y: points.flatMap(({ y }) => [0, y ?? 0, 0]) };
}

/** Plotly shows a time as it is written, whatever its offset. @param {string | number} x */
function along(x) {
  return typeof x === "number" ? x : Date.parse(x.includes("T") ? x.replace(/([+-][\d:]{5,})?$/, "Z") : x);
}

/** @param {number[]} values */
function span(values) {
  const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  const high = values.reduce((a, b) => Math.max(a, b), low);
  const margin = (high - low) * 0.03 || Math.abs(low) * 0.001 || 1;
  return [low - margin, high + margin];
}

/**
 * Every dot of a scatter plot in one picture, with the axes' ranges that it is drawn for.
 * @param {ChartData} data @param {string[]} colours @param {number} width @param {number} height
 */
export function dots({ series, axis }, colours, width, height) {
  const clouds = series.map(({ points }) => points.flatMap(({ x, y }) => (y === null ? [] : [[along(x), y]])));
  const [left, right] = span(clouds.flat().map(([x]) => x));
  const [bottom, top] = span(clouds.flat().map(([, y]) => y));
  const canvas = h("canvas", { width: width * SHARPNESS, height: height * SHARPNESS });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(SHARPNESS, SHARPNESS);
  pen.globalAlpha = 0.6;
  clouds.forEach((cloud, at) => {
    pen.fillStyle = colours[at];
    for (const [x, y] of cloud) {
      pen.beginPath();
      pen.arc(((x - left) / (right - left)) * width, ((top - y) / (top - bottom)) * height, RADIUS, 0, 2 * Math.PI);
      pen.fill();
    }
  });
  const frame = { xref: "paper", yref: "paper", x: 0, y: 1, sizex: 1, sizey: 1, sizing: "stretch" };
  return {
    image: { source: canvas.toDataURL(), ...frame },
    x: [left, right].map((end) => (axis === "date" ? new Date(end).toISOString().slice(0, -1) : end)),
    y: [bottom, top],
  };
}
