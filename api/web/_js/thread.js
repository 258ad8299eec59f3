/** One conversation's turns: asking, replacing an answer, stopping, and joining one that runs already. */

import { newId } from "./api.js";
import { Exchange, questionOf } from "./exchange.js";
import { announce, toast, told } from "./feedback.js";
import { Messages } from "./messages.js";
import { Turn } from "./turn.js";

/** @import { Draft } from "./drafts.js" */
/** @import { Context } from "./exchange.js" */
/** @import { Saver } from "./saving.js" */
/** @import { Scroll } from "./scroll.js" */
/** @import { Asking, History, Outcome, Question } from "./types.js" */
/**
 * @typedef {object} Owner
 * @property {Draft} draft
 * @property {Saver} saver
 * @property {AbortSignal} signal
 * @property {() => boolean} isStored
 * @property {(asking: Asking) => void} ask
 * @property {() => void} sent The user has asked something.
 * @property {() => void} started The server has taken it.
 * @property {() => void} changed
 * @property {() => Promise<unknown>} catchUp
 * @property {(text: string, element: Element | null) => void} tell Says it, unless that element is in view.
 * @property {() => void} answered
 * @property {(text: string) => void} notify Says it until it is dismissed.
 * @property {(text: string) => void} giveBack Puts it in the question box.
 */

export const BUSY = "Wait for this answer, or stop it first.";
const BEHIND = "This conversation had newer messages, so nothing was replaced. They are shown now.";
const ORPHANED = "The question that you were editing is no longer here, so your text is in the question box.";

export class Thread {
  /** Goes up as a turn starts or ends. A history that was requested before then is out of date. */
  version = 0;
  /** @type {Turn | null} */
  #turn = null;
  /** @type {Context} */
  #context;
  #scroll;
  #owner;

  /** @param {string} session @param {Scroll} scroll @param {Owner} owner */
  constructor(session, scroll, owner) {
    this.#scroll = scroll;
    this.#owner = owner;
    this.#context = {
      session,
      draft: owner.draft,
      saver: owner.saver,
      ask: owner.ask,
      resend: (exchange, question) => this.#resend(exchange, question),
      reveal: (resultId) => told(() => this.messages.reveal(resultId))(),
    };
    /** @type {Messages} */
    this.messages = new Messages(this.#context, scroll);
  }

  get running() {
    return this.#turn !== null;
  }

  get empty() {
    return this.messages.all.length === 0;
  }

  /** @param {Asking} asking */
  ask(asking) {
    this.#send({ ...asking, id: newId() }, []);
  }

  async stop() {
    await this.#turn?.stop();
  }

  /** Shows the server's history, and joins the turn that is running there. @param {History} latest */
  sync(latest) {
    const { messages } = this;
    const unsaved = messages.all.filter(({ id }) => !id);
    messages.merge(latest);
    for (const { question, outcome } of unsaved) {
      // A turn that was joined late shows only now that it was to replace another.
      const earlier = messages.find(question.id);
      if (!earlier?.id || !outcome || outcome.status !== undefined) continue;
      if (earlier.question.text !== question.text && earlier.view.edited === undefined)
        earlier.view.open(question.text);
      this.#owner.tell(earlier.survive(outcome), earlier.note);
    }
    const target = latest.replacing && messages.find(latest.replacing.message_id);
    const last = messages.all.findLast(({ id, outcome }) => !id && !outcome);
    if (latest.replacing && target) {
      const exchange = new Exchange(questionOf(latest.replacing.question), this.#context);
      this.#run(exchange, messages.all.slice(messages.all.indexOf(target)));
    } else if (latest.running && last) {
      this.#run(last, []);
    }
    this.#settleDraft();
  }

  /** Forgets the drafts that the history now holds, and gives back those that have lost their place. */
  #settleDraft() {
    const { draft, giveBack, notify } = this.#owner;
    const { edits, unsent } = draft.kept;
    if (unsent && this.messages.find(unsent.id)?.id) draft.set({ unsent: undefined });
    if (this.running) return;
    for (const [id, text] of Object.entries(edits ?? {})) {
      const exchange = this.messages.find(id);
      if (exchange?.view.edited !== undefined) continue;
      draft.setEdit(id, undefined);
      if (exchange || !text.trim()) continue;
      giveBack(text);
      notify(ORPHANED);
    }
  }

  /** An edit, a regenerate or a retry. @param {Exchange} old @param {Question} question */
  #resend(old, question) {
    if (this.running) return toast(BUSY);
    const { messages } = this;
    if (old.id) return this.#send(question, messages.all.slice(messages.all.indexOf(old)));
    // The server has nothing to replace, so it is asked anew, at the end.
    messages.all = messages.all.filter((other) => other !== old);
    this.#owner.draft.setEdit(question.id, undefined);
    this.#send(question, []);
  }

  /** @param {Question} question @param {Exchange[]} replaced */
  #send(question, replaced) {
    const { id, text, suggested, choice, ask_model } = question;
    const exchange = new Exchange(question, this.#context);
    const asked = { id, role: "user", parts: [{ type: "text", text }] };
    const body = {
      id: this.#context.session,
      // An earlier answer, however empty, lets the server say so if it has lost the conversation.
      messages: this.#owner.isStored() ? [{ role: "assistant" }, asked] : [asked],
      // These two also keep a retry from asking twice, when only the first try's reply was lost.
      messageId: id,
      seen: this.messages.saved.at(-1)?.id ?? "",
      suggested,
      choice,
      ask_model,
    };
    if (!replaced.length) {
      this.messages.update(() => this.messages.all.push(exchange));
      if (!choice) this.#owner.draft.set({ unsent: { id, text } });
    }
    this.#run(exchange, replaced, body);
    this.#owner.sent();
    if (replaced.length) replaced[0].note.scrollIntoView({ block: "nearest" });
    else if (exchange.element.isConnected) this.#scroll.toEnd();
  }

  /**
   * What it replaces stays on the page until it has text, and comes back if it is not saved.
   * @param {Exchange} exchange @param {Exchange[]} replaced @param {object} [body] None joins the running turn.
   */
  async #run(exchange, replaced, body) {
    const { messages } = this;
    const owner = this.#owner;
    const [old] = replaced;
    const swap = () => {
      if (messages.all.includes(exchange)) return;
      messages.update(() => messages.all.splice(messages.all.indexOf(old), replaced.length, exchange));
      if (body && exchange.element.isConnected) this.#scroll.toEnd();
    };
    const turn = new Turn(this.#context.session, exchange, old?.id, {
      signal: owner.signal,
      started: () => {
        if (owner.draft.kept.unsent?.id === exchange.question.id) owner.draft.set({ unsent: undefined });
        owner.started();
      },
      show: (change) => {
        messages.all.includes(exchange) ? messages.update(change) : change();
        if (exchange.answer.hasText) swap();
      },
    });
    old?.awaitSuccessor(exchange);
    this.#setTurn(turn);
    announce("Working on the answer.");
    const outcome = await (body ? turn.ask(body) : turn.join());
    if (owner.signal.aborted) return;

    const saved = outcome.saved !== false;
    old?.view.lock(false);
    old?.note.remove();
    if (saved) swap();
    messages.update(() => {
      exchange.id = saved ? turn.id : undefined;
      exchange.outcome = outcome;
      exchange.element.classList.toggle("unsaved", !saved);
      exchange.answer.finish(outcome);
      const at = messages.all.indexOf(exchange);
      if (!saved && at >= 0 && (old || outcome.status === 409)) messages.all.splice(at, 1, ...replaced);
      if (saved && old?.view.edited === exchange.question.text) owner.draft.setEdit(exchange.question.id, undefined);
    });
    this.#setTurn(null);
    if (outcome.status === 409) return this.#conflict(exchange.question, Boolean(old), outcome);
    old && !saved ? this.#tellKept(old, outcome, Boolean(body)) : this.#tellEnd(exchange, outcome);
    // Catching up joins a running turn, so after a failure to join one it would go round for ever.
    if (body || outcome.status === undefined || outcome.status === 404) owner.catchUp();
  }

  /** @param {Turn | null} turn */
  #setTurn(turn) {
    this.#turn = turn;
    this.version++;
    this.#owner.changed();
  }

  /** @param {Exchange} exchange @param {Outcome} outcome */
  #tellEnd({ answer }, { ending, error, saved }) {
    if (ending === "failed") return this.#owner.tell(error ?? "", answer.element.querySelector(".failure"));
    if (answer.element.isConnected) announce(answer.spoken);
    if (saved !== false) return this.#owner.answered();
    const notices = answer.element.querySelectorAll(".parts > .banner");
    if (ending !== "stopped") this.#owner.tell("The answer was not saved.", [...notices].at(-1) ?? null);
  }

  /** @param {Exchange} old @param {Outcome} outcome @param {boolean} askedHere */
  #tellKept(old, outcome, askedHere) {
    const text = old.survive(outcome);
    if (askedHere && document.activeElement === document.body) old.note.querySelector("button")?.focus();
    if (askedHere) old.note.scrollIntoView({ block: "nearest" });
    this.#owner.tell(text, old.note);
  }

  /** Another tab got there first. @param {Question} question @param {boolean} replacing @param {Outcome} outcome */
  async #conflict(question, replacing, { error }) {
    const { catchUp, draft, giveBack, notify } = this.#owner;
    const seen = this.messages.saved.at(-1)?.id;
    await catchUp();
    if (replacing) {
      const behind = !this.running && seen !== this.messages.saved.at(-1)?.id;
      return notify(behind ? BEHIND : (error ?? ""));
    }
    draft.set({ unsent: undefined });
    if (this.messages.find(question.id)) return;
    if (!question.choice) giveBack(question.text);
    notify(error ?? "");
  }
}
