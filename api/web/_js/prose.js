/** Finishing an answer's text: folding a table that repeats a result, and marking its figures. */

import { button, h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Figure, Result } from "./types.js" */

/** How many letters and digits on each side tell one place of a figure from another. */
const CONTEXT = 40;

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
    while (walker.nextNode()) {
      if (!walker.currentNode.parentElement?.closest("summary")) nodes.push(/** @type {Text} */ (walker.currentNode));
    }
  }
  return nodes;
}

/** Markdown and its rendering share their letters and digits, apart from list numbers and links' addresses. @param {string} text */
const essence = (text) => [...text.replace(/^\s*\d+[.)]\s|\]\([^)]*\)/gm, "").replace(/[^\p{L}\p{N}]/gu, "")];

/** The letters and digits around a place, each side from the nearest. @param {string} before @param {string} after */
const around = (before, after) => [essence(before).reverse().slice(0, CONTEXT), essence(after).slice(0, CONTEXT)];

/** @param {string[]} one @param {string[]} other */
function shared(one, other) {
  const differs = one.findIndex((letter, at) => letter !== other[at]);
  return differs < 0 ? one.length : differs;
}

/**
 * Where a figure of the Markdown stands in the rendered text: at the match whose surroundings are most like its own.
 * @param {string} text @param {number} from @param {Figure} figure @param {string[]} source Its code points.
 */
function find(text, from, { text: written, start, end }, source) {
  const reach = 8 * CONTEXT;
  // A check that an older version stored has no positions.
  const own =
    start === undefined || end === undefined
      ? [[], []]
      : around(source.slice(Math.max(0, start - reach), start).join(""), source.slice(end, end + reach).join(""));
  let best = { at: -1, score: -Infinity };
  for (let at = text.indexOf(written, from); at >= 0 && written; at = text.indexOf(written, at + 1)) {
    const [before, after] = [text.slice(Math.max(0, at - reach), at), text.slice(at + written.length).slice(0, reach)];
    const [left, right] = around(before, after);
    const inside = /\d[.,:/-]?$/.test(before.slice(-2)) || /^[.,:/-]?\d/.test(after);
    const score = shared(own[0], left) + shared(own[1], right) - Number(inside) / 2;
    if (score > best.score) best = { at, score };
    if (score === own[0].length + own[1].length) break;
  }
  return best.at;
}

/** What the check found, and no more. @param {Figure} figure */
function meaning({ status, note, row }) {
  if (status === "unverified") return note ? `The results say otherwise: ${note}.` : "Not found in the results.";
  const found = row ? `In the result’s row for ${row}` : "In a query’s result";
  return `${status === "found" ? found : "Follows from a query’s result"}. Click to see the query.`;
}

/** @param {Figure} figure @param {(resultId: string) => unknown} reveal */
function marker(figure, reveal) {
  const { status, reason, result_id } = figure;
  const title = meaning(figure);
  if (status === "unverified") return h("mark", { class: `figure unverified ${reason ?? ""}`.trim(), title });
  if (!result_id) return h("span");
  return Object.assign(
    button("", () => reveal(result_id), { class: `figure ${status}` }),
    { title },
  );
}

/** @param {Figure[]} figures */
function verdict(figures) {
  const doubted = figures.filter(({ status }) => status === "unverified");
  const contradicted = doubted.filter(({ note }) => note).map(({ text, note }) => `${text} (${note})`);
  const missing = doubted.filter(({ note }) => !note).map(({ text }) => text);
  /** @param {string} kind @param {string} heading @param {string[]} texts */
  const line = (kind, heading, texts) =>
    texts.length > 0 &&
    h("p", { class: `verdict ${kind}` }, icon("alert"), h("span", {}, `${heading}: ${[...new Set(texts)].join("; ")}`));
  if (doubted.length) {
    return h(
      "div",
      { class: "doubt" },
      line("contradicted", "Contradicted by the results", contradicted),
      line("not_found", "Not found in the results, so check before you rely on it", missing),
    );
  }
  const title = "This does not show that the query was the right one, or that the rest of the text is true.";
  const matched = figures.length > 1 ? `${figures.length} figures match` : "1 figure matches";
  return figures.length ? h("p", { class: "verdict", title }, icon("check"), `${matched} the results`) : null;
}

/**
 * Marks each figure where it stands, and gives a line on what the check found.
 * @param {HTMLElement[]} blocks @param {string} markdown Their text, which the figures' positions count in.
 * @param {Figure[]} figures In the order of the text.
 * @param {(resultId: string) => unknown} reveal
 */
export function markFigures(blocks, markdown, figures, reveal) {
  const nodes = textNodes(blocks);
  const text = nodes.map((node) => node.data).join("");
  const starts = [0];
  for (const node of nodes) starts.push(starts[starts.length - 1] + node.length);
  const written = figures.map((figure) => ({ ...figure, text: figure.text.replace(/[\\*`]/g, "") }));
  const source = [...markdown];
  let cursor = 0;
  const spans = written.flatMap((figure) => {
    const start = find(text, cursor, figure, source);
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
  return verdict(written);
}
