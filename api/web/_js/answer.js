/** One answer, built from the stream's chunks or from a stored message. */

import { button, fill, h } from "./dom.js";
import { copyButton, notice } from "./feedback.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";
import { foldRepeats, markFigures } from "./prose.js";
import { ResultCard } from "./result.js";
import { failure } from "./retry.js";

/** @import { Saver } from "./saving.js" */
/** @import { Asking, Figure, Message, Option, Outcome, Part, Result } from "./types.js" */
/**
 * @typedef {object} Actions
 * @property {string} session
 * @property {(asking: Asking) => void} ask
 * @property {() => void} again
 * @property {() => void} askModel
 * @property {Saver} saver
 * @property {() => string} title Its question, unless that only picked an option.
 * @property {(activity: string) => void} doing
 * @property {(resultId: string) => unknown} reveal
 */

/** @type {Map<string, [running: string, done: string]>} */
const STEPS = new Map([
  ["execute_analytical_query", ["Running a query", "Result"]],
  ["query_model", ["Running a query", "Result"]],
  ["run_statistical_test", ["Running a statistical test", "Statistical test"]],
  ["describe_table", ["Looking at a table", "Looked at"]],
  ["find_values", ["Looking for matching values", "Looked for"]],
  ["ask_which", ["Looking for matching values", "Looked for"]],
  ["recall_analyses", ["Going through earlier analyses", "Went through earlier analyses"]],
]);

/** A wait in an older stored answer has no `wait_seconds`. */
const WAIT = /so I am waiting \d+ s to retry\.$/;

/** @param {string} text */
export const working = (text) => h("p", { class: "step working" }, h("span", { class: "spinner" }), `${text}…`);

/** @param {string} text @param {() => void} ask */
export const suggestion = (text, ask) => button(text, ask, { icon: "follow", class: "suggestion" });

export class Answer {
  /** @type {Map<string, {element: HTMLElement, source: string}>} */
  #texts = new Map();
  /** @type {Map<string, {element: HTMLElement, done: string, input: Record<string, unknown>}>} */
  #calls = new Map();
  /** @type {Map<string, ResultCard>} */
  #cards = new Map();
  /** Those whose SQL gives all that they show, as a statistical test's does not. @type {ResultCard[]} */
  #savable = [];
  #wasSaved = false;
  /** @type {Result | undefined} */
  #lastResult;
  /** @type {Figure[]} */
  #figures = [];
  #body = h("div", { class: "parts" });
  #status = h("div", {}, working("Thinking"));
  #next = h("div", { class: "suggestions", role: "group", "aria-label": "Suggested questions" });
  #waitEnds = 0;
  #actions;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.element = h("article", { class: "answer", "aria-label": "Answer" }, this.#body, this.#status, this.#next);
    this.element.ariaBusy = "true";
  }

  /** Its words, as a screen reader should say them. */
  get spoken() {
    const said = [...this.#texts.values()].map(({ element }) => element.textContent);
    return [...said, this.element.querySelector(".doubt, .stopped")?.textContent].join(" ").trim();
  }

  get hasText() {
    return this.#texts.size > 0;
  }

  /** @param {string} text */
  wait(text) {
    fill(this.#status, working(text));
    this.#actions.doing(text);
  }

  /** Takes a stored message's parts as if they were streamed. @param {Message} message */
  replay({ parts }) {
    parts.forEach((part, at) => {
      if (part.type === "text") {
        this.take({ type: "text-delta", id: at, delta: part.text });
        this.take({ type: "data-html", data: { id: at, html: part.html } });
      } else if (part.type.startsWith("tool-")) {
        this.take({ ...part, type: "tool-input-available", toolName: part.type.slice("tool-".length) });
        this.take({ ...part, type: `tool-${part.state}` });
      } else {
        this.take(part);
      }
    });
  }

  /** @param {Part} chunk */
  take(chunk) {
    const { type, data } = chunk;
    clearTimeout(this.#waitEnds);
    if (type === "start-step") this.wait("Thinking");
    else if (type === "text-delta") this.#text(chunk.id).source += chunk.delta;
    else if (type === "data-html") this.#showHtml(data.id, data.html);
    else if (type === "tool-input-available") this.#called(chunk);
    else if (type === "tool-output-available") this.#returned(chunk);
    else if (type === "tool-output-error") this.#failed(chunk);
    else if (type === "data-chart") this.#cards.get(data.result_id)?.setChart(data);
    else if (type === "data-notice") this.#notice(data);
    else if (type === "data-check") this.#figures = data.figures;
    else if (type === "data-replaced") this.#foldAway(data.result_ids);
    else if (type === "data-clarification") this.#offer(data);
    else if (type === "data-suggestions") this.#suggest(data.suggestions);
  }

  /** @param {Outcome} outcome */
  finish({ ending, error, needs }) {
    clearTimeout(this.#waitEnds);
    const { again, askModel, reveal } = this.#actions;
    const texts = [...this.#texts.values()];
    for (const step of this.#body.querySelectorAll(".working")) step.remove();
    const blocks = texts.map(({ element }) => element);
    const source = texts.map((text) => text.source).join("\n\n");
    const verdict = markFigures(blocks, source, this.#figures, reveal);
    const doubt = verdict?.matches(".doubt");
    const tools = h(
      "div",
      { class: "actions" },
      source !== "" && copyButton("Copy answer", () => source),
      this.#wasSaved
        ? button("Ask the model instead", askModel, { icon: "redo", class: "instead" })
        : button("Regenerate", again, { icon: "redo", class: "icon again" }),
      this.#savable.length > 0 && ending !== "stopped" && !this.#wasSaved && this.#saveButton(),
      !doubt && verdict,
    );
    fill(
      this.#status,
      doubt && verdict,
      ending === "stopped" && h("p", { class: "step stopped" }, "You stopped this answer."),
      ending !== "failed" && error && !source.includes(error) ? notice(error) : null,
      ending === "failed" ? failure(error ?? "The answer failed.", needs, again) : tools,
    );
    this.element.ariaBusy = null;
  }

  #saveButton() {
    // Queries that ran side by side may have ended in another order than the page shows them.
    const order = (/** @type {ResultCard} */ { element }) => [...this.#body.children].indexOf(element);
    const results = () => this.#savable.toSorted((a, b) => order(a) - order(b)).map((card) => card.shown);
    return this.#actions.saver.boardButton(results, this.#actions.title);
  }

  /** A wait is only shown while it lasts. @param {{message: string, wait_seconds?: number, saved_question?: string, instruction?: object}} data */
  #notice({ message, wait_seconds, saved_question, instruction }) {
    this.#wasSaved ||= Boolean(saved_question);
    // The answer's own text says that it was saved, or that an instruction was kept.
    if (saved_question || instruction) return;
    if (wait_seconds === undefined && !WAIT.test(message)) return this.#body.append(notice(message));
    this.wait(message.replace(/\.$/, ""));
    this.#waitEnds = setTimeout(() => this.wait("Thinking"), 1000 * (wait_seconds ?? 0));
  }

  /** @param {string} id */
  #text(id) {
    const text = this.#texts.get(id) ?? { element: this.#body.appendChild(h("div", { class: "prose" })), source: "" };
    this.#texts.set(id, text);
    return text;
  }

  /** The only markup that the page takes in. The server escapes the model's HTML. @param {string} id @param {string} html */
  #showHtml(id, html) {
    const { element } = this.#text(id);
    element.innerHTML = html;
    foldRepeats(element, this.#lastResult);
    fill(this.#status);
  }

  /** @param {Part} call */
  #called({ toolCallId, toolName, input }) {
    const [running, done] = STEPS.get(toolName) ?? ["Working", "Finished a step"];
    this.#calls.set(toolCallId, { element: this.#body.appendChild(working(running)), done, input: input ?? {} });
    this.#actions.doing(running);
    fill(this.#status);
  }

  /** @param {Part} returned */
  #returned({ toolCallId, output }) {
    const call = this.#calls.get(toolCallId);
    if (!call) return;
    if (output.result_id && output.sql) {
      const saver = "summary" in output ? undefined : this.#actions.saver;
      const card = new ResultCard(this.#actions.session, output, { title: call.done, saver });
      if (saver) this.#savable.push(card);
      if (typeof output.summary === "string") card.element.append(h("p", { class: "summary" }, output.summary));
      this.#cards.set(output.result_id, card);
      this.#lastResult = output;
      call.element.replaceWith(card.element);
    } else {
      const subject = call.input.term ?? call.input.table;
      call.element.replaceWith(
        h("p", { class: "step" }, icon("check"), subject ? `${call.done} “${subject}”` : call.done),
      );
    }
  }

  /** The model gets the error and usually recovers, so it is kept quiet. @param {Part} failed */
  #failed({ toolCallId, errorText }) {
    const call = this.#calls.get(toolCallId);
    const sql = typeof call?.input.sql === "string" && h("pre", {}, call.input.sql);
    const summary = h("summary", {}, sql ? "A query did not finish" : "A step did not finish");
    call?.element.replaceWith(h("details", { class: "attempt" }, summary, sql, h("p", {}, errorText)));
  }

  /** The model repaired these queries, and the answer does not rest on them. @param {string[]} resultIds */
  #foldAway(resultIds) {
    for (const card of resultIds.flatMap((id) => this.#cards.get(id)?.element ?? [])) {
      const fold = h("details", { class: "replaced" }, h("summary", {}, "A query was corrected"));
      card.replaceWith(fold);
      fold.append(card);
      this.#savable = this.#savable.filter(({ element }) => element !== card);
    }
  }

  /** The buttons take the place of the same list in the text. @param {{id: string, options: Option[]}} list */
  #offer({ id, options }) {
    const buttons = options.map(({ name, source, column, count, context, database, at_least }, at) => {
      const traits = Object.entries(context ?? {}).map(([key, value]) => `${key}: ${value}`);
      const where = h(
        "small",
        {},
        [`${column} in ${source}${database ? ` (${database})` : ""}`, ...traits].join(" · "),
      );
      const element = button("", () => this.#actions.ask({ text: name, choice: { id, index: at } }), {
        class: "option",
      });
      const rows = h("span", { class: "count" }, `${at_least ? "at least " : ""}${counted(count, "row")}`);
      const isValue = column !== "";
      const words = h("span", {}, h("strong", {}, name), " ", isValue && where);
      fill(element, h("kbd", {}, String(at + 1)), " ", words, " ", isValue && rows);
      return element;
    });
    const group = h("fieldset", { class: "options", "aria-label": "Which one?" }, ...buttons);
    const list = [...this.#texts.values()].at(-1)?.element.querySelector("ol");
    list ? list.replaceWith(group) : this.#body.append(group);
  }

  /** @param {string[]} questions */
  #suggest(questions) {
    fill(this.#next, ...questions.map((text) => suggestion(text, () => this.#actions.ask({ text, suggested: true }))));
  }
}
