/** Which conversation or project is open, and those that this tab keeps meanwhile. The address's fragment names the open one. */

import { api, newId, projectPlace, sessionUrl } from "./api.js";
import { Conversation } from "./conversation.js";
import { byId } from "./dom.js";
import { Draft, unstoredIds } from "./drafts.js";
import { toast } from "./feedback.js";
import { ProjectView } from "./project.js";

/** @import { Keeper, Page } from "./conversation.js" */
/** @import { Panel } from "./frame.js" */
/** @import { Asking } from "./types.js" */

/** How many are kept that have no unfinished work. */
const RECENT = 4;

export class Navigation {
  /** The open one is last. @type {Conversation[]} */
  #kept;
  /** By their places. @type {Map<string, ProjectView>} */
  #projects = new Map();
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

  /** The open one, unless a project is open. */
  get conversation() {
    return this.current instanceof Conversation ? this.current : undefined;
  }

  /** Opens a new conversation in a project. @param {string} project @param {Asking} [asking] */
  async startIn(project, id = newId(), asking = undefined) {
    await api("PUT", sessionUrl(projectPlace(project), "sessions", id));
    if (id !== this.current.id) history.pushState(null, "", `#${id}`);
    this.#navigate();
    if (asking) this.current.ask(asking);
  }

  startNew() {
    if (location.hash) history.pushState(null, "", location.pathname);
    this.#navigate();
  }

  /** For one that is deleted. @param {string} id */
  forget(id) {
    this.#kept.find((one) => one.id === id)?.close();
    this.#kept = this.#kept.filter((one) => one.id !== id);
    this.#projects.get(id)?.close();
    this.#projects.delete(id);
    new Draft(id).clear();
    if (id !== this.current.id) return this.#list();
    history.replaceState(null, "", location.pathname);
    this.#navigate();
  }

  /** @param {string} id */
  #project(id) {
    /** @type {import("./project.js").Keeper} */
    const keeper = {
      gone: (view) => this.#gone(view, "was deleted or does not exist"),
      start: (project, asking) => this.startIn(project, newId(), asking),
    };
    const view = this.#projects.get(projectPlace(id)) ?? new ProjectView(this.#page, keeper, id);
    this.#projects.set(view.id, view);
    return view;
  }

  /** @returns {Conversation | ProjectView} */
  #addressed() {
    const project = location.hash.match(/^#projects\/([\w-]{1,64})$/)?.[1];
    if (project) return this.#project(project);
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

  /** The server no longer has it. What the user had typed moves to a new one. @param {Conversation | ProjectView} conversation @param {string} why */
  #gone(conversation, why) {
    const { id, draft } = conversation;
    const typed = draft.texts.join("\n\n");
    const title = this.#page.list.titleOf(id);
    const kind = conversation instanceof ProjectView ? "project" : "conversation";
    const news = `${title ? `The ${kind} “${title}”` : `That ${kind}`} ${why}`;
    const wasOpen = conversation === this.current;
    this.forget(id);
    if (!wasOpen && !typed) return toast(`${news}.`);
    const blank = this.#kept.find((one) => one.blank) ?? new Conversation(this.#page, this.#keeper);
    if (!this.#kept.includes(blank)) this.#kept.unshift(blank);
    if (typed) blank.giveBack(typed);
    const fresh = `${news}, so this is a new ${kind === "project" ? "conversation" : "one"}.`;
    wasOpen ? blank.notify(fresh) : toast(`${news}. Your text is in a new conversation.`);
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
