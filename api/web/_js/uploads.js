/** Sending a file, with its progress on show. */

import { ApiError, api, refusal, sentence, sessionUrl, UNREACHABLE } from "./api.js";
import { button, byId, fill, h } from "./dom.js";
import { announce, problem, toast } from "./feedback.js";
import { fileSize } from "./format.js";
import { identityHeaders } from "./identity.js";

/** @import { Health, Tables } from "./types.js" */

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
 * @returns {Promise<Tables>}
 */
async function send(session, file, health, progress, signal) {
  if (file.size > health.max_upload_bytes) {
    const limit = fileSize(health.max_upload_bytes);
    throw new ApiError(`It is larger than the ${limit} that this server takes, so it was not sent.`, 413);
  }
  if (file.size > (health.direct_upload_above ?? Number.POSITIVE_INFINITY)) {
    const { upload_id, url } = await api("POST", sessionUrl(session, "uploads"), { size: file.size });
    const stored = await transfer("PUT", url, file, progress, signal);
    if (!stored || stored.status >= 300) throw new ApiError(BUCKET_FAILED, 0);
    return api("POST", sessionUrl(session, "uploads", upload_id), { name: file.name });
  }
  const form = new FormData();
  form.append("file", file);
  const sent = await transfer("POST", sessionUrl(session, "files"), form, progress, signal);
  if (!sent) throw new ApiError(UNREACHABLE, 0);
  if (sent.status >= 300) throw refusal(sent.status, sent.responseText);
  return JSON.parse(sent.responseText);
}

/**
 * Shows the file in the list of uploads at once, and sends it when `turn` comes.
 * @param {string} session @param {File} file @param {Promise<Health>} turn @param {() => void} retry
 * @returns {Promise<Tables | null>} What was added, if it was.
 */
export async function upload(session, file, turn, retry) {
  const stopper = new AbortController();
  const bar = h("progress", { value: 0, "aria-label": `Sending ${file.name}` });
  const stage = h("span", { class: "hint" }, "Waiting");
  const cancel = button("Cancel upload", () => stopper.abort(), { icon: "close", class: "icon" });
  const row = h("div", {}, h("div", { class: "card upload" }, h("strong", {}, file.name), stage, cancel, bar));
  byId("uploads").append(row);
  const progress = (/** @type {number} */ fraction) => {
    bar.value = fraction;
    stage.textContent = fraction < 1 ? `${Math.floor(fraction * 100)}% of ${fileSize(file.size)}` : "Reading it…";
    if (fraction < 1) return;
    bar.removeAttribute("value");
    cancel.hidden = true;
  };
  try {
    const added = await send(session, file, await turn, progress, stopper.signal);
    announce(`${file.name} was added.`);
    row.remove();
    return added;
  } catch (error) {
    const passing = error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
    const again = () => {
      row.remove();
      retry();
    };
    const reason = sentence(error);
    const text = reason.includes(file.name) ? reason : `${file.name}: ${reason}`;
    // The user has moved on to another conversation.
    if (!row.isConnected) toast(text);
    const failure = problem(text, passing ? again : undefined);
    failure.append(button("Dismiss", () => row.remove(), { icon: "close", class: "icon" }));
    stopper.signal.aborted ? row.remove() : fill(row, failure);
    return null;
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
