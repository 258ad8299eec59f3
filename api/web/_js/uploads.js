/** Sending files, with their progress on show. */

import { ApiError, api, refusal, sentence, sessionUrl, UNREACHABLE } from "./api.js";
import { button, byId, fill, h } from "./dom.js";
import { dismissible, problem } from "./feedback.js";
import { fileSize } from "./format.js";
import { identityHeaders } from "./identity.js";
import { mayPass } from "./retry.js";

/** @import { Health, Tables } from "./types.js" */
/** @typedef {{name: string, row: HTMLElement, stopper?: AbortController}} Upload */
/**
 * @typedef {object} Owner
 * @property {() => Promise<Health>} ready Awaited before each file is sent.
 * @property {(added: Tables, name: string) => Promise<unknown>} added
 * @property {() => void} missed A file will not arrive.
 * @property {(text: string, banner: HTMLElement, error: unknown) => void} refused
 * @property {() => void} changed
 */

const BUCKET_FAILED = "The file could not be sent to this server’s storage bucket.";

/**
 * `fetch` cannot report an upload's progress. This gives null if no response came.
 * @param {string} method @param {string} url @param {File | FormData} body
 * @param {(fraction: number) => void} progress @param {AbortSignal} signal
 * @returns {Promise<XMLHttpRequest | null>}
 */
function transfer(method, url, body, progress, signal) {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve(null);
    const request = new XMLHttpRequest();
    request.upload.addEventListener("progress", (event) => progress(event.loaded / (event.total || 1)));
    request.addEventListener("loadend", () => resolve(request.status ? request : null));
    signal.addEventListener("abort", () => request.abort());
    request.open(method, url);
    for (const [name, value] of Object.entries(identityHeaders(url))) request.setRequestHeader(name, value);
    request.send(body);
  });
}

/**
 * @param {string} session @param {File} file @param {Health} health
 * @param {(fraction: number) => void} progress @param {AbortSignal} signal
 * @param {boolean} anyway Whether it may replace a file that has rows, though it has none itself.
 * @returns {Promise<Tables>}
 */
async function send(session, file, health, progress, signal, anyway) {
  const query = anyway ? "" : "?replace_with_empty=false";
  if (file.size > health.max_upload_bytes) {
    const limit = fileSize(health.max_upload_bytes);
    throw new ApiError(`It is larger than the ${limit} that this server takes, so it was not sent.`, 413);
  }
  if (file.size > (health.direct_upload_above ?? Number.POSITIVE_INFINITY)) {
    const { upload_id, url } = await api("POST", sessionUrl(session, "uploads"), { size: file.size });
    const stored = await transfer("PUT", url, file, progress, signal);
    if (!stored || stored.status >= 300) throw new ApiError(BUCKET_FAILED, 0);
    return api("POST", sessionUrl(session, "uploads", upload_id) + query, { name: file.name });
  }
  const form = new FormData();
  form.append("file", file);
  const sent = await transfer("POST", sessionUrl(session, "files") + query, form, progress, signal);
  if (!sent) throw new ApiError(UNREACHABLE, 0);
  if (sent.status >= 300) throw refusal(sent.status, sent.responseText);
  return JSON.parse(sent.responseText);
}

/** @param {File} file @param {() => void} stop */
function progressCard(file, stop) {
  const bar = h("progress", { value: 0, "aria-label": `Sending ${file.name}` });
  const stage = h("span", { class: "hint" }, "Waiting");
  const cancel = button("Cancel upload", stop, { icon: "close", class: "icon" });
  const progress = (/** @type {number} */ fraction) => {
    bar.value = fraction;
    stage.textContent = fraction < 1 ? `${Math.floor(fraction * 100)}% of ${fileSize(file.size)}` : "Reading it…";
    if (fraction < 1) return;
    bar.removeAttribute("value");
    cancel.hidden = true;
  };
  return { card: h("div", { class: "card upload" }, h("strong", {}, file.name), stage, cancel, bar), progress };
}

/** The uploads of one conversation or project. They go one after another, so that tables are named in the order given. */
export class Uploads {
  /** Those on their way, and those that failed, which have no `stopper`. @type {Upload[]} */
  #all = [];
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #place;
  #owner;

  /** @param {() => string} place Where a file goes, once the owner is ready. @param {Owner} owner */
  constructor(place, owner) {
    this.#place = place;
    this.#owner = owner;
  }

  get rows() {
    return this.#all.map(({ row }) => row);
  }

  get firstName() {
    return this.#all[0]?.name;
  }

  /** The names of those on their way. */
  get sending() {
    return this.#all.filter(({ stopper }) => stopper).map(({ name }) => name);
  }

  /** @param {File} file @param {boolean} [anyway] */
  add(file, anyway = false) {
    const stopper = new AbortController();
    const { card, progress } = progressCard(file, () => {
      stopper.abort();
      this.#owner.missed();
      this.#remove(upload);
    });
    /** @type {Upload} */
    const upload = { name: file.name, row: h("div", {}, card), stopper };
    this.#all = [...this.#all.filter((other) => other.stopper || other.name !== file.name), upload];
    this.#owner.changed();
    this.#queue = this.#queue.then(async () => {
      try {
        const health = await this.#owner.ready();
        stopper.signal.throwIfAborted();
        await this.#owner.added(await send(this.#place(), file, health, progress, stopper.signal, anyway), file.name);
        this.#remove(upload);
      } catch (error) {
        if (!stopper.signal.aborted) this.#fail(upload, file, error);
      }
    });
  }

  cancel() {
    for (const { stopper } of this.#all.splice(0)) stopper?.abort();
  }

  /** @param {Upload} upload @param {File} file @param {unknown} error */
  #fail(upload, file, error) {
    const reason = sentence(error);
    const text = reason.includes(file.name) ? reason : `${file.name}: ${reason}`;
    const banner = problem(text, mayPass(error) ? () => this.add(file) : undefined);
    if (error instanceof ApiError && error.status === 409) {
      banner.append(button("Replace anyway", () => this.add(file, true), { class: "outlined" }));
    }
    fill(
      upload.row,
      dismissible(banner, () => this.#remove(upload)),
    );
    upload.stopper = undefined;
    this.#owner.missed();
    this.#owner.changed();
    this.#owner.refused(text, banner, error);
  }

  /** @param {Upload} upload */
  #remove(upload) {
    this.#all = this.#all.filter((other) => other !== upload);
    this.#owner.changed();
  }
}

/** Takes files from the picker, and from a drop anywhere on the page. @param {(files: File[]) => void} add */
export function acceptFiles(add) {
  const input = /** @type {HTMLInputElement} */ (byId("files"));
  for (const id of ["choose", "attach", "add-more"]) byId(id).addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    add([...(input.files ?? [])]);
    input.value = "";
  });
  const veil = byId("drop");
  window.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    veil.hidden = false;
  });
  veil.addEventListener("dragleave", () => {
    veil.hidden = true;
  });
  window.addEventListener("drop", (event) => {
    veil.hidden = true;
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    add([...event.dataTransfer.files]);
  });
}
