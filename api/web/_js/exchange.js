/** A question with its answer, and the note on an attempt to replace them. */

import { Answer, working } from "./answer.js";
import { fill, h } from "./dom.js";
import { dismissible, notice } from "./feedback.js";
import { QuestionView } from "./question.js";
import { failure } from "./retry.js";

/** @import { Draft } from "./drafts.js" */
/** @import { Saver } from "./saving.js" */
/** @import { Asking, Message, Outcome, Question } from "./types.js" */
/**
 * @typedef {object} Context
 * @property {string} session
 * @property {Draft} draft
 * @property {Saver} saver
 * @property {(asking: Asking) => void} ask
 * @property {(exchange: Exchange, question: Question) => void} resend
 * @property {(resultId: string) => unknown} reveal
 */

const KEPT = "The earlier answer is kept.";

/** @param {Message} message @returns {Question} */
export const questionOf = ({ id, parts }) => ({ id, text: parts[0].text });

export class Exchange {
  /** Its answer's id, once the server has saved that. @type {string | undefined} */
  id;
  /** How its turn ended, if it was followed here. @type {Outcome | undefined} */
  outcome;
  /** Its question picked an option of a "which one?". */
  picked = false;
  note = h("div", { class: "note" });
  #activity = h("div", {}, working("Thinking"));
  #context;

  /** @param {Question} question @param {Context} context */
  constructor(question, context) {
    this.question = question;
    this.#context = context;
    this.view = new QuestionView(
      question.text,
      (text) => this.#resend(text),
      (text) => {
        context.draft.setEdit(question.id, text);
        if (text === undefined) this.note.remove();
      },
    );
    this.answer = this.#blankAnswer();
    this.element = h("div", { class: "exchange" }, this.view.element, this.answer.element);
  }

  /** Opens the edit that its question had before a reload, or before another tab replaced its answer. */
  resumeEdit() {
    const text = this.#context.draft.kept.edits?.[this.question.id];
    if (this.view.edited === undefined && text !== undefined && text.trim() !== this.question.text) {
      this.view.open(text);
    }
  }

  /** @param {Message} message */
  restore(message) {
    this.id = message.id;
    this.answer.replay(message);
    this.answer.finish(message.metadata ?? {});
  }

  /** For a turn that is replayed from its start. */
  clearAnswer() {
    const old = this.answer;
    this.answer = this.#blankAnswer();
    old.element.replaceWith(this.answer.element);
  }

  /** @param {Exchange} successor It has nothing to show yet. */
  awaitSuccessor(successor) {
    const { text } = successor.question;
    const editedHere = this.view.edited === text;
    const about = editedHere || text === this.question.text ? "" : `The question is now “${text}”. `;
    const hint = h("p", { class: "hint" }, `${about}The earlier answer stays until the new one begins.`);
    this.view.lock(editedHere);
    this.#showNote(editedHere || about !== "", successor.#activity, hint);
  }

  /** Says why it was not replaced. @param {Outcome} outcome @returns {string} What it said. */
  survive({ ending, error, needs }) {
    const edit = this.view.edited !== undefined;
    const reason = error ?? (ending === "stopped" ? "The new answer was stopped." : "The new answer was not saved.");
    const text = this.answer.hasText ? `${reason} ${KEPT}` : reason;
    const retry = () => this.#resend(this.view.edited || this.question.text);
    const dismiss = () => {
      this.note.remove();
      this.view.focus();
    };
    this.#showNote(edit, dismissible(ending === "stopped" ? notice(text) : failure(text, needs, retry), dismiss));
    return text;
  }

  /** It goes next to the control that was used. @param {boolean} edit @param {...HTMLElement} content */
  #showNote(edit, ...content) {
    fill(this.note, ...content);
    (edit ? this.view : this.answer).element.after(this.note);
  }

  /** Other words are no longer the suggestion or the option that was clicked. @param {string} text */
  #resend(text) {
    this.#context.resend(this, text === this.question.text ? this.question : { id: this.question.id, text });
  }

  /** Replacing an earlier answer would take all that follows it too, so that one is asked anew. */
  #askModel() {
    const { id, text } = this.question;
    if (this.element.nextElementSibling) this.#context.ask({ text, ask_model: true });
    else this.#context.resend(this, { id, text, ask_model: true });
  }

  #blankAnswer() {
    return new Answer({
      ...this.#context,
      again: () => this.#resend(this.question.text),
      askModel: () => this.#askModel(),
      title: () => (this.question.choice || this.picked ? "" : this.question.text),
      doing: (activity) => fill(this.#activity, working(activity)),
    });
  }
}
