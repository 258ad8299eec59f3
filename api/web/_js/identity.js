/**
 * Whose tab this is. Tabs share their cookies, so the server alone cannot tell that one has changed hands.
 * It is kept through a reload, as the drafts are.
 */

const KEY = "tanong-identity";
const DRAFTS = "tanong:";

/** @template T @param {(storage: Storage) => T} use @returns {T | null} Null where storage is blocked. */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

let identity = stored((storage) => storage.getItem(KEY));
// The last person's page may have saved a draft on its way out.
if (identity === null) forgetDrafts();

/** Whether the tab may go on as this caller. The first one takes it. @param {string | null} caller */
export function adopt(caller) {
  if (identity === null && caller !== null) {
    identity = caller;
    stored((storage) => storage.setItem(KEY, caller));
  }
  return identity === caller;
}

/** Whether the tab will know its person after a reload. */
export function isRemembered() {
  return stored((storage) => storage.getItem(KEY)) !== null;
}

/** The next load is for whoever is signed in then. Until then, requests still name the last person. */
export function forgetIdentity() {
  stored((storage) => storage.removeItem(KEY));
}

export function forgetDrafts() {
  stored((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(DRAFTS)) storage.removeItem(key);
  });
}

/**
 * With these, the server refuses a request that it would take for someone else's. A bucket gets none.
 * @param {string} url @returns {Record<string, string>}
 */
export function identityHeaders(url) {
  return identity !== null && url.startsWith("api/") ? { "X-Tanong-Identity": identity } : {};
}
