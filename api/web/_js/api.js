/** The server's public API. Every URL is relative, so the page works under any path. */

import { identityHeaders } from "./identity.js";

/** @import { Part } from "./types.js" */

export const UNREACHABLE = "The server cannot be reached, so check your connection and try again.";

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if no response came. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function sentence(error) {
  return error instanceof ApiError ? error.message : "Something went wrong on this page, so try reloading it.";
}

/** A proxy or the platform may refuse in its own format. @param {number} status @param {string} body */
export function refusal(status, body) {
  if (status === 401) window.dispatchEvent(new Event("signed-out"));
  try {
    const { error } = JSON.parse(body);
    if (typeof error === "string") return new ApiError(error, status);
  } catch {
    // It is not one of ours.
  }
  return new ApiError(
    status === 413 ? "That is more than this server takes at once." : `The server failed with status ${status}.`,
    status,
  );
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function newId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (n) => n.toString(16).padStart(2, "0")).join("");
}

/** A place holds data: a conversation, known by its id, or a project, known by this. @param {string} id */
export const projectPlace = (id) => `projects/${id}`;

/** @param {string} place */
export const isProject = (place) => place.startsWith("projects/");

/** A project has the same routes for data as a conversation. @param {string} place @param {...string} steps */
export function sessionUrl(place, ...steps) {
  const root = isProject(place) ? place : `sessions/${encodeURIComponent(place)}`;
  return ["api", root, ...steps.map(encodeURIComponent)].join("/");
}

/** @returns {never} */
function unreachable() {
  throw new ApiError(UNREACHABLE, 0);
}

/** @param {string} method @param {string} url @param {object} [body] @param {AbortSignal} [signal] */
export async function request(method, url, body, signal) {
  const headers = { ...identityHeaders(url), ...(body && { "Content-Type": "application/json" }) };
  const response = await fetch(url, { method, signal, headers, body: JSON.stringify(body) }).catch(unreachable);
  if (!response.ok) throw refusal(response.status, await response.text().catch(unreachable));
  return response;
}

/** The response's JSON. @param {string} method @param {string} url @param {object} [body] */
export async function api(method, url, body) {
  const response = await request(method, url, body);
  return response.status === 204 ? null : response.json().catch(unreachable);
}

/** Deletes it, unless another tab was first or the server never had it. @param {string} url */
export async function remove(url) {
  await api("DELETE", url).catch((error) => {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  });
}

/** A file, whole, with the name that the server gave it. @param {string} url */
export async function fetchFile(url) {
  const response = await request("GET", url);
  const name = response.headers.get("content-disposition")?.match(/filename\*=UTF-8''(\S+)/)?.[1];
  return new File([await response.blob().catch(unreachable)], decodeURIComponent(name ?? "export"));
}

/**
 * The chunks of a UI message stream. A dropped one just ends, without its `finish`.
 * @param {Response} response
 * @returns {AsyncGenerator<Part>}
 */
export async function* chunksOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (reader) {
    const read = await reader.read().catch(() => null);
    if (!read || read.done) return;
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data: {")) yield JSON.parse(line.slice(6));
    }
  }
}
