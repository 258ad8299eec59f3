/** The definitions and wishes that the model is given with every question. */

import { api, remove, sessionUrl } from "./api.js";
import { form, formDialog } from "./dialogs.js";
import { button, fill, h, sends } from "./dom.js";
import { announce } from "./feedback.js";
import { icon } from "./icons.js";

/** @typedef {import("./types.js").Instruction & {home: string}} Instruction With the place that holds it. */

/** Enter saves, as it sends a question. @param {string} label @param {string} text */
function textBox(label, text) {
  const placeholder = "For example: our financial year starts in July";
  const box = h("textarea", { class: "boxed", rows: 2, required: true, "aria-label": label, placeholder }, text);
  box.addEventListener("keydown", (event) => {
    if (!sends(event)) return;
    event.preventDefault();
    /** @type {HTMLElement | null | undefined} */ (box.form?.querySelector(".primary"))?.click();
  });
  return box;
}

export class Instructions {
  count = 0;
  #list = h("ul", { "aria-label": "Instructions" });
  #about = h("p", { class: "hint" });
  #badge = h("span", { class: "count" });
  #drawn = "";
  #changed;

  /** @param {() => string} home Where a new one goes. @param {() => Promise<void>} changed */
  constructor(home, changed) {
    this.#changed = changed;
    const box = textBox("New instruction", "");
    const action = async () => {
      const text = box.value;
      await api("POST", sessionUrl(home(), "instructions"), { text });
      if (box.value === text) box.value = "";
      await changed();
      announce("The instruction is kept.");
    };
    const adding = form({ verb: "Add instruction", action }, [box]);
    this.element = h("div", { class: "instructions" }, this.#about, this.#list, adding);
  }

  /** The same, shut until it is wanted. */
  folded() {
    const summary = h("summary", {}, icon("note"), h("strong", { class: "titles" }, "Instructions"), this.#badge);
    return h("details", { class: "card fold" }, summary, this.element);
  }

  /** @param {Instruction[]} instructions @param {boolean} inProject */
  show(instructions, inProject) {
    const drawn = JSON.stringify([instructions, inProject]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.count = instructions.length;
    this.#badge.textContent = String(this.count);
    this.#badge.hidden = !this.count;
    const where = inProject ? "project. They do not change a saved question’s SQL." : "conversation.";
    this.#about.textContent = `The model is given these with every question in this ${where} A message that starts with “Remember:” adds one too.`;
    fill(this.#list, ...instructions.map((instruction) => this.#item(instruction)));
  }

  /** @param {Instruction} instruction */
  #item({ id, text, home }) {
    const url = sessionUrl(home, "instructions", id);
    const edit = () => {
      const box = textBox("Instruction", text);
      const action = () => api("PATCH", url, { text: box.value }).finally(this.#changed);
      formDialog("Edit this instruction", { verb: "Save", action }, box);
    };
    const drop = () => {
      const action = () => remove(url).then(this.#changed);
      formDialog("Remove this instruction?", { verb: "Remove", action, danger: true }, h("p", {}, text));
    };
    return h(
      "li",
      {},
      h("span", {}, text),
      button("Edit instruction", edit, { icon: "edit", class: "icon" }),
      button("Remove instruction", drop, { icon: "trash", class: "icon" }),
    );
  }
}
