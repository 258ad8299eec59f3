/** A question's bubble, which can be edited in place. */

import { button, fill, fitHeight, h, sends } from "./dom.js";

/**
 * @param {string} text
 * @param {string | undefined} choice The option that it picked by number, if it did.
 * @param {(text: string) => void} resend
 */
export function questionView(text, choice, resend) {
  const bubble = h("p", { class: "bubble", dir: "auto" }, choice ? `${text}. ${choice}` : text);
  const edit = button("Edit question", () => startEditing(), { icon: "edit", class: "icon" });
  const element = h("div", { class: "question" }, edit, bubble);

  function startEditing() {
    const box = h("textarea", { "aria-label": "Your question", rows: 1 });
    const cancel = () => {
      fill(element, edit, bubble);
      edit.focus();
    };
    const send = () => box.value.trim() && resend(box.value.trim());
    box.value = text;
    box.addEventListener("input", () => fitHeight(box));
    box.addEventListener("keydown", (event) => {
      if (event.key === "Escape") cancel();
      if (!sends(event)) return;
      event.preventDefault();
      send();
    });
    const controls = h(
      "div",
      { class: "row" },
      h("span", { class: "hint" }, "This replaces its answer and all that follows."),
      button("Cancel", cancel),
      button("Ask again", send, { class: "primary" }),
    );
    fill(element, h("div", { class: "editing" }, box, controls));
    fitHeight(box);
    box.focus();
  }

  return element;
}
