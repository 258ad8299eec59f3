/** What this server lets the caller do: its notices, signing in, and the local owner's key. */

import { api, sentence } from "./api.js";
import { field, form, formDialog } from "./dialogs.js";
import { button, byId, fill, h } from "./dom.js";
import { notice, problem, toast, told } from "./feedback.js";
import { fileSize } from "./format.js";

/** @import { Health } from "./types.js" */

const KEYLESS = "There is no Gemini key yet. Suggested questions, simple totals, look-ups and SQL work without one.";

const secret = () => h("input", { type: "password", required: true, autocomplete: "off", spellcheck: "false" });

/** Reloading drops whatever the last owner had on the page. @param {HTMLInputElement} token */
const signIn = (token) => ({
  verb: "Sign in",
  action: () => api("POST", "api/sign-in", { token: token.value }).then(() => location.reload()),
});

async function signOut() {
  await api("DELETE", "api/sign-in");
  location.replace(location.pathname);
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
    field("API key", key),
    health.model !== null && button("Forget the saved key", told(forget), { icon: "trash", class: "outlined" }),
  );
  key.focus();
}

/** Takes the place of the whole page. @param {string} title @param {...HTMLElement} content */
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
    health.model === null && notice(KEYLESS, keyButton("Add a key", "outlined")),
  );
  fill(
    byId("account"),
    keyButton("Gemini key", "quiet"),
    health.access === "token" && button("Sign out", told(signOut), { icon: "key" }),
    health.access === "visitor" && health.can_sign_in && button("Sign in", askForToken, { icon: "key" }),
  );
  byId("limit").textContent = `Up to ${fileSize(health.max_upload_bytes)} each`;
  byId("attach").title = `Add files, up to ${fileSize(health.max_upload_bytes)} each`;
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
  } else if (health.access === "signed-out") {
    const token = secret();
    const hint = h("p", {}, "Use the token that this server’s owner gave you.");
    gate("Sign in to Tanong", hint, form(signIn(token), [field("Access token", token)]));
  } else {
    showAccount(health);
    window.addEventListener("signed-out", checkAccess, { once: true });
    return health;
  }
  return null;
}
