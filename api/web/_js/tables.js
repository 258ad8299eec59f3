/** A conversation's tables: their warnings, columns, first rows and notes. */

import { api, isProject, sentence, sessionUrl } from "./api.js";
import { databaseCards } from "./database_tables.js";
import { formDialog } from "./dialogs.js";
import { button, fill, h } from "./dom.js";
import { problem, warningList } from "./feedback.js";
import { noteFiles } from "./file_versions.js";
import { fixReading } from "./fix_reading.js";
import { counted, kindOf } from "./format.js";
import { Grid } from "./grid.js";
import { icon } from "./icons.js";
import { brokenCard, savedTableFoot } from "./saved_tables.js";

/** @import { DataFile, Table, Tables } from "./types.js" */

const OPEN_TABLES = 3;

/** Sheets of one file differ only at the end of their names, so a name wraps and is never cut. @param {string} name */
function wholeName(name) {
  return h("strong", { class: "name" }, ...name.split(/(?<=_)/).flatMap((piece) => [piece, h("wbr")]));
}

/** @param {string} session @param {DataFile} file @param {() => Promise<void>} changed */
function removeButton(session, { name, home = session }, changed) {
  const action = () => api("DELETE", sessionUrl(home, "files", name)).then(changed);
  const place = isProject(home) ? "the project, for its board and all its conversations" : "this conversation";
  const warning = h("p", {}, `${name} and its tables leave ${place}. Earlier answers stay.`);
  const confirm = () => formDialog("Remove this file?", { verb: "Remove", action, danger: true }, warning);
  return button("Remove", confirm, { icon: "trash" });
}

/**
 * @param {string} session @param {Table} table @param {Table[]} siblings All the tables of its file.
 * @param {DataFile | undefined} file @param {() => Promise<void>} changed
 * @param {HTMLElement} [members] Those of a combined table, which has no file of its own.
 */
function tableCard(session, table, siblings, file, changed, members) {
  if (table.error) return brokenCard(session, table, wholeName(table.name), changed);
  const combines = table.members ? ` · ${counted(table.members.length, "table")} in one` : "";
  const size = `${counted(table.rows ?? 0, "row")} · ${counted(table.columns.length, "column")}${combines}`;
  const summary = h(
    "summary",
    {},
    icon("table"),
    h("span", { class: "titles" }, wholeName(table.name), h("span", { class: "hint" }, size)),
    table.warnings.length > 0 && h("span", { class: "count warned" }, counted(table.warnings.length, "warning")),
    table.notes.length > 0 && h("span", { class: "count" }, counted(table.notes.length, "note")),
  );
  const card = h("details", { class: "card table-card" }, summary);
  const preview = h("div", { class: "preview" });
  const load = async () => {
    fill(preview, h("p", { class: "step" }, h("span", { class: "spinner" }), "Loading the first rows…"));
    try {
      fill(preview, new Grid(session, await api("GET", sessionUrl(session, "tables", table.name))).element);
    } catch (error) {
      fill(preview, problem(sentence(error), load));
    }
  };
  const open = () => {
    const own = file && file.origin !== "shared";
    const foot = table.sql
      ? savedTableFoot(session, table, changed)
      : h(
          "footer",
          {},
          h("span", { class: "hint name" }, own ? table.file : `${table.file}, shared by this server`),
          own &&
            button("Fix reading", () => fixReading(file.home ?? session, table, siblings, file, changed), {
              icon: "sliders",
            }),
          own && removeButton(session, file, changed),
        );
    const notes = table.notes.map((note) => h("li", {}, icon("info"), h("span", {}, note)));
    const columns = table.columns.map((column) => h("li", {}, column.name, " ", h("small", {}, kindOf(column))));
    card.append(warningList(table.warnings), h("ul", { class: "columns", "aria-label": "Columns" }, ...columns));
    card.append(preview, h("ul", { class: "notes", "aria-label": "How it was read" }, ...notes), members ?? foot);
    load();
  };
  card.addEventListener("toggle", open, { once: true });
  return card;
}

/** A combined table's members, folded. @param {Table[]} members @param {(table: Table) => HTMLElement} cardOf */
function memberList(members, cardOf) {
  const summary = h("summary", {}, `Its ${counted(members.length, "table")}`);
  const list = h("details", { class: "members" }, summary);
  list.addEventListener("toggle", () => list.append(h("div", {}, ...members.map(cardOf))), { once: true });
  return list;
}

/**
 * @param {string} session @param {Tables} data @param {() => Promise<void>} changed
 * @param {string[]} newest The tables to show first.
 */
export function tableCards(session, { tables, files }, changed, newest) {
  noteFiles(session, files);
  const inside = new Set(tables.flatMap((table) => table.members ?? []));
  const outside = tables.filter((table) => table.source === "files" && !inside.has(table.name));
  const ordered = outside.toSorted((a, b) => Number(newest.includes(b.name)) - Number(newest.includes(a.name)));
  /** @param {Table} table @returns {HTMLDetailsElement} */
  const cardOf = (table) => {
    const file = files.findLast(({ name }) => name === table.file);
    const siblings = tables.filter((other) => other.file === table.file && !other.members);
    const members = table.members?.flatMap((name) => tables.filter((other) => other.name === name));
    return tableCard(session, table, siblings, file, changed, members && memberList(members, cardOf));
  };
  const cards = ordered.map((table, at) => {
    const card = cardOf(table);
    card.open = at < OPEN_TABLES;
    return card;
  });
  const models = files
    .filter(({ kind }) => kind === "semantic")
    .map((file) => {
      const remove = file.origin !== "shared" && removeButton(session, file, changed);
      const about = h("span", { class: "hint" }, "Semantic model");
      return h("div", { class: "card" }, h("header", {}, icon("sliders"), wholeName(file.name), about, remove));
    });
  return [...cards, ...models, ...databaseCards(session, tables)];
}
