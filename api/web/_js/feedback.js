/** Telling the user what happened, and handing them text and files. */

import { fetchFile, sentence } from "./api.js";
import { button, byId, h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Warning } from "./types.js" */

const MOST_TOASTS = 3;

/** For screen readers, which hear nothing from outside an open dialog. @param {string} text */
export function announce(text) {
  ([...document.querySelectorAll("dialog[open] > [aria-live]")].at(-1) ?? byId("live")).textContent = text;
}

/** @param {string} text */
export function toast(text) {
  const box = byId("toast");
  const message = h("p", {}, text);
  const others = [...box.children].filter((other) => other.textContent !== text);
  box.replaceChildren(...others.slice(1 - MOST_TOASTS), message);
  // Shown anew, so that it lies above a dialog that opened since.
  box.togglePopover(false);
  box.togglePopover(true);
  const expire = () => {
    message.remove();
    if (!box.firstChild) box.togglePopover(false);
  };
  const countDown = () => setTimeout(expire, 2000 + 60 * text.length);
  document.hidden ? document.addEventListener("visibilitychange", countDown, { once: true }) : countDown();
}

/** Whether it is on the screen, with no dialog or panel over it. @param {Element | null} element */
export function inView(element) {
  if (!element) return false;
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + Math.min(height / 2, 24)));
}

/** An action whose failure is told in a toast. @param {() => Promise<unknown>} action */
export function told(action) {
  return () => action().catch((error) => toast(sentence(error)));
}

/** @param {string} text @param {() => unknown} [retry] */
export function problem(text, retry) {
  const again = retry && button("Retry", retry, { icon: "redo", class: "outlined" });
  return h("div", { class: "banner problem", role: "alert" }, icon("alert"), h("p", {}, text), again);
}

/** @param {string} text @param {...(HTMLElement | false)} actions */
export function notice(text, ...actions) {
  return h("div", { class: "banner" }, icon("info"), h("p", {}, text), ...actions);
}

/** Reasons why a figure may be wrong. A statistical test gives plain sentences. @param {(Warning | string)[]} warnings */
export function warningList(warnings) {
  const items = warnings.map((one) =>
    h("li", {}, icon("alert"), h("span", {}, typeof one === "string" ? one : one.message)),
  );
  return h("ul", { class: "warnings", "aria-label": "Warnings" }, ...items);
}

/** @param {HTMLElement} banner @param {() => void} dismiss */
export function dismissible(banner, dismiss) {
  banner.append(button("Dismiss", dismiss, { icon: "close", class: "icon" }));
  return banner;
}

/** @param {string} label @param {() => string} text */
export function copyButton(label, text) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      // Plain HTTP has no clipboard object.
      const box = h("textarea", { class: "unseen" }, text());
      element.after(box);
      box.select();
      const copied = document.execCommand("copy");
      box.remove();
      element.focus();
      if (!copied) return toast("The browser did not allow copying.");
    }
    toast("Copied");
  };
  const element = button(label, copy, { icon: "copy", class: "icon" });
  return element;
}

/** @param {string} href @param {string} name */
export function save(href, name) {
  h("a", { href, download: name }).click();
}

/** Fetched first, since a plain link would hide the server's reason for a refusal. @param {string} url */
export async function download(url) {
  const file = await fetchFile(url);
  const href = URL.createObjectURL(file);
  save(href, file.name);
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
