/** One conversation's messages: asking, following the stream, stopping, editing and rejoining. */

import { Answer } from "./answer.js";
import { ApiError, api, chunksOf, newId, request, sentence, sessionUrl } from "./api.js";
import { openDialog } from "./dialogs.js";
import { button, byId, fill, h } from "./dom.js";
import { announce, toast, told } from "./feedback.js";
import { questionView } from "./question.js";
import { ResultCard } from "./result.js";

/** @import { Scroll } from "./scroll.js" */
/** @import { Message, Question, Session } from "./types.js" */
/** @typedef {{question: Question, answer: Answer, element: HTMLElement}} Exchange */

const REJOIN_SECONDS = [0, 1, 2, 4, 8];
const DROPPED = "The connection was lost before the answer finished.";

/** @param {Message} message @returns {Question} */
const questionOf = ({ id, parts }) => ({ id, text: parts[0].text });

export class Thread {
  running = false;
  /** Whether the server has taken a question of this conversation. */
  saved = false;
  /** @type {Exchange[]} */
  #exchanges = [];
  /** @type {Promise<unknown>} */
  #accepted = Promise.resolve();
  #left = new AbortController();
  #element = byId("thread");
  #session;
  #scroll;
  #changed;

  /** @param {string} session @param {Scroll} scroll @param {() => void} changed */
  constructor(session, scroll, changed) {
    this.#session = session;
    this.#scroll = scroll;
    this.#changed = changed;
    fill(this.#element);
  }

  get empty() {
    return this.#exchanges.length === 0;
  }

  /** The turn goes on at the server, and can be rejoined. */
  leave() {
    this.#left.abort();
  }

  /** @param {Session} stored */
  restore(stored) {
    this.#prepend(stored);
    const last = this.#exchanges.at(-1);
    if (stored.running && last) this.#run(last, () => this.#rejoin(last));
    this.#settle();
  }

  /** @param {string} text @param {boolean} [suggested] */
  ask(text, suggested) {
    this.#send({ id: newId(), text, suggested }, this.#exchanges.length);
  }

  async stop() {
    // Until the server has taken the question, it has nothing to stop.
    await this.#accepted;
    await api("POST", `api/chat/${this.#session}/stop`);
  }

  /** @param {Question} question @param {Exchange | undefined} previous @returns {Exchange} */
  #exchange(question, previous) {
    const choice = /^\d+$/.test(question.text) ? previous?.answer.options[Number(question.text) - 1] : undefined;
    const resend = (/** @type {string} */ text) => this.#resend({ id: question.id, text });
    const answer = this.#answer(question);
    const element = h("div", { class: "exchange" }, questionView(question.text, choice?.name, resend), answer.element);
    return { question, answer, element };
  }

  /** @param {Question} question */
  #answer(question) {
    return new Answer({
      session: this.#session,
      ask: (text, suggested) => this.ask(text, suggested),
      again: () => this.#resend(question),
      reveal: (resultId) => told(() => this.#reveal(resultId))(),
    });
  }

  /** @param {Session} page */
  #prepend({ messages, before }) {
    /** @type {Exchange[]} */
    const earlier = [];
    for (const message of messages) {
      if (message.role === "user") earlier.push(this.#exchange(questionOf(message), earlier.at(-1)));
      else earlier.at(-1)?.answer.restore(message);
    }
    this.#exchanges.unshift(...earlier);
    this.#element.prepend(...earlier.map(({ element }) => element));
    if (!before) return;
    const load = async () => {
      const page = await api("GET", `${sessionUrl(this.#session)}?html=true&before=${before}`);
      if (this.#left.signal.aborted) return;
      this.#scroll.hold(() => {
        more.remove();
        this.#prepend(page);
      });
      this.#settle();
    };
    const more = button("Show earlier messages", told(load), { class: "outlined earlier" });
    this.#element.prepend(more);
  }

  /** An edit, a regenerate or a retry. @param {Question} question */
  #resend(question) {
    const position = this.#exchanges.findIndex((exchange) => exchange.question.id === question.id);
    this.#send(question, position);
  }

  /** @param {Question} question @param {number} position It replaces the exchanges from here on. */
  #send(question, position) {
    if (this.running) return toast("Wait for this answer, or stop it first.");
    const replaced = this.#exchanges.splice(position);
    const exchange = this.#exchange(question, this.#exchanges.at(-1));
    for (const { element } of replaced) element.remove();
    this.#exchanges.push(exchange);
    this.#element.append(exchange.element);
    const asked = { id: question.id, role: "user", parts: [{ type: "text", text: question.text }] };
    const body = {
      id: this.#session,
      // An earlier answer, however empty, lets the server say so if it has lost the conversation.
      messages: position ? [{ role: "assistant" }, asked] : [asked],
      messageId: replaced.length ? question.id : undefined,
      suggested: question.suggested,
    };
    const response = request("POST", "api/chat?html=true", body, this.#left.signal);
    this.#accepted = response.catch(() => null);
    this.#run(exchange, async () => {
      try {
        if (!(await this.#read(exchange, await response))) await this.#rejoin(exchange);
      } catch (error) {
        if (!(error instanceof ApiError && error.status && replaced.length > 1)) throw error;
        // The edit was refused, so the server still has everything that it would have replaced.
        this.#exchanges.splice(position, 1, ...replaced);
        exchange.element.replaceWith(...replaced.map(({ element }) => element));
        toast(error.message);
      }
    });
    this.#scroll.toEnd();
    if (matchMedia("(pointer: fine)").matches) byId("question").focus();
  }

  /** @param {Exchange} exchange @param {() => Promise<void>} work */
  async #run(exchange, work) {
    this.running = true;
    this.#settle();
    announce("Working on the answer.");
    const failure = await work().then(() => null, sentence);
    if (this.#left.signal.aborted) return;
    this.#scroll.follow(() => {
      if (failure) exchange.answer.finish({ ending: "failed", error: failure });
      this.running = false;
      this.#settle();
    });
    announce(exchange.answer.spoken);
  }

  /** Whether the stream reached its end. @param {Exchange} exchange @param {Response} response */
  async #read({ answer }, response) {
    for await (const chunk of chunksOf(response)) {
      if (this.#left.signal.aborted) break;
      this.#scroll.follow(() => (chunk.type === "finish" ? answer.finish(chunk.messageMetadata) : answer.take(chunk)));
      if (chunk.type === "finish") return true;
      if (chunk.type !== "start") continue;
      this.saved = true;
      this.#changed();
    }
    return false;
  }

  /** The server replays a running turn from its start, and stores one that has ended. @param {Exchange} exchange */
  async #rejoin(exchange) {
    const afresh = () => {
      const answer = this.#answer(exchange.question);
      exchange.answer.element.replaceWith(answer.element);
      exchange.answer = answer;
    };
    for (let tries = 0; tries < REJOIN_SECONDS.length && !this.#left.signal.aborted; tries++) {
      if (tries) exchange.answer.wait("Reconnecting");
      await new Promise((resolve) => setTimeout(resolve, 1000 * REJOIN_SECONDS[tries]));
      try {
        const url = `api/chat/${this.#session}/stream?html=true`;
        const response = await request("GET", url, undefined, this.#left.signal);
        if (response.status !== 204) {
          afresh();
          if (await this.#read(exchange, response)) return;
          tries = 0;
          continue;
        }
        /** @type {Session} */
        const { messages } = await api("GET", `${sessionUrl(this.#session)}?html=true&limit=1`);
        if (messages[0]?.id !== exchange.question.id || !messages[1]) break;
        afresh();
        return exchange.answer.restore(messages[1]);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (error.status >= 400 && error.status < 500) break;
      }
    }
    throw new ApiError(DROPPED, 0);
  }

  /** A figure's query may be further up, or not on the page at all. @param {string} resultId */
  async #reveal(resultId) {
    let card = this.#element.querySelector(`[data-result="${CSS.escape(resultId)}"]`);
    if (!card) {
      const result = await api("GET", `${sessionUrl(this.#session, "results", resultId)}?limit=100`);
      const { element } = new ResultCard(this.#session, result);
      openDialog("Where this figure came from", element, "large");
      card = element;
    }
    card.dispatchEvent(new Event("reveal"));
  }

  /** Only the last "which one?" can still be answered. */
  #settle() {
    for (const options of this.#element.querySelectorAll("fieldset")) {
      options.disabled = !this.#exchanges.at(-1)?.element.contains(options);
    }
    this.#changed();
  }
}
