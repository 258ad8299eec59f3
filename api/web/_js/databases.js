/** The server's live databases: how they are doing, and the local owner's dialog that connects one. */

import { api } from "./api.js";
import { field, form, formDialog, openDialog } from "./dialogs.js";
import { button, byId, fill, h, onPress } from "./dom.js";
import { notice, problem, toast } from "./feedback.js";
import { icon } from "./icons.js";

/** @import { Database, Health } from "./types.js" */

const FIRST_WAIT = 3000;
const LONGEST_WAIT = 120_000;
/** @type {Record<string, string>} */
const ENGINES = { postgres: "PostgreSQL", mysql: "MySQL", trino: "Trino" };
const STATES = { ready: "Connected", connecting: "Connecting…", unavailable: "Unavailable" };
const EXAMPLES = [
  "postgresql://user:password@host:5432/shop",
  "mysql://user:password@host:3306/shop",
  "trino://user@host:8080/catalog/schema",
];

/** @type {Database[]} */
let known = [];
let retry = 0;
let wait = FIRST_WAIT;
let changed = () => {};
const list = h("ul", { class: "databases", "aria-label": "Databases" });

export const databaseNames = () => known.map(({ name }) => name);

/** @param {string} name */
function engineOf(name) {
  return ENGINES[known.find((one) => one.name === name)?.dialect ?? ""] ?? "Database";
}

/** Its tables may be drawn before its engine is known. @param {string} name */
export const engineLabel = (name) => h("span", { "data-engine": name }, engineOf(name));

/** One that is not ready is asked about again, so it comes back by itself. */
async function refresh() {
  clearTimeout(retry);
  const before = JSON.stringify(known);
  known = (await api("GET", "api/databases").catch(() => ({ databases: known }))).databases;
  clearTimeout(retry);
  const isDown = known.some(({ status, dialect }) => status !== "ready" && dialect);
  if (isDown) retry = setTimeout(whenSeen, wait);
  wait = isDown ? Math.min(2 * wait, LONGEST_WAIT) : FIRST_WAIT;
  if (JSON.stringify(known) === before) return;
  fill(list, ...known.map(row));
  fill(byId("outages"), ...known.map((one) => one.problem !== null && problem(one.problem, refresh)));
  for (const label of document.querySelectorAll("[data-engine]")) {
    label.textContent = engineOf(label.getAttribute("data-engine") ?? "");
  }
  changed();
}

function whenSeen() {
  document.hidden ? document.addEventListener("visibilitychange", whenSeen, { once: true }) : refresh();
}

/** @param {Database} database */
function row({ name, status, problem: cause, removable }) {
  const action = () => api("DELETE", `api/databases/${name}`).then(refresh);
  const warning = h("p", {}, `Its URL is forgotten. Earlier answers and tables saved from ${name} stay.`);
  const confirm = () => formDialog(`Disconnect ${name}?`, { verb: "Disconnect", action, danger: true }, warning);
  const state = [engineOf(name), STATES[status], !removable && "set on the server"].filter(Boolean).join(" · ");
  return h(
    "li",
    {},
    icon("database"),
    h(
      "div",
      {},
      h("strong", {}, name),
      h("span", { class: "hint" }, state),
      cause && h("span", { class: "hint" }, cause),
    ),
    removable && button(`Disconnect ${name}`, confirm, { icon: "trash", class: "icon" }),
  );
}

/** The database's own name, which is the first step of a URL's path. @param {string} url */
function nameFor(url) {
  const stem = url.slice(url.lastIndexOf("@") + 1).match(/^(?:\w+:\/\/)?[^/]+\/(\w[^/?]*)/)?.[1] ?? "database";
  return stem.toLowerCase().replace(/\W+/g, "_").slice(0, 40);
}

function openDatabases() {
  const plain = { autocomplete: "off", spellcheck: "false", autocapitalize: "off" };
  const url = h("input", { ...plain, type: "password", required: true });
  const name = h("input", { ...plain, pattern: "\\w{1,40}", title: "Letters, digits and underscores" });
  const reveal = h("input", { type: "checkbox" });
  reveal.addEventListener("change", () => url.setAttribute("type", reveal.checked ? "text" : "password"));
  const action = async () => {
    const chosen = name.value || nameFor(url.value);
    const { can_write } = await api("PUT", `api/databases/${encodeURIComponent(chosen)}`, { url: url.value });
    known = []; // one that was replaced has other tables under the same name
    await refresh();
    dialog.close();
    toast(`${chosen} is connected.${can_write ? " Its account can write, and a read-only one is safer." : ""}`);
  };
  const fields = [
    field("URL", url),
    h("label", { class: "reveal hint" }, reveal, "Show the URL"),
    h("ul", { class: "examples hint", "aria-label": "Examples" }, ...EXAMPLES.map((text) => h("li", {}, text))),
    field("Name (optional)", name),
    notice(
      "Use a read-only account. The URL is kept in a private file on this computer. Table names, sample values " +
        "and results go to the model, and the URL never does.",
    ),
  ];
  const dialog = openDialog("Databases", h("div", {}, list, form({ verb: "Connect", action }, fields)));
  url.focus();
  refresh();
}

/** @param {Health} health @param {() => void} onChange What is in view may have changed. */
export function watchDatabases(health, onChange) {
  changed = onChange;
  for (const opener of [byId("connect"), byId("open-databases")]) {
    opener.hidden = !health.can_connect;
    onPress(opener, openDatabases);
  }
  if (health.has_databases) refresh();
}
