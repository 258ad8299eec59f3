/** The open conversation: its data, its messages, and which of them the page shows. */

import { suggestion } from "./answer.js";
import { ApiError, api, newId, sentence, sessionUrl } from "./api.js";
import { openDialog } from "./dialogs.js";
import { byId, fill } from "./dom.js";
import { problem, toast } from "./feedback.js";
import { sqlBox } from "./result.js";
import { tableCards } from "./tables.js";
import { Thread } from "./thread.js";
import { upload } from "./uploads.js";

/** @import { Composer } from "./composer.js" */
/** @import { Conversations } from "./conversations.js" */
/** @import { Panel } from "./frame.js" */
/** @import { Scroll } from "./scroll.js" */
/** @import { Health, Session, Tables } from "./types.js" */
/** @typedef {{composer: Composer, list: Conversations, drawer: Panel, scroll: Scroll}} Page */

export class Conversation {
  /** @type {Tables | null} */
  #data = null;
  /** @type {HTMLElement | null} */
  #sqlBox = null;
  /** @type {Promise<unknown>} */
  #queue;
  #pending = 0;
  #open = true;
  #page;
  #health;

  /** @param {Page} page @param {Promise<Health>} health @param {string} [id] That of a stored conversation. */
  constructor(page, health, id) {
    this.id = id ?? newId();
    this.#page = page;
    this.#health = health;
    this.thread = new Thread(this.id, page.scroll, () => this.#threadChanged());
    page.list.select(this.id);
    page.drawer.show(false);
    fill(byId("uploads"));
    fill(byId("tables"));
    this.#queue = health.then(() => this.#load(Boolean(id)));
    this.#show();
  }

  leave() {
    this.#open = false;
    this.thread.leave();
  }

  /** One after another, so that tables are named in the order given. @param {File[]} files */
  addFiles(files) {
    if (files.length && !this.thread.empty) this.#page.drawer.show(true);
    for (const file of files) {
      const turn = this.#queue.then(() => this.#health);
      this.#queue = this.#add(upload(this.id, file, turn, () => this.addFiles([file])));
    }
  }

  addSample() {
    return this.#add(api("POST", sessionUrl(this.id, "sample")));
  }

  /** It keeps its text and its result while this conversation is open. */
  openSqlBox() {
    this.#sqlBox ??= sqlBox(this.id, this.#data?.tables[0]?.name, () => this.#stored());
    openDialog("Run SQL", this.#sqlBox, "large");
  }

  /** @param {boolean} stored */
  async #load(stored) {
    try {
      /** @type {Session} */
      const loaded = await api("GET", stored ? `${sessionUrl(this.id)}?html=true` : sessionUrl(this.id, "tables"));
      if (!this.#open) return;
      if (stored) this.thread.restore(loaded);
      this.#showData(loaded, []);
      this.thread.empty ? this.#page.scroll.toStart() : this.#page.scroll.toEnd();
    } catch (error) {
      if (!this.#open) return;
      if (stored && error instanceof ApiError && error.status === 404) {
        toast("That conversation has expired or was deleted, so this is a new one.");
        location.replace("#");
      } else {
        fill(
          byId("thread"),
          problem(sentence(error), () => location.reload()),
        );
      }
    }
  }

  /** @param {Promise<Tables | null>} adding */
  async #add(adding) {
    this.#pending++;
    this.#show();
    try {
      const added = await adding;
      if (added) await this.#refreshData(added).catch((error) => toast(sentence(error)));
    } finally {
      this.#pending--;
      this.#show();
    }
  }

  /** @param {Tables} [added] Its notes also tell of a file that was replaced. */
  async #refreshData(added) {
    /** @type {Tables} */
    const data = await api("GET", sessionUrl(this.id, "tables"));
    this.#stored();
    if (!this.#open) return;
    const fresh = new Map(added?.tables.map((table) => [table.name, table]));
    data.tables = data.tables.map((table) => fresh.get(table.name) ?? table);
    this.#showData(data, [...fresh.keys()]);
    if (document.activeElement === document.body || byId("welcome").matches(":focus-within")) {
      this.#page.composer.focus();
    }
  }

  /** @param {Tables} data @param {string[]} newest */
  #showData(data, newest) {
    this.#data = data;
    fill(byId("tables"), ...tableCards(this.id, data, () => this.#refreshData(), newest));
    fill(byId("starters"), ...data.suggestions.map((text) => suggestion(text, () => this.thread.ask(text, true))));
    this.#show();
  }

  /** The server has this conversation now, so a reload should come back to it. */
  #stored() {
    if (this.#open) history.replaceState(null, "", `#${this.id}`);
    this.#page.list.refresh();
  }

  #threadChanged() {
    if (this.thread.saved) this.#stored();
    this.#show();
  }

  #show() {
    if (!this.#open) return;
    const { empty, running } = this.thread;
    const tables = this.#data?.tables.length ?? 0;
    byId("start").hidden = !(empty && this.#data);
    byId("welcome").hidden = tables > 0;
    byId("ready").hidden = tables === 0;
    byId("open-data").hidden = empty;
    byId("save").hidden = empty;
    byId("table-count").textContent = String(tables);
    const home = byId(empty ? "start" : "drawer-body");
    if (byId("data").parentElement !== home) home.append(byId("data"));
    this.#page.composer.show(running ? "answering" : this.#data && !this.#pending ? "ready" : "loading");
  }
}
