/** What a conversation or a project has to ask about: the cards of its tables, its instructions and its SQL box. */

import { isProject, projectPlace } from "./api.js";
import { openDialog } from "./dialogs.js";
import { Instructions } from "./instructions.js";
import { sqlBox } from "./result.js";
import { tableCards } from "./tables.js";

/** @import { Saver } from "./saving.js" */
/** @import { Holdings, Tables } from "./types.js" */

export class HoldingsView {
  /** Null until it is loaded. @type {(Tables & {project: string | null}) | null} */
  data = null;
  /** @type {HTMLElement[]} */
  cards = [];
  /** What was just added. Its notes also tell of a file that was replaced. @type {Tables | undefined} */
  newest;
  /** @type {HTMLElement | null} */
  #sqlBox = null;
  #place;
  #changed;

  /** @param {string} place @param {() => Promise<void>} changed */
  constructor(place, changed) {
    this.#place = place;
    this.#changed = changed;
    this.instructions = new Instructions(() => this.home, changed);
  }

  /** Where new files, tables and instructions go. In a project's conversation, that is the project. */
  get home() {
    return this.data?.project ? projectPlace(this.data.project) : this.#place;
  }

  /** A combined table counts as one. */
  get tableCount() {
    const tables = this.data?.tables ?? [];
    return tables.length - new Set(tables.flatMap(({ members }) => members ?? [])).size;
  }

  /** The names of a conversation's tables that its project does not have. */
  get ownTables() {
    const { tables = [], files = [] } = this.data ?? {};
    const own = files.filter((file) => file.origin !== "shared" && !file.in_project).map(({ name }) => name);
    return tables.filter((table) => (table.sql ? !table.in_project : own.includes(table.file))).map(({ name }) => name);
  }

  /** Cards that have not changed stay open or shut as they are. @param {Holdings} loaded @returns Whether any changed. */
  set({ tables, files, suggestions = [], instructions = [], project_instructions = [], project = null }) {
    const data = { tables, files, suggestions, project };
    const same = !this.newest && JSON.stringify(data) === JSON.stringify(this.data);
    this.data = data;
    const listed = [
      ...project_instructions.map((one) => ({ ...one, home: this.home })),
      ...instructions.map((one) => ({ ...one, home: this.#place })),
    ];
    this.instructions.show(listed, isProject(this.home));
    if (same) return false;
    const fresh = new Map(this.newest?.tables.map((table) => [table.name, table]));
    this.newest = undefined;
    const shown = {
      suggestions,
      tables: tables.map((table) => this.#housed({ ...table, notes: (fresh.get(table.name) ?? table).notes })),
      files: files.map((file) => this.#housed(file)),
    };
    this.cards = tableCards(this.#place, shown, this.#changed, [...fresh.keys()]);
    return true;
  }

  /** It keeps its text and its result. @param {Saver} saver @param {() => void} ran */
  openSqlBox(saver, ran) {
    const tables = this.data?.tables.filter(({ error }) => !error);
    this.#sqlBox ??= sqlBox(this.#place, tables?.find(({ members }) => members) ?? tables?.[0], ran, saver);
    openDialog("Run SQL", this.#sqlBox, "large");
  }

  /** @template {{in_project?: boolean}} T @param {T} held */
  #housed(held) {
    return { ...held, home: held.in_project ? this.home : this.#place, project: this.data?.project ?? null };
  }
}
