/** Modal dialogs and menus, on the browser's own elements, which look after focus and Escape. */

import { sentence } from "./api.js";
import { button, fill, h, onPress } from "./dom.js";
import { problem } from "./feedback.js";

/** @import { Child } from "./dom.js" */

/** @param {string} title @param {HTMLElement} content @param {string} [look] */
export function openDialog(title, content, look) {
  const close = button("Close", () => dialog.close(), { icon: "close", class: "icon close" });
  const dialog = h("dialog", { class: look, "aria-label": title }, h("h2", {}, title), content, close);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form that shows the server's refusal, and keeps what was typed.
 * @param {{verb: string, action: () => Promise<unknown>, danger?: boolean}} submit
 * @param {Child[]} fields
 * @param {HTMLElement} [cancel]
 */
export function form({ verb, action, danger }, fields, cancel) {
  const failure = h("div");
  const go = h("button", { class: danger ? "primary danger" : "primary" }, verb);
  const element = h("form", { class: "form" }, ...fields, failure, h("div", { class: "row" }, cancel, go));
  element.addEventListener("submit", (event) => event.preventDefault());
  onPress(go, async () => {
    fill(failure);
    if (element.checkValidity()) await action().catch((error) => fill(failure, problem(sentence(error))));
  });
  return element;
}

/**
 * @param {string} title
 * @param {Parameters<typeof form>[0]} submit
 * @param {...Child} fields
 */
export function formDialog(title, submit, ...fields) {
  const action = () => submit.action().then(() => dialog.close());
  const cancel = button("Cancel", () => dialog.close(), { class: "outlined" });
  const dialog = openDialog(title, form({ ...submit, action }, fields, cancel));
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * A button that opens a list of actions. It looks busy while one of them runs.
 * @param {string} label
 * @param {string} iconName
 * @param {[label: string, action: () => Promise<unknown>][]} actions
 */
export function menu(label, iconName, actions) {
  const choose = async (/** @type {() => Promise<unknown>} */ action) => {
    list.hidePopover();
    opener.ariaBusy = "true";
    await action();
    opener.ariaBusy = null;
  };
  const items = actions.map(([text, action]) => button(text, () => choose(action)));
  const list = h("div", { class: "menu", popover: "auto" }, ...items);
  const place = () => {
    const { right, top, bottom } = opener.getBoundingClientRect();
    const below = bottom + 48 * items.length < innerHeight;
    list.style.inset = below
      ? `${bottom + 4}px ${innerWidth - right}px auto auto`
      : `auto ${innerWidth - right}px ${innerHeight - top + 4}px auto`;
  };
  const opener = button(label, place, { icon: iconName });
  opener.popoverTargetElement = list;
  return h("span", {}, opener, list);
}
