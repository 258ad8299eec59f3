/** Lines and areas, which stop wherever there is no row to draw. */

/** @import { Point } from "./chart_data.js" */

const MARKED_UP_TO = 40;

/** The stretches of neighbours that all have a value. @param {Point[]} points */
function runs(points) {
  /** @type {Point[][]} */
  const found = [];
  points.forEach((point, at) => {
    if (point.y === null) return;
    if (!at || point.afterGap || points[at - 1].y === null) found.push([]);
    found[found.length - 1].push(point);
  });
  return found;
}

/** Plotly lifts its pen at a null. @template T @param {Point[][]} stretches @param {(point: Point) => T} value */
const joined = (stretches, value) => stretches.flatMap((run, at) => [...(at ? [null] : []), ...run.map(value)]);

/**
 * @param {Point[]} points @param {string} colour @param {(point: Point) => string} hover
 * @param {Map<string | number, number> | null} floor For an area, the height that it stands on. This raises it.
 * @param {boolean} stacked
 */
export function lineTraces(points, colour, hover, floor, stacked) {
  const base = (/** @type {Point} */ { x }) => floor?.get(x) ?? 0;
  const originals = new Map(points.map((point) => [point.x, point]));
  const tops = points.map((point) => (stacked ? { ...point, y: base(point) + (point.y ?? 0) } : point));
  const stretches = runs(tops);
  const x = joined(stretches, (point) => point.x);
  const y = joined(stretches, (point) => point.y);
  const hovertext = joined(stretches, (point) => hover(originals.get(point.x) ?? point));
  const mode = points.length > MARKED_UP_TO ? "lines" : "lines+markers";
  /** @type {object[]} */
  const traces = [{ x, y, hovertext, mode, line: { color: colour, width: 2.25 } }];
  const extra = { showlegend: false, hoverinfo: "skip" };
  // A point with no neighbour makes no line, so it needs a mark.
  const lone = mode === "lines" ? stretches.filter((run) => run.length === 1).flat() : [];
  if (lone.length) {
    const marker = { color: colour, size: 4 };
    traces.push({ ...extra, x: lone.map(({ x }) => x), y: lone.map(({ y }) => y), mode: "markers", marker });
  }
  if (floor) {
    const outlines = stretches.map((run) => [...run, ...run.map((one) => ({ ...one, y: base(one) })).reverse()]);
    const outline = { x: joined(outlines, ({ x }) => x), y: joined(outlines, ({ y }) => y) };
    traces.push({ ...extra, ...outline, mode: "none", fill: "toself", fillcolor: `${colour}${stacked ? 40 : 20}` });
    for (const { x, y } of stacked ? tops : []) floor.set(x, y ?? 0);
  }
  return traces;
}
