/** Puts the page together. */

import { checkAccess } from "./access.js";
import { sessionUrl } from "./api.js";
import { Composer } from "./composer.js";
import { Conversations } from "./conversations.js";
import { watchDatabases } from "./databases.js";
import { menu } from "./dialogs.js";
import { byId, onPress } from "./dom.js";
import { download, told } from "./feedback.js";
import { offerThemes, Panel } from "./frame.js";
import { drawIcons } from "./icons.js";
import { Navigation } from "./navigation.js";
import { retryIfKeyed } from "./retry.js";
import { Scroll } from "./scroll.js";
import { keepTrayInView } from "./tray.js";
import { acceptFiles } from "./uploads.js";

/** @import { Page } from "./conversation.js" */
/** @import { Health } from "./types.js" */

/** Never settles for a caller who is shut out, so nothing else is asked of the server. @type {Promise<Health>} */
const health = new Promise((resolve) => checkAccess().then((allowed) => allowed && resolve(allowed)));
const sidebar = new Panel("sidebar", "sidebar", 860);
/** @type {Page} */
const page = {
  health,
  drawer: new Panel("drawer", "data", 1240),
  scroll: new Scroll(),
  list: new Conversations(
    (id) => navigation.forget(id),
    (project, unused) => navigation.startIn(project, unused),
  ),
  composer: new Composer(
    (text) => navigation.current.ask({ text }),
    (text) => navigation.current.draft.set({ text }),
    told(async () => navigation.conversation?.thread.stop()),
  ),
};
const navigation = new Navigation(page, sidebar);

function catchUp() {
  if (!document.hidden && !document.body.matches(".gated")) navigation.current.catchUp();
}

/** Asking moves the page, so a double click's second half would ask again, or ask something else. @param {MouseEvent} event */
function askOnce(event) {
  const asks =
    event.target instanceof Element && event.target.closest(".suggestion, .option, .again, .retry, .instead");
  if (asks && event.detail > 1) event.stopPropagation();
}

/** @param {string} kind */
const saveAs = (kind) => told(() => download(sessionUrl(navigation.current.id, `conversation.${kind}`)));

drawIcons();
offerThemes();
keepTrayInView();
health.then((allowed) => watchDatabases(allowed, catchUp));
acceptFiles((files) => navigation.current.addFiles(files));
for (const type of ["focus", "online"]) window.addEventListener(type, catchUp);
document.addEventListener("visibilitychange", catchUp);
// A key is pasted in a dialog.
document.addEventListener("close", retryIfKeyed, { capture: true });
byId("scroller").addEventListener("click", askOnce, { capture: true });
byId("conversations").addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.closest("a") && byId("sidebar").matches(".over"))) return;
  sidebar.makeWay();
  byId("open-sidebar").focus();
});
onPress(byId("new"), () => navigation.startNew());
onPress(byId("open-sql"), () => navigation.current.openSqlBox());
onPress(byId("sample"), () => navigation.conversation?.addSample());
onPress(byId("keep"), () => navigation.conversation?.keepAsProject());
byId("save").append(
  menu(
    "Download",
    "download",
    [
      ["Web page, with charts", saveAs("html")],
      ["Markdown", saveAs("md")],
    ],
    "icon",
  ),
);
page.composer.focus();
