/** The list of conversations, with renaming and deleting. */

import { ApiError, api, sessionUrl } from "./api.js";
import { field, formDialog } from "./dialogs.js";
import { button, byId, fill, h } from "./dom.js";

/** @import { Summary } from "./types.js" */
/** @typedef {{id: string, title?: string, busy: boolean, news: boolean}} Local One with a title is not stored yet. */

const DAY = 86_400_000;

/** @param {Summary} summary */
function age({ updated_at }) {
  if (!updated_at) return "Not saved yet";
  const days = (new Date().setHours(24, 0, 0, 0) - Date.parse(updated_at)) / DAY;
  return days <= 1 ? "Today" : days <= 2 ? "Yesterday" : days <= 8 ? "Past week" : "Earlier";
}

/** @param {string | undefined} id */
const controlsOf = (id) =>
  /** @type {HTMLElement[]} */ ([...byId("conversations").querySelectorAll(`li[data-id="${id}"] > :is(a, button)`)]);

export class Conversations {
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

  /** @param {(id: string) => void} deleted */
  constructor(deleted) {
    this.#deleted = deleted;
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
    const listed = await api("GET", "api/sessions").catch(() => null);
    if (listed && request === this.#requests) {
      this.#stored = listed.sessions;
      this.#draw();
    }
    return listed?.sessions ?? this.#stored;
  }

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
      all.map((one) => [one.id, one.title, age(one), this.#stateOf(one.id)]),
    ]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    for (const { id, title } of all) this.#titles.set(id, title);
    const list = byId("conversations");
    const focused = list.querySelector("li:focus-within")?.getAttribute("data-id") ?? undefined;
    const control = controlsOf(focused).findIndex((one) => one.matches(":focus"));
    const groups = [...Map.groupBy(all, age)].flatMap(([label, some]) => [
      h("h2", {}, label),
      h("ul", {}, ...some.map((summary) => this.#item(summary))),
    ]);
    fill(list, ...groups, !groups.length && h("p", { class: "hint" }, "Your conversations will be listed here."));
    if (focused) (controlsOf(focused)[control] ?? byId("new")).focus();
    const title = all.find(({ id }) => id === this.#current)?.title;
    byId("title").textContent = title ?? "New conversation";
    document.title = title ? `${title} · Tanong` : "Tanong";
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
  #delete({ id, title }) {
    const ids = this.#all.map((one) => one.id);
    const neighbour = ids[ids.indexOf(id) + 1] ?? ids[ids.indexOf(id) - 1];
    const wasOpen = id === this.#current;
    const action = async () => {
      await api("DELETE", sessionUrl(id)).catch((error) => {
        // Another tab was first, or the server never had it.
        if (!(error instanceof ApiError && error.status === 404)) throw error;
      });
      this.#stored = this.#stored.filter((one) => one.id !== id);
      this.#deleted(id);
      this.refresh();
    };
    const warning = h("p", {}, `“${title}” and its files will be deleted for good.`);
    const dialog = formDialog("Delete this conversation?", { verb: "Delete", action, danger: true }, warning);
    dialog.addEventListener("close", () => {
      const next = controlsOf(id).at(-1) ?? (wasOpen ? undefined : (controlsOf(neighbour)[0] ?? byId("new")));
      next?.focus();
    });
  }
}
