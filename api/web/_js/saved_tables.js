/** What a saved table's card has that a file's does not: its SQL, why it no longer runs, and ways to change it. */

import { api, projectPlace, remove, sessionUrl } from "./api.js";
import { formDialog, sqlDialog } from "./dialogs.js";
import { button, h } from "./dom.js";
import { problem, told } from "./feedback.js";
import { icon } from "./icons.js";

/** @import { Table } from "./types.js" */

/** @param {string} session @param {Table} table @param {HTMLElement} title @param {() => Promise<void>} changed */
export function brokenCard(session, table, title, changed) {
  const state = h("span", { class: "count broken" }, "No longer runs");
  const summary = h("summary", {}, icon("table"), h("span", { class: "titles" }, title), state);
  const why = problem(table.error ?? "");
  return h("details", { class: "card table-card" }, summary, why, savedTableFoot(session, table, changed));
}

/** @param {string} session @param {Table} table @param {() => Promise<void>} changed */
export function savedTableFoot(session, { name, sql = "", sql_source, home = session, project, in_project }, changed) {
  const save = (/** @type {string} */ place, text = sql) =>
    api("POST", sessionUrl(place, "tables"), { name, sql: text, source: sql_source });
  const drop = () => remove(sessionUrl(home, "tables", name));
  const edit = () => sqlDialog(name, sql, (text) => save(home, text).then(changed));
  const confirm = () => {
    const warning = h("p", {}, `Saved tables and tiles that read ${name} will stop working. Earlier answers stay.`);
    formDialog("Remove this table?", { verb: "Remove", action: () => drop().then(changed), danger: true }, warning);
  };
  const share = told(() =>
    save(projectPlace(project ?? ""))
      .then(drop)
      .finally(changed),
  );
  const footer = h(
    "footer",
    {},
    h("span", { class: "hint name" }, project && !in_project ? "Saved in this conversation only" : "Saved table"),
    Boolean(project) && !in_project && button("Move to project", share, { icon: "folder" }),
    button("Edit SQL", edit, { icon: "code" }),
    button("Remove", confirm, { icon: "trash" }),
  );
  const foot = document.createDocumentFragment();
  foot.append(h("details", { class: "saved-sql" }, h("summary", {}, "Its SQL"), h("pre", {}, sql)), footer);
  return foot;
}
