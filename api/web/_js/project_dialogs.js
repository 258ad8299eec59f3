/** Making, renaming and deleting a project. */

import { api, newId, projectPlace, remove, sessionUrl } from "./api.js";
import { field, formDialog } from "./dialogs.js";
import { h, select } from "./dom.js";
import { counted, heading } from "./format.js";

/** @import { ProjectSummary, Tables } from "./types.js" */

const ABOUT =
  "A project keeps this conversation’s files and instructions for every conversation in it. " +
  "Answers that you save stay up to date on its board, and in its report.";

/** After its data, and unlike any other. @param {Tables | null} data @param {ProjectSummary[]} others */
export function projectName(data, others) {
  const shared = new Set(data?.files.filter(({ origin }) => origin === "shared").map(({ name }) => name));
  const tables = data?.tables ?? [];
  const main =
    tables.find(({ members }) => members?.length) ?? tables.find(({ file }) => file && !shared.has(file)) ?? tables[0];
  const word = (main?.source === "files" ? main.name : main?.source) ?? "";
  // A month in the name would be wrong next month.
  const stem = heading(word.replace(/(_\d+)+$/, "").slice(0, 60)) || "My project";
  const taken = new Set(others.map(({ name }) => name.toLowerCase()));
  let name = stem;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${stem} ${number}`;
  return name;
}

/** Moves a conversation, with its data, into a project. @param {string} session @param {string} id @param {string} [name] */
export function moveInto(session, id, name) {
  return api("PUT", sessionUrl(projectPlace(id)), { name, from_session: session });
}

/** @param {string} session @param {Tables | null} data @param {ProjectSummary[]} others @param {() => Promise<void>} kept */
export function keepDialog(session, data, others, kept) {
  const id = newId();
  const name = h("input", { value: projectName(data, others), maxlength: 200, required: true });
  const named = field("Project name", name);
  const existing = others.map((other) => /** @type {[string, string]} */ ([other.id, other.name]));
  const target = select("Keep it in", [["", "A new project"], ...existing], "");
  target.addEventListener("change", () => {
    named.hidden = name.disabled = target.value !== "";
  });
  const action = () => (target.value ? moveInto(session, target.value) : moveInto(session, id, name.value)).then(kept);
  const fields = [h("p", {}, ABOUT), others.length > 0 && field("Keep it in", target), named];
  formDialog("Keep as a project", { verb: "Keep", action }, ...fields);
  name.focus();
  name.select();
}

/** @param {ProjectSummary} project @param {() => Promise<unknown>} changed */
export function renameDialog({ id, name }, changed) {
  const input = h("input", { value: name, maxlength: 200, required: true });
  const url = sessionUrl(projectPlace(id));
  // The same request would make a project that another tab has deleted.
  const action = () =>
    api("GET", url)
      .then(() => api("PUT", url, { name: input.value }))
      .finally(changed);
  const dialog = formDialog("Rename this project", { verb: "Save", action }, field("Name", input));
  input.select();
  return dialog;
}

/** @param {ProjectSummary} project @param {number} conversations @param {() => void} deleted */
export function deleteDialog({ id, name }, conversations, deleted) {
  const action = () => remove(sessionUrl(projectPlace(id))).then(deleted);
  const talks = conversations ? `, its ${counted(conversations, "conversation")}` : "";
  const warning = h("p", {}, `“${name}” will be deleted for good, with its files${talks} and its board.`);
  return formDialog("Delete this project?", { verb: "Delete", action, danger: true }, warning);
}
