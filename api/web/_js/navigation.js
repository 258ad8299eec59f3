/** Which conversation is open, and those that this tab keeps meanwhile. The address's fragment names the open one. */

import { Conversation } from "./conversation.js";
import { byId } from "./dom.js";
import { Draft, unstoredIds } from "./drafts.js";
import { toast } from "./feedback.js";

/** @import { Keeper, Page } from "./conversation.js" */
/** @import { Panel } from "./frame.js" */

/** How many are kept that have no unfinished work. */
const RECENT = 4;

export class Navigation {
  /** The open one is last. @type {Conversation[]} */
  #kept;
  /** @type {Keeper} */
  #keeper = { changed: () => this.#list(), gone: (conversation, why) => this.#gone(conversation, why) };
  #page;
  #sidebar;

  /** @param {Page} page @param {Panel} sidebar */
  constructor(page, sidebar) {
    this.#page = page;
    this.#sidebar = sidebar;
    this.#kept = unstoredIds().map((id) => new Conversation(page, this.#keeper, id));
    this.current = this.#addressed();
    this.current.open();
    window.addEventListener("hashchange", () => this.#navigate());
  }

  startNew() {
    if (location.hash) history.pushState(null, "", location.pathname);
    this.#navigate();
  }

  /** For one that is deleted. @param {string} id */
  forget(id) {
    this.#kept.find((one) => one.id === id)?.close();
    this.#kept = this.#kept.filter((one) => one.id !== id);
    new Draft(id).clear();
    if (id !== this.current.id) return this.#list();
    history.replaceState(null, "", location.pathname);
    this.#navigate();
  }

  #addressed() {
    const id = location.hash.match(/^#([\w-]{1,64})$/)?.[1];
    const found =
      this.#kept.find((one) => (id ? one.id === id : one.blank)) ?? new Conversation(this.#page, this.#keeper, id);
    const others = this.#kept.filter((one) => one !== found);
    const spare = others.filter((one) => !one.unfinished && !one.news).slice(0, -RECENT);
    this.#kept = [...others.filter((one) => !spare.includes(one)), found];
    return found;
  }

  #navigate() {
    // A dialog acts on the conversation that opened it.
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    this.current.leave();
    this.current = this.#addressed();
    this.current.open();
    const covered = byId("sidebar").matches(".over");
    this.#sidebar.makeWay();
    if (covered) byId("open-sidebar").focus();
    this.#page.composer.focus();
  }

  /** The server no longer has it. What the user had typed moves to a new one. @param {Conversation} conversation @param {string} why */
  #gone(conversation, why) {
    const { id, draft } = conversation;
    const typed = draft.texts.join("\n\n");
    const title = this.#page.list.titleOf(id);
    const news = `${title ? `The conversation “${title}”` : "That conversation"} ${why}`;
    const wasOpen = conversation === this.current;
    this.forget(id);
    if (!wasOpen && !typed) return toast(`${news}.`);
    const blank = this.#kept.find((one) => one.blank) ?? new Conversation(this.#page, this.#keeper);
    if (!this.#kept.includes(blank)) this.#kept.unshift(blank);
    if (typed) blank.giveBack(typed);
    wasOpen ? blank.notify(`${news}, so this is a new one.`) : toast(`${news}. Your text is in a new conversation.`);
  }

  #list() {
    const local = this.#kept.filter(({ blank }) => !blank);
    this.#page.list.showLocal(
      local.map(({ id, stored, unfinished, busy, news }) => ({
        id,
        title: stored ? undefined : unfinished,
        busy,
        news,
      })),
    );
  }
}
