/** Labels for Plotly: as plain text, and shortened so that they can still be told apart. */

import { shorten } from "./format.js";

/** Plotly reads tags, links among them, in every label. @param {string} text @param {number} length */
export function plain(text, length) {
  const line = shorten(text.replace(/\s+/g, " "), length);
  return line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** @param {string[]} texts That start alike. Each keeps its start, and goes on where they differ. @param {number} length */
function fromDifference(texts, length) {
  const letters = texts.map((text) => Array.from(text));
  let shared = 0;
  while (letters.every((one) => shared < one.length && one[shared] === letters[0][shared])) shared++;
  const word = letters[0].slice(0, shared).lastIndexOf(" ") + 1;
  const from = shared - word < length / 3 ? word : shared - Math.floor(length / 6);
  const tails = letters.map((one) => one.slice(from).join(""));
  const longest = Math.max(...tails.map((tail) => tail.length));
  const kept = Math.min(from, Math.max(Math.ceil(length / 3), length - longest - 1));
  const head = letters[0].slice(0, kept).join("");
  return distinctly(tails, length - head.length - 1).map((tail) => `${head.trimEnd()}…${tail}`);
}

/** None is longer than `length`, and those that differ still do. @param {string[]} labels @param {number} length @returns {string[]} */
export function distinctly(labels, length) {
  const texts = labels.map((label) => label.replace(/\s+/g, " ").trim());
  const short = new Map();
  const start = (/** @type {string} */ text) => (length < 6 ? "" : text.slice(0, Math.ceil(length / 3)));
  for (const alike of Map.groupBy(new Set(texts), start).values()) {
    const cut = alike.map((text) => shorten(text, length));
    const numbered = () => alike.map((text, at) => `${shorten(text, Math.max(1, length - 2))}${at + 1}`);
    const told = new Set(cut).size === cut.length ? cut : length < 6 ? numbered() : fromDifference(alike, length);
    for (const [at, text] of alike.entries()) short.set(text, told[at]);
  }
  return texts.map((text) => short.get(text));
}

/** As Plotly's markup, on two lines where one of `width` characters is too few. @param {string[]} labels @param {number} width */
export function wrapped(labels, width) {
  return distinctly(labels, 2 * width - 2).map((label) => {
    if (label.length <= width) return plain(label, width);
    const letters = Array.from(label);
    const space = letters.lastIndexOf(" ", width);
    const at = space > 0 && letters.length - space <= width + 3 ? space : width;
    return [letters.slice(0, at), letters.slice(at)].map((line) => plain(line.join("").trim(), 2 * width)).join("<br>");
  });
}
