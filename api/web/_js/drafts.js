/** What the user has put into a conversation and the server does not have yet. It outlives a reload of its tab. */

/**
 * @typedef {object} Unfinished
 * @property {string} [text] What is in the question box.
 * @property {string} [waiting] A question that waits for an upload.
 * @property {{id: string, text: string}} [unsent] A question that was sent, and not taken.
 * @property {Record<string, string>} [edits] The open edits, by their question's id.
 * @property {string[]} [sending] The names of files on their way.
 * @property {boolean} [unstored] The server does not have this conversation.
 */

const PREFIX = "tanong:draft:";

/** @template T @param {(storage: Storage) => T} use */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    // Storage is blocked or full, so a draft lasts until a reload.
  }
}

/** The conversations that exist only in this tab. */
export function unstoredIds() {
  const keys = withStorage((storage) => Object.keys(storage)) ?? [];
  const ids = keys.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  return ids.filter((id) => new Draft(id).kept.unstored);
}

export class Draft {
  /** @type {Readonly<Unfinished>} */
  kept;
  #key;
  #written = false;

  /** @param {string} id Empty for the conversation that has no address yet. */
  constructor(id) {
    this.#key = PREFIX + id;
    this.kept = withStorage((storage) => JSON.parse(storage.getItem(this.#key) ?? "{}")) ?? {};
  }

  /** Every question in it. */
  get texts() {
    const { unsent, waiting, edits, text } = this.kept;
    return [unsent?.text ?? "", waiting ?? "", ...Object.values(edits ?? {}), text ?? ""].filter((one) => one.trim());
  }

  /** @param {Unfinished} change */
  set(change) {
    this.kept = { ...this.kept, ...change };
    withStorage((storage) => {
      // Signing out clears the storage, and work that ends after that must not fill it again.
      if (this.#written && storage.getItem(this.#key) === null) return;
      const needed = this.texts.length > 0 || Boolean(this.kept.sending?.length || this.kept.unstored);
      needed ? storage.setItem(this.#key, JSON.stringify(this.kept)) : storage.removeItem(this.#key);
      this.#written = needed;
    });
  }

  /** @param {string} id @param {string | undefined} text */
  setEdit(id, text) {
    const others = Object.entries(this.kept.edits ?? {}).filter(([other]) => other !== id);
    this.set({ edits: Object.fromEntries(text === undefined ? others : [...others, [id, text]]) });
  }

  /** @param {string} id */
  moveTo(id) {
    const { kept } = this;
    this.clear();
    this.#key = PREFIX + id;
    this.set(kept);
  }

  clear() {
    this.kept = {};
    this.set({});
  }
}
