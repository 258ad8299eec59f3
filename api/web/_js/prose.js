/** Finishing an answer's text: folding a table that repeats a result, and marking its figures. */

import { button, h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Figure, Result } from "./types.js" */

const MEANINGS = {
  found: "Found in a query’s result. Click to see the query.",
  derived: "Worked out from a query’s result. Click to see the query.",
  unverified: "Not found in any query’s result.",
};

/** @param {HTMLTableElement} table @param {Result} result */
function repeats(table, { columns, rows }) {
  const written = [...(table.tBodies[0]?.rows ?? [])];
  return (
    written.length > 0 &&
    written.every(({ cells }, at) => {
      const text = cells[cells.length - 1].textContent;
      const value = rows[at]?.at(-1);
      const figure = Number(text.replace(/[^\d.-]/g, "") || Number.NaN);
      const same = value === null || text === String(value) || Math.abs(figure - Number(value)) < 0.01;
      return cells.length === columns.length && same;
    })
  );
}

/**
 * Some answers write their result out again, for clients that have no tables.
 * @param {HTMLElement} prose @param {Result | undefined} result
 */
export function foldRepeats(prose, result) {
  for (const table of prose.querySelectorAll("table")) {
    const frame = h("div", { class: "written-table", tabindex: 0, role: "group", "aria-label": "Table" });
    const summary = h("summary", {}, "The same rows, as text");
    table.replaceWith(result && repeats(table, result) ? h("details", { class: "repeat" }, summary, frame) : frame);
    frame.append(table);
  }
}

/** @param {HTMLElement[]} blocks */
function textNodes(blocks) {
  /** @type {Text[]} */
  const nodes = [];
  for (const block of blocks) {
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  }
  return nodes;
}

/** Where a figure stands whole, not inside a longer number, a date or a time. @param {string} text @param {string} figure @param {number} from */
function find(text, figure, from) {
  for (let at = text.indexOf(figure, from); at >= 0 && figure; at = text.indexOf(figure, at + 1)) {
    const [before, after] = [text.slice(Math.max(0, at - 12), at), text.slice(at + figure.length).slice(0, 12)];
    const joined = /^\d/.test(figure) && /(\d[.,:/]?|\d{4}-(\d\d-)?|\p{L}{2})$/u.test(before);
    if (!joined && !(/\d$/.test(figure) && /^([.,:/]?\d|-\d\d-\d)/.test(after))) return at;
  }
  return -1;
}

/** @param {Figure} figure @param {(resultId: string) => unknown} reveal */
function marker({ status, result_id }, reveal) {
  if (status === "unverified") return h("mark", { class: "figure unverified", title: MEANINGS.unverified });
  if (!result_id) return h("span");
  const element = button("", () => reveal(result_id), { class: `figure ${status}` });
  element.title = MEANINGS[status];
  return element;
}

/**
 * Marks each figure where it stands, and gives a warning that names the unverified ones, if there are any.
 * @param {HTMLElement[]} blocks @param {Figure[]} figures In the order of the text.
 * @param {(resultId: string) => unknown} reveal
 */
export function markFigures(blocks, figures, reveal) {
  const nodes = textNodes(blocks);
  const text = nodes.map((node) => node.data).join("");
  const starts = [0];
  for (const node of nodes) starts.push(starts[starts.length - 1] + node.length);
  const written = figures.map((figure) => ({ ...figure, text: figure.text.replace(/[\\*`]/g, "") }));
  let cursor = 0;
  const spans = written.flatMap((figure) => {
    const start = find(text, figure.text, cursor);
    if (start < 0) return [];
    cursor = start + figure.text.length;
    return [{ figure, start, end: cursor }];
  });
  // From the last to the first, so that a split leaves the earlier positions as they are.
  for (const { figure, start, end } of spans.reverse()) {
    nodes.forEach((node, at) => {
      if (starts[at] >= end || starts[at + 1] <= start) return;
      const range = new Range();
      range.setStart(node, Math.max(0, start - starts[at]));
      range.setEnd(node, Math.min(node.length, end - starts[at]));
      if (figure.status === "unverified") node.parentElement?.closest("details")?.setAttribute("open", "");
      if (figure.status === "unverified" || !node.parentElement?.closest("a")) {
        range.surroundContents(marker(figure, reveal));
      }
    });
  }
  const doubted = [...new Set(written.filter(({ status }) => status === "unverified").map((one) => one.text))];
  if (doubted.length) {
    const warning = `Not found in the results, so check before relying on ${doubted.length > 1 ? "them" : "it"}:`;
    return h("p", { class: "verdict doubt" }, icon("alert"), h("span", {}, `${warning} ${doubted.join("; ")}`));
  }
  const all = figures.length > 1 ? `All ${figures.length} figures trace` : "The figure traces";
  return figures.length ? h("p", { class: "verdict" }, icon("check"), `${all} back to the results`) : null;
}
