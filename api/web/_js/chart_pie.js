/** A pie, with its legend beside it or, on a narrow screen, under it. The pie keeps its size either way. */

import { distinctly, plain } from "./chart_labels.js";

/** @import { Series } from "./chart_data.js" */

const DIAMETER = 220;
const LEGEND_ROW = 20;
const SHARE = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

/** @param {number} width */
const isNarrow = (width) => width < 560;

/** @param {Series} series @param {number} width */
export const pieHeight = ({ points }, width) => (isNarrow(width) ? DIAMETER + 50 + LEGEND_ROW * points.length : 0);

/** @param {Series} series @param {{width: number, height: number}} size @param {number} characterWidth */
export function pie({ points }, { width, height }, characterWidth) {
  const narrow = isNarrow(width);
  const room = ((narrow ? width : width / 2) - 110) / characterWidth;
  const total = points.reduce((sum, { y }) => sum + (y ?? 0), 0) || 1;
  const names = distinctly(
    points.map(({ label }) => label),
    Math.floor(room),
  );
  // Plotly would merge two slices of one label.
  const labels = points.map(
    ({ y }, at) => `${SHARE.format((y ?? 0) / total)}  ${plain(names[at], 200)}${"\u200b".repeat(at)}`,
  );
  const under = 1 - DIAMETER / (height - 28);
  return {
    trace: {
      type: "pie",
      labels,
      values: points.map(({ y }) => y),
      hole: 0.55,
      sort: false,
      direction: "clockwise",
      textposition: "inside",
      texttemplate: "%{percent:.0%}",
      insidetextorientation: "horizontal",
      textfont: { color: "#fff" },
      domain: narrow ? { y: [under, 1] } : { x: [0, 0.48] },
    },
    layout: {
      uniformtext: { mode: "hide", minsize: 11 },
      legend: narrow ? { x: 0, y: under - 0.02, yanchor: "top" } : { x: 0.5, y: 0.5 },
    },
  };
}
