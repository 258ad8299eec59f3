/** A conversation's exchanges on the page, kept in line with the server's history. */

import { api, sessionUrl } from "./api.js";
import { openDialog } from "./dialogs.js";
import { arrange, button, byId } from "./dom.js";
import { Exchange, questionOf } from "./exchange.js";
import { told } from "./feedback.js";
import { ResultCard } from "./result.js";

/** @import { Context } from "./exchange.js" */
/** @import { Scroll } from "./scroll.js" */
/** @import { History, Message } from "./types.js" */

export class Messages {
  /** Those with no `id` are not in the server's history. @type {Exchange[]} */
  all = [];
  /** How many stored exchanges come before these. */
  #before = 0;
  #shown = false;
  #more = button(
    "Show earlier messages",
    told(() => this.#loadEarlier()),
    { class: "outlined earlier" },
  );
  #context;
  #scroll;

  /** @param {Context} context @param {Scroll} scroll */
  constructor(context, scroll) {
    this.#context = context;
    this.#scroll = scroll;
  }

  get saved() {
    return this.all.filter(({ id }) => id);
  }

  /** @param {string} questionId */
  find(questionId) {
    return this.all.findLast(({ question }) => question.id === questionId);
  }

  /** @param {boolean} shown Whether its conversation is the open one. */
  show(shown) {
    this.#shown = shown;
    this.#draw();
  }

  /** Makes a change, and keeps the end in view for a reader who is there and is not editing. @param {() => void} change */
  update(change) {
    const drawn = () => {
      change();
      this.#draw();
    };
    const editing = this.all.some(({ view }) => view.edited !== undefined);
    this.#shown && !editing ? this.#scroll.follow(drawn) : drawn();
  }

  /** Whether these latest messages follow on from what is here, with none missing between. @param {History} latest */
  meets({ messages, before }) {
    return !before || (before >= this.#before && this.saved[before - this.#before]?.id === messages[1]?.id);
  }

  /** An exchange that has not changed stays as it is, with its chart and its edits. @param {History} latest */
  merge(latest) {
    const meets = this.meets(latest);
    const earlier = meets && latest.before ? this.saved.slice(0, latest.before - this.#before) : [];
    const merged = [...earlier, ...this.#exchangesOf(latest.messages)];
    let after = -1;
    for (const old of this.all) {
      const at = merged.findIndex(({ question }) => question.id === old.question.id);
      if (at >= 0) after = at;
      else if (!old.id) merged.splice(++after, 0, old);
    }
    const focused = this.all.find(({ view }) => view.element.contains(document.activeElement));
    if (merged.length === this.all.length && merged.every((exchange, at) => exchange === this.all[at])) return;
    this.update(() => {
      this.all = merged;
      if (!earlier.length) this.#before = latest.before ?? 0;
      for (const exchange of merged) exchange.resumeEdit();
    });
    if (focused && !merged.includes(focused)) this.find(focused.question.id)?.view.focus();
  }

  /** A figure's query may be further up, or not on the page at all. @param {string} resultId */
  async reveal(resultId) {
    const { session, saver } = this.#context;
    let card = byId("thread").querySelector(`[data-result="${CSS.escape(resultId)}"]`);
    if (!card) {
      const result = await api("GET", `${sessionUrl(session, "results", resultId)}?limit=100`);
      if (!this.#shown) return;
      const { element } = new ResultCard(session, result, { saver });
      openDialog("Where this figure came from", element, "large");
      card = element;
    }
    card.closest("details")?.setAttribute("open", "");
    card.dispatchEvent(new Event("reveal"));
  }

  /** A running turn's question has no answer after it. @param {Message[]} messages */
  #exchangesOf(messages) {
    return messages.flatMap((message, at) => {
      if (message.role !== "user") return [];
      const reply = messages[at + 1];
      const known = reply && this.all.find(({ id, question }) => id === reply.id && question.id === message.id);
      const exchange = known ?? new Exchange(questionOf(message), this.#context);
      if (reply && !known) exchange.restore(reply);
      exchange.picked = Boolean(message.metadata?.picked);
      exchange.view.showPick(message.metadata?.picked);
      return [exchange];
    });
  }

  async #loadEarlier() {
    const before = this.#before;
    /** @type {History} */
    const page = await api("GET", `${sessionUrl(this.#context.session)}?html=true&before=${before}`);
    if (before !== this.#before) return;
    this.all.unshift(...this.#exchangesOf(page.messages));
    this.#before = page.before ?? 0;
    if (this.#shown) this.#scroll.hold(() => this.#draw());
  }

  #draw() {
    if (!this.#shown) return;
    const elements = this.all.map(({ element }) => element);
    arrange(byId("thread"), this.#before ? [this.#more, ...elements] : elements);
  }
}
