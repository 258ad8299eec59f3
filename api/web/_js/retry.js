/** Offering Retry only where it can work. */

import { ApiError, api } from "./api.js";
import { problem } from "./feedback.js";

/** Whether the same request may work in a moment. A cap that lifts in minutes or hours does not. @param {unknown} error */
export function mayPass(error) {
  if (!(error instanceof ApiError)) return false;
  if (error.status === 429) return !/ in \d+ (min|h)\b/.test(error.message);
  return error.status === 0 || error.status === 408 || error.status >= 500;
}

/** @param {string} text @param {string | undefined} needs What must change first. @param {() => unknown} retry */
export function failure(text, needs, retry) {
  const awaitsKey = needs === "key" || needs === "setup";
  const banner = problem(text, !needs || awaitsKey ? retry : undefined);
  const again = banner.querySelector("button");
  banner.classList.add("failure");
  again?.classList.add("retry");
  if (again && awaitsKey) {
    again.hidden = true;
    again.dataset.needs = needs;
  }
  return banner;
}

/** Shows the Retry of questions that failed for want of a key, if the server has one by now. */
export async function retryIfKeyed() {
  const waiting = document.querySelectorAll('.retry[hidden][data-needs="key"]');
  const health = waiting.length > 0 && (await api("GET", "api/health").catch(() => null));
  if (health?.model) for (const again of waiting) again.removeAttribute("hidden");
}

// The server cannot tell whether a new key is a good one, so only pasting one offers a refused question again.
window.addEventListener("key-saved", () => {
  for (const again of document.querySelectorAll(".retry[hidden]")) again.removeAttribute("hidden");
});
