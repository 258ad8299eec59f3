/** Which files each conversation was last seen with, so that a result can be told from a current one. */

/** @import { DataFile } from "./types.js" */

/** @type {Map<string, string>} */
const versions = new Map();
const changes = new EventTarget();

/** @param {string} session @param {DataFile[]} files */
export function noteFiles(session, files) {
  versions.set(session, String(files.map(({ version }) => version).sort()));
  changes.dispatchEvent(new Event("change"));
}

/** It differs once a file is added, replaced, read again or removed. @param {string} session */
export function filesOf(session) {
  return versions.get(session) ?? "";
}

/** @param {() => void} listener */
export function onFilesChanged(listener) {
  changes.addEventListener("change", listener);
}
