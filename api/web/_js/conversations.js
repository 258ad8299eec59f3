/** The list of projects and conversations, with renaming and deleting. */

import { api, projectPlace, remove, sessionUrl } from "./api.js";
import { field, formDialog } from "./dialogs.js";
import { button, byId, fill, h } from "./dom.js";
import { told } from "./feedback.js";
import { icon } from "./icons.js";
import { deleteDialog, renameDialog } from "./project_dialogs.js";

/** @import { ProjectSummary, Summary } from "./types.js" */
/** @typedef {{id: string, title?: string, busy: boolean, news: boolean}} Local One with a title is not stored yet. */

const DAY = 86_400_000;
/** How many conversations are listed under a project other than the open one. */
const LATEST = 2;
const UNTITLED = "New conversation";
const STAYS = "will be deleted for good. Its project’s files and board stay.";

/** @param {Summary} summary */
function age({ updated_at }) {
  if (!updated_at) return "Not saved yet";
  const days = (new Date().setHours(24, 0, 0, 0) - Date.parse(updated_at)) / DAY;
  return days <= 1 ? "Today" : days <= 2 ? "Yesterday" : days <= 8 ? "Past week" : "Earlier";
}

/** @param {ProjectSummary} a @param {ProjectSummary} b */
const byName = (a, b) => a.name.localeCompare(b.name, "en", { numeric: true });

/** @param {string | undefined} id */
const controlsOf = (id) =>
  /** @type {HTMLElement[]} */ ([...byId("conversations").querySelectorAll(`li[data-id="${id}"] > :is(a, button)`)]);

/** Names the open conversation, its project, or both. @param {string | undefined} title @param {ProjectSummary} [project] */
function showWhere(title, project) {
  const name = title ?? project?.name;
  byId("title").textContent = name ?? UNTITLED;
  document.title = name ? `${name} · Tanong` : "Tanong";
  byId("drop-words").textContent = `Drop to add to this ${project ? "project" : "conversation"}`;
  byId("question").setAttribute("placeholder", project && !title ? "Ask about this project" : "Ask a question");
  const crumb = byId("crumb");
  crumb.hidden = !(title && project);
  if (!project) return;
  crumb.setAttribute("href", `#${projectPlace(project.id)}`);
  crumb.title = crumb.ariaLabel = `Open the project ${project.name}`;
  crumb.lastElementChild?.replaceChildren(project.name);
}

export class Conversations {
  /** @type {ProjectSummary[]} */
  projects = [];
  /** @type {Summary[]} */
  #stored = [];
  /** @type {Local[]} */
  #local = [];
  /** Every title seen, so that a conversation can be named after it has gone. @type {Map<string, string>} */
  #titles = new Map();
  #current = "";
  #drawn = "";
  #requests = 0;
  #deleted;
  #startIn;

  /** @param {(place: string) => void} deleted @param {(project: string, unused?: string) => Promise<void>} startIn */
  constructor(deleted, startIn) {
    this.#deleted = deleted;
    this.#startIn = startIn;
  }

  /** @param {string} id */
  select(id) {
    this.#current = id;
    this.#draw();
  }

  /** @param {Local[]} local What this tab knows of them, and the server does not. */
  showLocal(local) {
    this.#local = local;
    this.#draw();
  }

  /** @param {string} id */
  titleOf(id) {
    return this.#titles.get(id);
  }

  /** @returns {Promise<Summary[]>} */
  async refresh() {
    const request = ++this.#requests;
    // The old list serves until the next try, and whatever the user is doing will tell of the failure.
    const [listed, kept] = await Promise.all(
      ["api/sessions", "api/projects"].map((url) => api("GET", url).catch(() => null)),
    );
    if (listed && request === this.#requests) {
      this.#stored = listed.sessions;
      // By name, so that they stay where they are.
      this.projects = kept?.projects.toSorted(byName) ?? this.projects;
      this.#draw();
    }
    return listed?.sessions ?? this.#stored;
  }

  /** @returns {Summary[]} */
  get #all() {
    const unstored = this.#local.flatMap(({ id, title }) =>
      title && !this.#stored.some((other) => other.id === id) ? [{ id, title, updated_at: "" }] : [],
    );
    return [...unstored, ...this.#stored];
  }

  /** @param {string} id */
  #stateOf(id) {
    const local = id === this.#current ? undefined : this.#local.find((one) => one.id === id);
    return local?.busy ? "busy" : local?.news ? "news" : "";
  }

  #draw() {
    const all = this.#all;
    // Drawing it again between the two halves of a click would lose the click.
    const drawn = JSON.stringify([
      this.#current,
      this.projects.map(({ id, name }) => [id, name]),
      all.map((one) => [one.id, one.title, one.project, age(one), this.#stateOf(one.id)]),
    ]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    for (const { id, title } of all) this.#titles.set(id, title);
    for (const { id, name } of this.projects) this.#titles.set(projectPlace(id), name);
    const open = all.find(({ id }) => id === this.#current);
    const project = this.projects.find(({ id }) => id === open?.project || projectPlace(id) === this.#current);
    const loose = all.filter((one) => !this.projects.some(({ id }) => id === one.project));
    const list = byId("conversations");
    const focused = list.querySelector("li:focus-within")?.getAttribute("data-id") ?? undefined;
    const control = controlsOf(focused).findIndex((one) => one.matches(":focus"));
    const groups = [...Map.groupBy(loose, age)].flatMap(([label, some]) => [
      h("h2", {}, label),
      h("ul", {}, ...some.map((summary) => this.#item(summary))),
    ]);
    if (this.projects.length) {
      groups.unshift(h("h2", {}, "Projects"), ...this.projects.flatMap((one) => this.#project(one, one === project)));
    }
    fill(list, ...groups, !groups.length && h("p", { class: "hint" }, "Your conversations will be listed here."));
    if (focused) (controlsOf(focused)[control] ?? byId("new")).focus();
    showWhere(open?.title, project);
  }

  /** @param {ProjectSummary} project @param {boolean} open Whether it or one of its conversations is. */
  #project(project, open) {
    const place = projectPlace(project.id);
    const within = this.#stored.filter((one) => one.project === project.id);
    const deleted = () => {
      this.projects = this.projects.filter(({ id }) => id !== project.id);
      this.#stored = this.#stored.filter((one) => one.project !== project.id);
      for (const id of [...within.map((one) => one.id), place]) this.#deleted(id);
      this.refresh();
    };
    const rename = () =>
      renameDialog(project, () => this.refresh()).addEventListener("close", () => controlsOf(place)[1]?.focus());
    const link = { href: `#${place}`, title: project.name, "aria-current": place === this.#current && "page" };
    const head = h(
      "li",
      { "data-id": place },
      h("a", link, icon("folder"), h("span", {}, project.name)),
      button("Rename project", rename, { icon: "edit", class: "icon" }),
      button("Delete project", () => deleteDialog(project, within.length, deleted), { icon: "trash", class: "icon" }),
    );
    const unused = within.find(({ title }) => title === UNTITLED);
    const start = told(() => this.#startIn(project.id, unused?.id));
    const add = open && h("li", {}, button("New in this project", start, { icon: "plus", class: "add" }));
    const listed = within.filter(({ id }, at) => open || at < LATEST || this.#stateOf(id));
    const items = listed.map((summary) => this.#item(summary));
    return [h("ul", {}, head), h("ul", { class: "within", "aria-label": `In ${project.name}` }, add, ...items)];
  }

  /** @param {Summary} summary */
  #item(summary) {
    const { id, title, updated_at } = summary;
    const state = this.#stateOf(id);
    return h(
      "li",
      { "data-id": id },
      h("a", { href: `#${id}`, title, "aria-current": id === this.#current && "page" }, title),
      state === "busy" && h("span", { class: "spinner", role: "img", "aria-label": "Working" }),
      state === "news" && h("span", { class: "news", role: "img", "aria-label": "Has news" }),
      updated_at !== "" && button("Rename", () => this.#rename(summary), { icon: "edit", class: "icon" }),
      button("Delete", () => this.#delete(summary), { icon: "trash", class: "icon" }),
    );
  }

  /** @param {Summary} summary */
  #rename({ id, title }) {
    const input = h("input", { value: title, maxlength: 200, required: true });
    const action = () => api("PATCH", sessionUrl(id), { title: input.value }).finally(() => this.refresh());
    const dialog = formDialog("Rename this conversation", { verb: "Save", action }, field("Name", input));
    dialog.addEventListener("close", () => controlsOf(id)[1]?.focus());
    input.select();
  }

  /** @param {Summary} summary */
  #delete({ id, title, project }) {
    const ids = this.#all.map((one) => one.id);
    const neighbour = ids[ids.indexOf(id) + 1] ?? ids[ids.indexOf(id) - 1];
    const wasOpen = id === this.#current;
    const action = async () => {
      await remove(sessionUrl(id));
      this.#stored = this.#stored.filter((one) => one.id !== id);
      this.#deleted(id);
      this.refresh();
    };
    const warning = h("p", {}, `“${title}” ${project ? STAYS : "and its files will be deleted for good."}`);
    const dialog = formDialog("Delete this conversation?", { verb: "Delete", action, danger: true }, warning);
    dialog.addEventListener("close", () => {
      const next = controlsOf(id).at(-1) ?? (wasOpen ? undefined : (controlsOf(neighbour)[0] ?? byId("new")));
      next?.focus();
    });
  }
}
