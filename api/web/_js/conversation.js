/** A conversation in this tab: its data, its messages and its unfinished work, which goes on while another is open. */

import { suggestion } from "./answer.js";
import { ApiError, api, newId, sentence, sessionUrl } from "./api.js";
import { repaintCharts } from "./chart.js";
import { arrange, byId, fill } from "./dom.js";
import { Draft } from "./drafts.js";
import { announce, inView, toast } from "./feedback.js";
import { HoldingsView } from "./holdings.js";
import { keepDialog } from "./project_dialogs.js";
import { mayPass, retryIfKeyed } from "./retry.js";
import { conversationSaver } from "./saving.js";
import { BUSY, Thread } from "./thread.js";
import { Tray } from "./tray.js";
import { Uploads } from "./uploads.js";

/** @import { Composer } from "./composer.js" */
/** @import { Conversations } from "./conversations.js" */
/** @import { Panel } from "./frame.js" */
/** @import { Scroll } from "./scroll.js" */
/** @import { Asking, Health, Session, Tables } from "./types.js" */
/** @typedef {{composer: Composer, list: Conversations, drawer: Panel, scroll: Scroll, health: Promise<Health>}} Page */
/** @typedef {{changed: () => void, gone: (conversation: Conversation, why: string) => void}} Keeper */

const EXPIRED = "This conversation has expired, so a new question starts it afresh, without its files.";
const NOT_ASKED = "Your question was not asked, since a file did not arrive. It is back in the question box.";

export class Conversation {
  /** Something happened in it while another was open. */
  news = false;
  /** @type {Asking | undefined} */
  #waiting;
  /** @type {Promise<void>} */
  #catchingUp = Promise.resolve();
  /** What is on the page is known not to be what the server has. */
  #outdated = true;
  #catchUps = 0;
  #samples = 0;
  #open = false;
  #closed = new AbortController();
  #tray = new Tray(() => this.#show());
  /** What a reload cut short. It is told once the server has said what arrived. */
  #interrupted;
  #view;
  #instructions;
  #saver;
  #uploads;
  #page;
  #keeper;

  /** @param {Page} page @param {Keeper} keeper @param {string} [id] */
  constructor(page, keeper, id) {
    this.id = id ?? newId();
    /** It has no address yet, and nothing in it but a draft. */
    this.blank = !id;
    this.draft = new Draft(id ?? "");
    this.stored = !this.blank && !this.draft.kept.unstored;
    this.#interrupted = this.draft.kept;
    this.#page = page;
    this.#keeper = keeper;
    const changed = () => this.#dataChanged();
    this.#view = new HoldingsView(this.id, changed);
    this.#instructions = this.#view.instructions.folded();
    this.#saver = conversationSaver(this.id, this.#view, page.list, changed);
    this.thread = new Thread(this.id, page.scroll, {
      draft: this.draft,
      saver: this.#saver,
      signal: this.#closed.signal,
      isStored: () => this.stored,
      ask: (asking) => this.ask(asking),
      sent: () => this.#sent(),
      started: () => this.#findInList(),
      changed: () => this.#show(),
      catchUp: () => this.catchUp(),
      tell: (text, element) => this.#tell(text, element),
      answered: () => this.#open || this.#tell("The answer is ready.", null),
      notify: (text) => this.notify(text),
      giveBack: (text) => this.giveBack(text),
    });
    this.#uploads = new Uploads(() => this.#view.home, {
      // A file that was sent to a deleted conversation would bring it back.
      ready: () => (this.stored ? this.catchUp() : this.#catchingUp).then(() => page.health),
      added: (added, name) => this.#added(added, `${name} was added${this.#data?.project ? " to the project" : ""}.`),
      missed: () => this.#stopWaiting(NOT_ASKED),
      refused: (text, banner, error) => {
        if (isDeleted(error)) return keeper.gone(this, "was deleted");
        banner.scrollIntoView({ block: "nearest" });
        this.#tell(text, banner);
      },
      changed: () => {
        this.draft.set({ sending: this.#uploads.sending });
        this.#show();
      },
    });
  }

  get busy() {
    return this.thread.running || this.#adding;
  }

  /** A few words on the work that only this tab has, if there is any. */
  get unfinished() {
    const unsaved = this.thread.messages.all.find(({ id }) => !id);
    const words = unsaved?.question.text ?? this.#uploads.firstName ?? this.draft.texts[0];
    return words?.slice(0, 80) ?? this.draft.kept.sending?.[0] ?? (this.busy ? "New conversation" : undefined);
  }

  get #data() {
    return this.#view.data;
  }

  get #adding() {
    return this.#samples > 0 || this.#uploads.sending.length > 0;
  }

  open() {
    this.#open = true;
    this.news = false;
    this.#page.list.select(this.id);
    this.#page.drawer.show(false);
    this.thread.messages.show(true);
    this.#showTables();
    this.#show();
    repaintCharts();
    this.#scrollToWork();
    this.catchUp();
  }

  leave() {
    this.#open = false;
    this.thread.messages.show(false);
  }

  /** A running turn goes on at the server. */
  close() {
    this.leave();
    this.#closed.abort();
    this.#uploads.cancel();
    this.draft.clear();
  }

  /** A question waits for the files that were added before it. @param {Asking} asking @returns Whether it was taken. */
  ask(asking) {
    if (this.thread.running || this.#waiting) {
      toast(this.#waiting ? "A question is waiting already." : BUSY);
      return false;
    }
    this.#claim();
    this.#wait(asking);
    this.#show();
    return true;
  }

  /** @param {File[]} files */
  addFiles(files) {
    if (!files.length) return;
    this.#claim();
    if (!this.thread.empty) this.#page.drawer.show(true);
    for (const file of files) this.#uploads.add(file);
  }

  async addSample() {
    this.#claim();
    this.#samples++;
    this.#show();
    try {
      await this.#added(await api("POST", sessionUrl(this.id, "sample")), "The sample was added.");
    } catch (error) {
      this.#stopWaiting(NOT_ASKED);
      this.notify(sentence(error));
    }
    this.#samples--;
    this.#show();
  }

  openSqlBox() {
    this.#view.openSqlBox(this.#saver, () => this.#findInList());
  }

  keepAsProject() {
    keepDialog(this.id, this.#data, this.#page.list.projects, () => this.#dataChanged());
  }

  /** Says it above the question box, until it is dismissed or something is asked. @param {string} text */
  notify(text) {
    this.#tell(text, this.#tray.say(text));
  }

  /** Puts a question in the box, ahead of what is there. @param {string} text */
  giveBack(text) {
    this.draft.set({ text: [text, this.draft.kept.text].filter(Boolean).join("\n\n") });
    this.#show();
  }

  /** Shows what the server has now. Of calls that overlap, the last one counts. */
  catchUp() {
    const mine = ++this.#catchUps;
    const stale = () => mine !== this.#catchUps || this.#closed.signal.aborted;
    this.#catchingUp = this.#load(stale)
      .catch((error) => stale() || this.#notLoaded(error))
      .then(() => (mine === this.#catchUps ? undefined : this.#catchingUp));
    return this.#catchingUp;
  }

  /** @param {() => boolean} stale */
  async #load(stale) {
    await this.#page.health;
    const listed = this.#findInList();
    if (!this.stored && !this.blank) await listed;
    const { thread, stored } = this;
    const { version } = thread;
    const url = stored ? `${sessionUrl(this.id)}?html=true` : sessionUrl(this.id, "tables");
    // The last two exchanges are enough, unless more than that has changed.
    const brief = stored && !thread.empty;
    /** @type {Session} */
    let loaded = await api("GET", brief ? `${url}&limit=2` : url);
    if (brief && !thread.messages.meets(loaded)) loaded = await api("GET", url);
    if (stale()) return;
    const first = !this.#data;
    this.#outdated = false;
    this.#tray.loaded();
    this.#saver.setBoard(loaded.project ?? null, loaded.project_questions ?? []);
    if (stored && version === thread.version && !thread.running) thread.sync(loaded);
    if (this.#view.set(loaded)) this.#showTables();
    if (first) this.#recover(loaded);
    this.#show();
    if (first && this.#open) this.#scrollToWork();
    retryIfKeyed();
  }

  /** Unless it is outdated, what is on the page serves until the next try. @param {unknown} error */
  #notLoaded(error) {
    const missing = this.stored && error instanceof ApiError && error.status === 404;
    if (isDeleted(error)) return this.#keeper.gone(this, "was deleted");
    if (missing && !this.#data) return this.#keeper.gone(this, "has expired or does not exist");
    if (missing) return this.#tray.notLoaded(EXPIRED, undefined);
    if (!this.#outdated) return;
    this.#stopWaiting();
    this.#tray.notLoaded(sentence(error), mayPass(error) ? () => this.catchUp() : undefined);
  }

  /** @param {Tables} data */
  #recover({ files }) {
    const { waiting, unsent, sending = [] } = this.#interrupted;
    const lost = sending.filter((name) => !files.some((file) => file.name === name));
    this.draft.set({ waiting: this.#waiting?.text, unsent: undefined, sending: this.#uploads.sending });
    if (waiting) this.giveBack(waiting);
    if (unsent && !this.thread.messages.find(unsent.id)) this.giveBack(unsent.text);
    if (lost.length) this.notify(`The page was closed while sending ${lost.join(", ")}, so add that again.`);
  }

  #dataChanged() {
    this.#outdated = true;
    return this.catchUp();
  }

  /** @param {Tables} added @param {string} text */
  async #added(added, text) {
    this.#view.newest = added;
    await this.#dataChanged();
    if (this.#open) byId("drawer-body").scrollTop = 0;
    this.#tell(text, this.#view.cards[0] ?? null);
    if (this.#open && (document.activeElement === document.body || byId("welcome").matches(":focus-within"))) {
      this.#page.composer.focus();
    }
  }

  /** It gets an address with its first work, so that the user can come back to it. */
  #claim() {
    if (!this.blank) return;
    this.blank = false;
    this.draft.moveTo(this.id);
    this.draft.set({ unstored: true });
    if (this.#open) history.replaceState(null, "", `#${this.id}`);
  }

  async #findInList() {
    const listed = await this.#page.list.refresh();
    if (this.stored || this.#closed.signal.aborted || !listed.some(({ id }) => id === this.id)) return;
    this.#claim();
    this.stored = true;
    this.draft.set({ unstored: undefined });
    this.#show();
  }

  /** @param {Asking | undefined} asking */
  #wait(asking) {
    this.#waiting = asking;
    this.draft.set({ waiting: asking?.text });
  }

  /** @param {string} [why] */
  #stopWaiting(why) {
    const text = this.#waiting?.text;
    if (!text) return;
    this.#wait(undefined);
    this.giveBack(text);
    if (why) this.notify(why);
  }

  #sent() {
    this.#tray.clearNotices();
    const elsewhere = document.activeElement?.closest("dialog, .panel, textarea:read-write");
    if (this.#open && !elsewhere) this.#page.composer.focus();
  }

  /** @param {string} text @param {Element | null} element It says the same, where the user may not be looking. */
  #tell(text, element) {
    if (this.#closed.signal.aborted) return;
    if (this.#open) {
      if (!inView(element)) toast(text);
      if (!element?.closest("[role=alert]") || document.querySelector("dialog")) announce(text);
      return;
    }
    this.news = true;
    this.#keeper.changed();
    toast(`In “${this.#page.list.titleOf(this.id) ?? "another conversation"}”: ${text}`);
  }

  #scrollToWork() {
    this.thread.empty ? this.#page.scroll.toStart() : this.#page.scroll.toEnd();
    byId("thread").querySelector(".editing")?.scrollIntoView({ block: "nearest" });
  }

  #showTables() {
    if (!this.#open) return;
    const starter = (/** @type {string} */ text) => suggestion(text, () => this.ask({ text, suggested: true }));
    fill(byId("tables"), ...this.#view.cards);
    fill(byId("starters"), ...(this.#data?.suggestions.map(starter) ?? []));
  }

  #show() {
    if (this.#closed.signal.aborted) return;
    const asking = this.#waiting;
    if (asking && this.#data && !this.busy) {
      this.#wait(undefined);
      return this.thread.ask(asking);
    }
    this.#keeper.changed();
    if (!this.#open) return;
    const { empty, running } = this.thread;
    const tables = this.#view.tableCount;
    byId("start").hidden = !(empty && this.#data);
    byId("welcome").hidden = tables > 0;
    byId("ready").hidden = tables === 0;
    byId("open-data").hidden = empty;
    byId("save").hidden = empty;
    byId("keep").hidden = !this.stored || !this.#data || Boolean(this.#data.project);
    arrange(byId("instructions"), empty && !this.#view.instructions.count ? [] : [this.#instructions]);
    byId("table-count").textContent = String(tables);
    const home = byId(empty ? "start" : "drawer-body");
    if (byId("data").parentElement !== home) home.append(byId("data"));
    if (empty && !byId("drawer").hidden) this.#page.drawer.show(false);
    const hadFocus = byId("tray").matches(":focus-within");
    this.#tray.draw(this.#uploads.rows, asking?.text, () => this.#stopWaiting());
    if (hadFocus && document.activeElement === document.body) this.#page.composer.focus();
    this.#page.composer.show(this.draft.kept.text ?? "", running);
  }
}

/** An expired conversation gives 404 too, with another sentence. @param {unknown} error */
function isDeleted(error) {
  return error instanceof ApiError && error.status === 404 && error.message.endsWith("was deleted.");
}
