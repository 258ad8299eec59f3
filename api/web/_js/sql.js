/** An editor for SQL: a transparent text box over a coloured copy of its text. */

import { api, sentence, sessionUrl } from "./api.js";
import { button, fill, h } from "./dom.js";
import { announce, copyButton, problem } from "./feedback.js";
import { counted } from "./format.js";

/** @import { Result } from "./types.js" */

const KEYWORDS =
  "select from where group by order having limit offset as on using join left right full inner outer cross " +
  "with union all except intersect distinct and or not in is null like ilike between case when then else end " +
  "asc desc over partition filter qualify pivot unpivot interval true false describe summarize";
const TOKEN = new RegExp(
  String.raw`(?<comment>--.*)|(?<string>'[^']*')|"[^"]*"|(?<figure>\b\d[\d.]*\b)|` +
    String.raw`\b(?<keyword>${KEYWORDS.replaceAll(" ", "|")})\b`,
  "gi",
);

/** @param {string} sql */
function coloured(sql) {
  const pieces = document.createDocumentFragment();
  let done = 0;
  for (const match of sql.matchAll(TOKEN)) {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text)?.[0];
    pieces.append(sql.slice(done, match.index), h("span", { class: kind }, match[0]));
    done = match.index + match[0].length;
  }
  pieces.append(sql.slice(done), "\n");
  return pieces;
}

/**
 * @param {string} session
 * @param {string} sql
 * @param {(result: Result) => void} show
 */
export function sqlEditor(session, sql, show) {
  const box = h("textarea", { "aria-label": "SQL", rows: 1, spellcheck: "false", autocapitalize: "off" });
  const copy = h("pre", { "aria-hidden": "true" }, coloured(sql));
  const failure = h("div");
  const run = async () => {
    fill(failure);
    try {
      /** @type {Result} */
      const result = await api("POST", sessionUrl(session, "sql"), { sql: box.value });
      show(result);
      announce(`The query gave ${result.truncated ? "more than " : ""}${counted(result.rows.length, "row")}.`);
    } catch (error) {
      fill(failure, problem(sentence(error)));
    }
  };
  const runner = button("Run", run, { icon: "play", class: "outlined" });
  box.value = sql;
  box.addEventListener("input", () => fill(copy, coloured(box.value)));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) runner.click();
  });
  const modifier = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
  return h(
    "div",
    { class: "sql" },
    h("div", { class: "editor" }, copy, box),
    h(
      "div",
      { class: "row" },
      h("span", { class: "hint" }, h("span", { class: "wide" }, `Edit it, and run it with ${modifier}+Enter`)),
      copyButton("Copy SQL", () => box.value),
      runner,
    ),
    failure,
  );
}
