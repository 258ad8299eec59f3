/** The list of conversations, with renaming and deleting. */

import { api, sessionUrl } from "./api.js";
import { field, formDialog } from "./dialogs.js";
import { button, byId, fill, h } from "./dom.js";

/** @import { Summary } from "./types.js" */

const DAY = 86_400_000;

/** @param {Summary} summary */
function age({ updated_at }) {
  const days = (new Date().setHours(24, 0, 0, 0) - Date.parse(updated_at)) / DAY;
  return days <= 1 ? "Today" : days <= 2 ? "Yesterday" : days <= 8 ? "Past week" : "Earlier";
}

export class Conversations {
  /** @type {Summary[]} */
  #all = [];
  #current = "";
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

  async refresh() {
    const request = ++this.#requests;
    // The old list serves until the next try, and whatever the user is doing will tell of the failure.
    const listed = await api("GET", "api/sessions").catch(() => null);
    if (!listed || request !== this.#requests) return;
    this.#all = listed.sessions;
    this.#draw();
  }

  #draw() {
    const list = byId("conversations");
    const focused = list.querySelector("li:focus-within a")?.getAttribute("href");
    const groups = [...Map.groupBy(this.#all, age)].flatMap(([label, some]) => [
      h("h2", {}, label),
      h("ul", {}, ...some.map((summary) => this.#item(summary))),
    ]);
    fill(list, ...groups, !groups.length && h("p", { class: "hint" }, "Your conversations will be listed here."));
    [...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
    const title = this.#all.find(({ id }) => id === this.#current)?.title;
    byId("title").textContent = title ?? "New conversation";
    document.title = title ? `${title} · Tanong` : "Tanong";
  }

  /** @param {Summary} summary */
  #item(summary) {
    const { id, title } = summary;
    return h(
      "li",
      {},
      h("a", { href: `#${id}`, title, "aria-current": id === this.#current && "page" }, title),
      button("Rename", () => this.#rename(summary), { icon: "edit", class: "icon" }),
      button("Delete", () => this.#delete(summary), { icon: "trash", class: "icon" }),
    );
  }

  /** @param {Summary} summary */
  #rename({ id, title }) {
    const input = h("input", { value: title, maxlength: 200, required: true });
    const action = () => api("PATCH", sessionUrl(id), { title: input.value }).then(() => this.refresh());
    formDialog("Rename this conversation", { verb: "Save", action }, field("Name", input));
    input.select();
  }

  /** @param {Summary} summary */
  #delete({ id, title }) {
    const action = async () => {
      await api("DELETE", sessionUrl(id));
      this.#deleted(id);
      await this.refresh();
    };
    const warning = h("p", {}, `“${title}” and its files will be deleted for good.`);
    formDialog("Delete this conversation?", { verb: "Delete", action, danger: true }, warning);
  }
}
