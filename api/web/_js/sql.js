/** An editor for SQL: a transparent text box over a coloured copy of its text. */

import { api, sentence, sessionUrl } from "./api.js";
import { databaseNames } from "./databases.js";
import { fill, h } from "./dom.js";
import { announce, copyButton, notice, problem } from "./feedback.js";
import { filesOf, onFilesChanged } from "./file_versions.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";

/** @import { Result } from "./types.js" */
/** @typedef {{sql: string, source: string, files?: string}} Run */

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

/** It also says when the result below it is not what its text would give now. */
export class SqlEditor {
  /** What gave the result on show. An answer's own result has no `files`: it stands as it was. @type {Run | null} */
  #shown;
  /** Only the latest run counts. @type {Run | null} */
  #running = null;
  #failed = false;
  #box = h("textarea", { "aria-label": "SQL", rows: 1, spellcheck: "false", autocapitalize: "off" });
  #failure = h("div");
  #outdated = h("div", { class: "outdated", role: "status" });
  #runner = h("button", { type: "button", class: "outlined" }, icon("play"), h("span", {}, "Run"));
  #source = h("select", { "aria-label": "Source", title: "Where the query runs" });
  #session;
  #opening;
  #show;

  /**
   * @param {string} session @param {string} sql @param {(result: Result) => void} show
   * @param {boolean} [answered] Whether the result of `sql` is on show already.
   * @param {string} [source] Where it runs, until another is chosen.
   */
  constructor(session, sql, show, answered = false, source = "files") {
    this.#session = session;
    this.#box.value = sql;
    this.#opening = this.#box.value;
    this.#show = show;
    this.#shown = answered ? { sql: this.#opening, source } : null;
    this.#offerSources(source);
    this.#source.addEventListener("change", () => this.#tell());
    this.#box.addEventListener("focus", () => this.#offerSources(this.#source.value));
    const copy = h("pre", { "aria-hidden": "true" }, coloured(sql));
    this.#box.addEventListener("input", () => {
      fill(copy, coloured(this.#box.value));
      this.#tell();
    });
    this.#box.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#run();
    });
    this.#runner.addEventListener("click", () => this.#run());
    onFilesChanged(() => this.#tell());
    const modifier = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
    const hint = h(
      "span",
      { class: "hint" },
      h("span", { class: "wide" }, `Edit it, and run it with ${modifier}+Enter`),
    );
    this.element = h(
      "div",
      { class: "sql" },
      h("div", { class: "editor" }, copy, this.#box),
      h(
        "div",
        { class: "row" },
        hint,
        this.#source,
        copyButton("Copy SQL", () => this.#box.value),
        this.#runner,
      ),
      this.#failure,
      this.#outdated,
    );
  }

  get edited() {
    return this.#box.value !== this.#opening || this.#running !== null;
  }

  /** Whatever is running will not be shown. */
  abandon() {
    this.#running = null;
  }

  /** @param {string} chosen */
  #offerSources(chosen) {
    const names = [...new Set(["files", ...databaseNames(), chosen])];
    fill(this.#source, ...names.map((name) => h("option", { selected: name === chosen }, name)));
    this.#source.hidden = names.length === 1;
  }

  async #run() {
    const run = { sql: this.#box.value, source: this.#source.value, files: filesOf(this.#session) };
    if (JSON.stringify(this.#running) === JSON.stringify(run)) return;
    this.#running = run;
    fill(this.#failure);
    this.#tell();
    try {
      /** @type {Result} */
      const result = await api("POST", sessionUrl(this.#session, "sql"), { sql: run.sql, source: run.source });
      if (this.#running !== run) return;
      this.#shown = run;
      this.#failed = false;
      this.#show(result);
      announce(`The query gave ${result.truncated ? "more than " : ""}${counted(result.rows.length, "row")}.`);
    } catch (error) {
      if (this.#running !== run) return;
      this.#failed = true;
      fill(this.#failure, problem(sentence(error)));
    }
    this.#running = null;
    this.#tell();
  }

  /** Why the result on show is not current, if it is not. */
  #doubt() {
    if (!this.#shown) return "";
    const { sql, source, files } = this.#shown;
    if (this.#running) return "The result below is from before this run.";
    if (this.#failed) return "The last run failed, so the result below is from an earlier one.";
    if (sql.trim() !== this.#box.value.trim())
      return "The SQL has changed since the result below. Run it to see the new one.";
    if (source !== this.#source.value) return `The result below is from ${source}. Run it to see the new one.`;
    if (source === "files" && files !== undefined && files !== filesOf(this.#session))
      return "The files have changed since the result below. Run it again.";
    return "";
  }

  #tell() {
    const doubt = this.#doubt();
    this.#runner.ariaBusy = this.#running ? "true" : null;
    if (doubt !== this.#outdated.textContent) fill(this.#outdated, doubt !== "" && notice(doubt));
  }
}
