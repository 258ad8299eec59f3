/** Keeping a result: as a table, or as a saved question on a project's board. */

import { ApiError, api, newId, projectPlace, sessionUrl } from "./api.js";
import { field, formDialog } from "./dialogs.js";
import { button, h, select } from "./dom.js";
import { notice, toast, told } from "./feedback.js";
import { shorten } from "./format.js";
import { icon } from "./icons.js";
import { moveInto, projectName } from "./project_dialogs.js";

/** @import { Conversations } from "./conversations.js" */
/** @import { HoldingsView } from "./holdings.js" */
/** @import { Chart, Result, SavedQuestion } from "./types.js" */
/** @typedef {{result: Result, chart: Chart | null}} Shown A result as it is on the page. */
/**
 * @typedef {object} Owner
 * @property {(sql: string) => Promise<string>} home Where a table goes that is saved from this query.
 * @property {(sql: string) => Promise<{id: string, made?: string}>} project With its name, if it had to be made.
 * @property {() => Promise<unknown>} changed
 */

export class Saver {
  /** @type {{project: string | null, questions: SavedQuestion[]}} */
  #board = { project: null, questions: [] };
  #boardChanges = new EventTarget();
  #owner;

  /** @param {Owner} owner */
  constructor(owner) {
    this.#owner = owner;
  }

  /** What the project's board has now. @param {string | null} project @param {SavedQuestion[]} questions */
  setBoard(project, questions) {
    this.#board = { project, questions };
    this.#boardChanges.dispatchEvent(new Event("change"));
  }

  /** "Save to board", or a link to the board while that has one of these results. @param {() => Shown[]} results @param {() => string} title */
  boardButton(results, title) {
    const save = told(() => this.toBoard(results(), title(), () => link.focus()));
    const saving = button("Save to board", save, { icon: "pin", class: "pin" });
    const link = h("a", { class: "button" }, icon("check"), "On the board");
    const current = () => {
      const { project, questions } = this.#board;
      const isSaved = (/** @type {Shown} */ { result: { sql, source = "files" } }) =>
        questions.some((one) => one.sql === sql && one.source === source);
      link.href = `#${projectPlace(project ?? "")}`;
      return results().some(isSaved) ? link : saving;
    };
    let shown = current();
    this.#boardChanges.addEventListener("change", () => {
      const next = current();
      if (next !== shown) shown.replaceWith(next);
      shown = next;
    });
    return shown;
  }

  /** @param {Result} result */
  asTable({ sql, source }) {
    const name = h("input", {
      required: true,
      autocapitalize: "off",
      spellcheck: "false",
      placeholder: "For example: paid_orders",
    });
    const action = async () => {
      const home = await this.#owner.home(sql);
      const saved = await api("POST", sessionUrl(home, "tables"), { name: name.value, sql, source });
      await this.#owner.changed();
      toast(`It is saved as the table ${saved.tables[0].name}.`);
    };
    const about = "It can be asked about like any other table, and follows its data when that changes.";
    formDialog("Save as a table", { verb: "Save", action }, h("p", {}, about), field("Table name", name));
  }

  /**
   * Saves at once if it can. Otherwise it asks for a title, and for which of several results.
   * @param {Shown[]} results @param {string} question Empty if there is none that stands alone.
   * @param {() => void} [saved]
   */
  async toBoard(results, question, saved) {
    if (results.length > 1 || !question) return this.#askTitle(results, question, "", saved);
    try {
      await this.#save(results[0], question, saved);
    } catch (error) {
      // It is a follow-up, or too long.
      if (!(error instanceof ApiError && (error.status === 422 || error.message.endsWith("give it a title."))))
        throw error;
      this.#askTitle(results, question, error.message, saved);
    }
  }

  /** @param {Shown[]} results @param {string} question @param {string} why @param {() => void} [saved] */
  #askTitle(results, question, why, saved) {
    const title = h("input", { required: true, value: question, placeholder: "For example: Revenue by month" });
    const names = (/** @type {Shown} */ { result }) => shorten(result.columns.map(({ name }) => name).join(", "), 60);
    const which = select(
      "Result",
      results.map((shown, at) => [String(at), `${at + 1}. ${names(shown)}`]),
      String(results.length - 1),
    );
    formDialog(
      "Save to the board",
      { verb: "Save", action: () => this.#save(results[Number(which.value)], title.value, saved) },
      why !== "" && notice(why),
      results.length > 1 &&
        notice("This answer has several results, and a tile shows one. Pick it, and give it a title that fits."),
      field("Title", title),
      results.length > 1 && field("Result", which),
    );
    title.select();
  }

  /** @param {Shown} shown @param {string} question @param {() => void} [saved] */
  async #save({ result: { sql, source }, chart }, question, saved) {
    const { id, made } = await this.#owner.project(sql);
    await api("POST", sessionUrl(projectPlace(id), "questions"), { question, sql, source, chart: chart ?? undefined });
    await this.#owner.changed();
    toast(made ? `It is on the board of a new project, “${made}”.` : "It is on the project’s board.");
    saved?.();
  }
}

/**
 * What is saved goes to the conversation's project. A saved question makes one if there is none.
 * @param {string} session @param {HoldingsView} view @param {Conversations} list @param {() => Promise<void>} changed
 */
export function conversationSaver(session, view, list, changed) {
  /** A project cannot read what only one of its conversations has, so that moves into it. @param {string} sql */
  const readyProject = async (sql) => {
    // Another tab may have made it.
    await changed();
    const id = view.data?.project;
    if (id && view.ownTables.some((name) => sql.toLowerCase().includes(name))) await moveInto(session, id);
    return id;
  };
  /** @param {string} sql */
  const findOrMake = async (sql) => {
    const existing = await readyProject(sql);
    if (existing) return { id: existing };
    const [id, made] = [newId(), projectName(view.data, list.projects)];
    await moveInto(session, id, made);
    await changed();
    return { id, made };
  };
  /** Two answers that are saved at once must not make two projects. @type {Promise<unknown>} */
  let last = Promise.resolve();
  return new Saver({
    changed,
    home: (sql) => readyProject(sql).then(() => view.home),
    project: (sql) => {
      const found = last.then(() => findOrMake(sql));
      last = found.catch(() => null);
      return found;
    },
  });
}
