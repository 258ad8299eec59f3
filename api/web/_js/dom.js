/** Building elements. A string always goes in as text, never as markup. */

import { icon } from "./icons.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined>} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child != null));
}

/** Like `fill`, but a child that stays is not moved, so it keeps its focus. @param {Element} element @param {Element[]} children */
export function arrange(element, children) {
  for (const child of [...element.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, at) => {
    if (element.children[at] !== child) element.insertBefore(child, element.children[at] ?? null);
  });
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * With the class `icon`, the label is only spoken and shown on hover.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{icon?: string, class?: string}} [look]
 */
export function button(label, action, look = {}) {
  const bare = look.class?.split(" ").includes("icon");
  const element = h(
    "button",
    { type: "button", class: look.class, ...(bare ? { "aria-label": label, title: label } : {}) },
    look.icon ? icon(look.icon) : null,
    !bare && h("span", {}, label),
  );
  onPress(element, action);
  return element;
}

/**
 * While a slow action runs, the button looks busy and ignores presses, but keeps the focus.
 * @param {HTMLElement} element @param {() => unknown} action
 */
export function onPress(element, action) {
  element.addEventListener("click", async () => {
    if (element.ariaBusy) return;
    const work = action();
    if (!(work instanceof Promise)) return;
    element.ariaBusy = "true";
    try {
      await work;
    } finally {
      element.ariaBusy = null;
    }
  });
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 */
export function select(label, options, chosen) {
  const choices = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("select", { "aria-label": label, title: label }, ...choices);
}

/** Enter sends, unless it breaks a line or confirms a character being composed. @param {KeyboardEvent} event */
export function sends(event) {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
}

/** @param {HTMLTextAreaElement} box */
export function fitHeight(box) {
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}
