/** A project in this tab: its board, its data and its instructions. A question starts a conversation in it. */

import { suggestion } from "./answer.js";
import { ApiError, api, projectPlace, sentence, sessionUrl } from "./api.js";
import { Board } from "./board.js";
import { repaintCharts } from "./chart.js";
import { arrange, button, byId, fill, h } from "./dom.js";
import { Draft } from "./drafts.js";
import { announce, download, toast, told } from "./feedback.js";
import { shorten } from "./format.js";
import { HoldingsView } from "./holdings.js";
import { mayPass } from "./retry.js";
import { Saver } from "./saving.js";
import { Tabs } from "./tabs.js";
import { Tray } from "./tray.js";
import { Uploads } from "./uploads.js";

/** @import { Page } from "./conversation.js" */
/** @import { Asking, Project, Table, Tables } from "./types.js" */
/** @typedef {{name: string, replaced: boolean}} Dropped */
/**
 * @typedef {object} Keeper
 * @property {(view: ProjectView) => void} gone
 * @property {(project: string, asking: Asking) => Promise<void>} start
 */

/** A database changes with no sign of it, so a board that is opened after this long runs again. */
const FRESH_MS = 60_000;
const EMPTY = "Ask a question below, and press “Save to board” under its answer. It then stays up to date here.";

/** Only a file that joins a table, or replaces one, changes the board. @param {Dropped[]} dropped @param {Table[]} tables */
function whereTheyWent(dropped, tables) {
  const fate = (/** @type {Dropped} */ { name, replaced }) => {
    if (replaced) return "replaced what had the same name";
    const own = tables.filter(({ file }) => file === name).map((table) => table.name);
    const whole = tables.find(({ members }) => members?.some((member) => own.includes(member)));
    if (whole) return `joined the table ${whole.name}`;
    if (!own.length) return "came in";
    return `became the new ${own.length > 1 ? "tables" : "table"} ${shorten(own.join(", "), 120)}`;
  };
  const subject = (/** @type {Dropped[]} */ files) => (files.length > 1 ? `${files.length} files` : files[0].name);
  return [...Map.groupBy(dropped, fate)].map(([what, files]) => `${subject(files)} ${what}.`);
}

export class ProjectView {
  #open = false;
  #loads = 0;
  #leftAt = 0;
  /** Goes up to have every tile run again. */
  #visit = 0;
  /** @type {Project | null} */
  #project = null;
  /** A question that waits for the uploads. @type {Asking | undefined} */
  #waiting;
  /** The files that were just added. @type {Dropped[]} */
  #dropped = [];
  #tray = new Tray(() => this.#show());
  #tables = h("div", { class: "table-cards" });
  #starters = h("div", { class: "suggestions" });
  #empty = h("div", { class: "empty" }, h("h2", {}, "Nothing on the board yet"), h("p", {}, EMPTY), this.#starters);
  #boardTools;
  #tabs;
  #element;
  #data;
  #board;
  #saver;
  #uploads;
  #page;
  #keeper;

  /** @param {Page} page @param {Keeper} keeper @param {string} project */
  constructor(page, keeper, project) {
    this.project = project;
    this.id = projectPlace(project);
    this.draft = new Draft(this.id);
    // A reload ended the upload that a question waited for.
    this.#giveBack(this.draft.kept.waiting);
    this.#page = page;
    this.#keeper = keeper;
    const changed = () => this.catchUp();
    this.#data = new HoldingsView(this.id, changed);
    this.#saver = new Saver({ home: async () => this.id, project: async () => ({ id: project }), changed });
    this.#board = new Board(this.id, this.#saver, changed);
    this.#uploads = new Uploads(() => this.id, {
      ready: () => page.health,
      added: (added, name) => this.#added(added, name),
      missed: () => this.#stopWaiting(),
      refused: (text) => void (this.#open ? this.catchUp() : toast(text)),
      changed: () => this.#show(),
    });
    const report = told(() => download(sessionUrl(this.id, "report.html")));
    this.#boardTools = [
      button("Run again", () => this.#board.refresh(), { icon: "redo", class: "icon" }),
      button("Download report", report, { icon: "download", class: "primary" }),
    ];
    const add = button("Add files", () => byId("files").click(), { icon: "upload", class: "outlined" });
    /** @type {[string, HTMLElement][]} */
    const panels = [
      ["Board", h("div", {}, this.#empty, this.#board.element)],
      ["Data", h("div", {}, this.#tables)],
      ["Instructions", h("div", {}, this.#data.instructions.element)],
    ];
    this.#tabs = new Tabs("Project", panels, () => this.#show());
    const head = h(
      "header",
      {},
      this.#tabs.element,
      h("div", { class: "row" }, this.#boardTools[0], add, this.#boardTools[1]),
    );
    this.#element = h("div", {}, head, ...panels.map(([, panel]) => panel));
  }

  open() {
    this.#open = true;
    if (Date.now() - this.#leftAt > FRESH_MS) this.#visit++;
    this.#page.list.select(this.id);
    this.#page.drawer.show(false);
    for (const id of ["start", "save", "keep", "open-data"]) byId(id).hidden = true;
    for (const id of ["thread", "tables", "instructions", "starters"]) fill(byId(id));
    this.#show();
    repaintCharts();
    this.#page.scroll.toStart();
    this.catchUp();
  }

  leave() {
    this.#open = false;
    this.#leftAt = Date.now();
    fill(byId("project"));
  }

  close() {
    if (this.#open) this.leave();
    this.#loads++;
    this.#waiting = undefined;
    this.#uploads.cancel();
    this.draft.clear();
  }

  /** @param {Asking} asking @returns Whether it was taken. */
  ask(asking) {
    if (this.#waiting) {
      toast("A question is waiting already.");
      return false;
    }
    this.#waiting = asking;
    this.draft.set({ waiting: asking.text });
    // The question box empties itself first.
    queueMicrotask(() => this.#show());
    return true;
  }

  /** @param {File[]} files */
  addFiles(files) {
    this.#dropped = [];
    this.#tray.clearNotices();
    for (const file of files) this.#uploads.add(file);
  }

  openSqlBox() {
    this.#data.openSqlBox(this.#saver, () => {});
  }

  /** Shows what the server has now. Of calls that overlap, the last one counts. */
  async catchUp() {
    const mine = ++this.#loads;
    await this.#page.health;
    this.#page.list.refresh();
    try {
      /** @type {Project} */
      const project = await api("GET", sessionUrl(this.id));
      if (mine !== this.#loads) return;
      this.#project = project;
      this.#tray.loaded();
      this.#setData(project);
    } catch (error) {
      if (mine !== this.#loads) return;
      if (error instanceof ApiError && error.status === 404) return this.#keeper.gone(this);
      this.#tray.notLoaded(sentence(error), mayPass(error) ? () => this.catchUp() : undefined);
    }
    this.#show();
  }

  /** @param {Project} project */
  #setData(project) {
    const { questions, instructions, suggestions = [] } = project;
    if (this.#data.set(project)) {
      const none = h("p", { class: "empty" }, "There are no tables yet. Drop a file anywhere on this page.");
      fill(this.#tables, ...this.#data.cards, !this.#data.cards.length && none);
      fill(this.#starters, ...suggestions.map((text) => suggestion(text, () => this.ask({ text, suggested: true }))));
    }
    this.#tabs.showCounts([questions.length, this.#data.tableCount, instructions.length]);
    this.#empty.hidden = questions.length > 0;
  }

  /** @param {Tables} added @param {string} name */
  async #added(added, name) {
    this.#dropped.push({ name, replaced: Boolean(this.#project?.files.some((file) => file.name === name)) });
    this.#data.newest = added;
    await this.catchUp();
    const news = whereTheyWent(this.#dropped, this.#project?.tables ?? []);
    this.#tray.clearNotices();
    for (const text of news) this.#tray.say(text);
    (this.#open ? announce : toast)(news.join(" "));
  }

  /** Puts a question in the box, ahead of what is there. @param {string | undefined} text */
  #giveBack(text) {
    this.draft.set({ waiting: undefined, text: [text, this.draft.kept.text].filter(Boolean).join("\n\n") });
  }

  #stopWaiting() {
    this.#giveBack(this.#waiting?.text);
    this.#waiting = undefined;
    this.#show();
  }

  /** @param {Asking} asking */
  async #start(asking) {
    this.#waiting = undefined;
    try {
      await this.#keeper.start(this.project, asking);
      this.draft.set({ waiting: undefined });
    } catch (error) {
      this.#giveBack(asking.text);
      this.#tray.say(sentence(error));
      this.catchUp();
    }
  }

  #show() {
    if (!this.#open) return;
    const sending = this.#uploads.sending.length > 0;
    if (this.#waiting && !sending) this.#start(this.#waiting);
    const project = this.#project;
    arrange(byId("project"), project ? [this.#element] : []);
    const onBoard = this.#tabs.selected === 0;
    for (const tool of this.#boardTools) tool.hidden = !project?.questions.length || !onBoard;
    // Twelve files that are dropped together run the board once.
    if (project && onBoard && !sending) {
      const data = [project.files.map(({ version }) => version), project.tables.map(({ name, sql }) => [name, sql])];
      this.#board.show(project.questions, JSON.stringify([this.#visit, data]));
    }
    this.#tray.draw(this.#uploads.rows, this.#waiting?.text, () => this.#stopWaiting());
    this.#page.composer.show(this.draft.kept.text ?? "", false);
  }
}
