/** Puts the page together. The address's fragment names the open conversation. */

import { checkAccess } from "./access.js";
import { sessionUrl } from "./api.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { Conversations } from "./conversations.js";
import { byId, onPress } from "./dom.js";
import { download, told } from "./feedback.js";
import { offerThemes, Panel } from "./frame.js";
import { drawIcons } from "./icons.js";
import { Scroll } from "./scroll.js";
import { acceptFiles } from "./uploads.js";

/** @import { Page } from "./conversation.js" */
/** @import { Health } from "./types.js" */

/** Never settles for a caller who is shut out, so nothing else is asked of the server. @type {Promise<Health>} */
const health = new Promise((resolve) => checkAccess().then((allowed) => allowed && resolve(allowed)));
const sidebar = new Panel("sidebar", "sidebar", 860);
/** @type {Page} */
const page = {
  drawer: new Panel("drawer", "data", 1240),
  scroll: new Scroll(),
  list: new Conversations((id) => id === current.id && startNew()),
  composer: new Composer(
    (text) => current.thread.ask(text),
    told(() => current.thread.stop()),
  ),
};
let current = opened();

function opened() {
  return new Conversation(page, health, location.hash.match(/^#([\w-]{1,64})$/)?.[1]);
}

function navigate() {
  current.leave();
  current = opened();
  sidebar.makeWay();
  page.composer.focus();
}

function startNew() {
  if (location.hash) history.pushState(null, "", location.pathname);
  navigate();
}

drawIcons();
offerThemes();
acceptFiles((files) => current.addFiles(files));
window.addEventListener("hashchange", navigate);
byId("conversations").addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement) sidebar.makeWay();
});
onPress(byId("new"), startNew);
onPress(byId("open-sql"), () => current.openSqlBox());
onPress(
  byId("sample"),
  told(() => current.addSample()),
);
onPress(
  byId("save"),
  told(() => download(sessionUrl(current.id, "conversation.md"))),
);
page.composer.focus();
health.then(() => page.list.refresh());
