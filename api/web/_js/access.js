/** What this server lets the caller do: its notices, signing in, and the local owner's key. */

import { api, sentence } from "./api.js";
import { field, form, formDialog } from "./dialogs.js";
import { button, byId, fill, h } from "./dom.js";
import { notice, problem, toast, told } from "./feedback.js";
import { fileSize } from "./format.js";
import { adopt, forgetDrafts, forgetIdentity, isRemembered } from "./identity.js";

/** @import { Health } from "./types.js" */

const KEYLESS = "Suggested questions, simple totals, look-ups and SQL work without one.";
const LIMITED = "This site answers suggested questions, simple totals, look-ups and SQL, but not open questions.";
const FREE_TIER =
  "On the free tier, Google may read your questions and the data sent with them, and train its models on them. " +
  "Its terms forbid personal or confidential data there, so use a paid key for that.";

const otherTabs = new BroadcastChannel("tanong-access");
/** The page before anything was put on it. */
const blank = document.body.cloneNode(true);
let watching = new AbortController();
let locked = false;

const secret = () => h("input", { type: "password", required: true, autocomplete: "off", spellcheck: "false" });

/** @param {HTMLInputElement} token */
const signIn = (token) => ({
  verb: "Sign in",
  action: async () => {
    await api("POST", "api/sign-in", { token: token.value });
    otherTabs.postMessage("signed-in");
    // A link to a conversation is kept, unless that was a visitor's.
    startAgain(Boolean(token.closest(".gate")));
  },
});

async function signOut() {
  try {
    await api("DELETE", "api/sign-in");
  } catch (error) {
    return toast(`You were not signed out. ${sentence(error)}`);
  }
  otherTabs.postMessage("signed-out");
  lock();
}

/** Opens the page afresh, for whoever is signed in now. @param {boolean} samePlace */
function startAgain(samePlace) {
  forgetIdentity();
  if (!samePlace) history.replaceState(null, "", location.pathname);
  location.reload();
}

/** Takes the person's data off the page, dialogs and all. */
function wipe() {
  document.body.replaceWith(blank.cloneNode(true));
  document.title = "Tanong";
  forgetDrafts();
}

/** Reloading ends what still runs, and the page comes back locked. It would not without storage, so then it stays. */
function lock() {
  if (locked) return;
  locked = true;
  wipe();
  gate("Locking this tab…");
  history.replaceState(null, "", location.pathname);
  isRemembered() ? location.reload() : checkAccess();
}

/**
 * A tab can sleep through another's news, so it also asks when it is looked at, and when it is refused.
 * @param {Health} health @param {boolean} open Whether the page shows this caller's data.
 */
function watch(health, open) {
  const check = async () => {
    /** @type {Health | null} */
    const now = await api("GET", "api/health").catch(() => null);
    if (!now) return;
    if (open && now.identity !== health.identity) lock();
    if (!open && now.name !== health.name) location.reload();
  };
  otherTabs.onmessage = ({ data }) => (open && data === "signed-out" && health.access === "token" ? lock() : check());
  watching.abort();
  watching = new AbortController();
  const { signal } = watching;
  if (open) window.addEventListener("signed-out", check, { signal });
  if (!health.can_sign_in) return;
  for (const name of ["focus", "online"]) window.addEventListener(name, check, { signal });
  document.addEventListener("visibilitychange", () => document.hidden || check(), { signal });
}

function askForToken() {
  const token = secret();
  formDialog("Sign in", signIn(token), field("Access token", token));
}

/** @param {Health} health */
function askForKey(health) {
  const key = secret();
  const link = { href: "https://aistudio.google.com/apikey", target: "_blank", rel: "noopener noreferrer" };
  const action = async () => {
    await api("PUT", "api/key", { key: key.value });
    await checkAccess();
    window.dispatchEvent(new Event("key-saved"));
    toast("The key is saved.");
  };
  const forget = async () => {
    await api("DELETE", "api/key");
    await checkAccess();
    key.closest("dialog")?.close();
  };
  formDialog(
    "Your Gemini key",
    { verb: "Save key", action },
    h(
      "p",
      {},
      "Get one from ",
      h("a", link, "Google AI Studio"),
      ". It is kept in a private file on this computer, and is sent only to Google.",
    ),
    notice(FREE_TIER),
    field("API key", key),
    health.model !== null && button("Forget the saved key", told(forget), { icon: "trash", class: "outlined" }),
  );
  key.focus();
}

/** Takes the place of the whole page. @param {string} title @param {...(HTMLElement | false)} content */
function gate(title, ...content) {
  const logo = h("img", { src: "static/icon.svg", alt: "", width: 48, height: 48 });
  document.body.classList.add("gated");
  document.querySelector(".gate")?.remove();
  document.body.append(h("main", { class: "gate" }, logo, h("h1", {}, title), ...content));
  document.querySelector(".gate")?.querySelector("input")?.focus();
}

/** @param {Health} health */
function showAccount(health) {
  const keyButton = (/** @type {string} */ label, /** @type {string} */ look) =>
    health.can_set_key && button(label, () => askForKey(health), { icon: "key", class: look });
  fill(
    byId("banners"),
    ...health.notices.map((text) => notice(text)),
    health.model === null &&
      notice(
        health.access === "visitor" ? LIMITED : `There is no ${health.provider} key yet. ${KEYLESS}`,
        keyButton("Add a key", "outlined"),
      ),
  );
  fill(
    byId("account"),
    health.model !== null && h("span", { class: "hint who" }, "Model: ", h("strong", {}, health.model)),
    keyButton("Gemini key", "quiet"),
    health.name !== null && h("span", { class: "hint who" }, "Signed in as ", h("strong", {}, health.name)),
    health.access === "token" && button("Sign out", signOut, { icon: "key" }),
    health.access === "visitor" && health.can_sign_in && button("Sign in", askForToken, { icon: "key" }),
  );
  byId("limit").textContent = `Up to ${fileSize(health.max_upload_bytes)} each`;
  byId("attach").title = `Add files, up to ${fileSize(health.max_upload_bytes)} each`;
}

function tokenForm() {
  const token = secret();
  return form(signIn(token), [field("Access token", token)]);
}

/** The tab was someone else's, so it goes on only when told to. @param {Health} health */
function showLocked(health) {
  wipe();
  const visitor = health.access === "visitor";
  const who = health.name ?? (visitor ? "a visitor" : "this computer’s owner");
  const onward = button(`Continue as ${who}`, () => startAgain(false), { class: health.name ? "primary" : "outlined" });
  const change = health.name
    ? `This browser is now signed in as ${health.name}`
    : health.can_sign_in
      ? "You are signed out"
      : "This site no longer knows this browser, which it does by a cookie";
  gate(
    "This tab is locked",
    h("p", {}, `${change}, so what was here has been taken off the page.`),
    health.can_sign_in && !health.name && tokenForm(),
    health.identity !== null && onward,
  );
}

/** The server's health, if this caller may use it. Otherwise the page says why not. */
export async function checkAccess() {
  /** @type {Health} */
  let health;
  try {
    health = await api("GET", "api/health");
  } catch (error) {
    gate(
      "Tanong is not available",
      problem(sentence(error), () => location.reload()),
    );
    return null;
  }
  if (health.access === "closed") {
    gate("This server is closed", ...health.notices.map((text) => h("p", {}, text)));
    return null;
  }
  const own = adopt(health.identity) && !locked;
  const open = own && health.access !== "signed-out";
  if (open) showAccount(health);
  else if (own) gate("Sign in to Tanong", h("p", {}, "Use the token that this server’s owner gave you."), tokenForm());
  else showLocked(health);
  watch(health, open);
  return open ? health : null;
}
