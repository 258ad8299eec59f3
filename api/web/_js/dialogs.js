/** Modal dialogs and menus, on the browser's own elements, which look after focus and Escape. */

import { sentence } from "./api.js";
import { button, fill, h, onPress } from "./dom.js";
import { problem, toast } from "./feedback.js";

/** @import { Child } from "./dom.js" */

/** Focuses the first control in the first of these that has one on show. @param {Element[]} places */
function focusWithin(places) {
  for (const control of places.flatMap((place) => [...place.querySelectorAll("a, button, summary, textarea")])) {
    if (document.activeElement !== document.body) return;
    if (control instanceof HTMLElement) control.focus({ preventScroll: true });
  }
}

/** @param {string} title @param {HTMLElement} content @param {string} [look] */
export function openDialog(title, content, look) {
  const close = button("Close", () => dialog.close(), { icon: "close", class: "icon close" });
  const live = h("div", { class: "unseen", "aria-live": "polite" });
  const dialog = h("dialog", { class: look, "aria-label": title }, h("h2", {}, title), content, close, live);
  // The browser gives the focus back to the opener, but the dialog's action may have removed that.
  /** @type {Element[]} */
  const around = [];
  for (let place = document.activeElement; place && place !== document.body; place = place.parentElement) {
    around.push(place);
  }
  dialog.addEventListener("close", () => {
    dialog.remove();
    focusWithin(around);
  });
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
  const refused = (/** @type {unknown} */ error) => {
    if (!element.isConnected) return toast(sentence(error));
    fill(failure, problem(sentence(error)));
    failure.scrollIntoView({ block: "nearest" });
  };
  onPress(go, async () => {
    fill(failure);
    if (element.checkValidity()) await action().catch(refused);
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
  /** @type {HTMLDialogElement} */
  const dialog = openDialog(title, form({ ...submit, action }, fields, cancel));
  return dialog;
}

/** @param {string} title @param {string} sql @param {(sql: string) => Promise<unknown>} save */
export function sqlDialog(title, sql, save) {
  const look = { class: "boxed code", rows: 8, required: true, spellcheck: "false", autocapitalize: "off" };
  const box = h("textarea", look, sql);
  formDialog(title, { verb: "Save", action: () => save(box.value) }, field("SQL", box));
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * A button that opens a list of actions. It looks busy while one of them runs.
 * @param {string} label
 * @param {string} iconName
 * @param {[label: string, action: () => unknown][]} actions
 * @param {string} [look]
 */
export function menu(label, iconName, actions, look) {
  const choose = async (/** @type {() => unknown} */ action) => {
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
  const opener = button(label, place, { icon: iconName, class: look });
  opener.popoverTargetElement = list;
  return h("span", {}, opener, list);
}
