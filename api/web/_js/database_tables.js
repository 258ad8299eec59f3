/** A live database's tables. There may be thousands, so a few are drawn and the rest can be searched. */

import { api, sentence, sessionUrl } from "./api.js";
import { engineLabel } from "./databases.js";
import { button, fill, h } from "./dom.js";
import { problem } from "./feedback.js";
import { counted, kindOf } from "./format.js";
import { Grid } from "./grid.js";
import { icon } from "./icons.js";

/** @import { Table } from "./types.js" */

const FIRST_TABLES = 8;
const MORE_TABLES = 50;

/** Its rows are fetched only when it is opened, since that is a query on the database. @param {string} session @param {Table} table */
function tableRow(session, table) {
  const size = [table.rows !== null && `about ${counted(table.rows, "row")}`, counted(table.columns.length, "column")];
  const titles = [
    h("strong", { class: "name" }, table.name),
    h("span", { class: "hint" }, size.filter(Boolean).join(" · ")),
  ];
  const card = h("details", { class: "table-card" }, h("summary", {}, h("span", { class: "titles" }, ...titles)));
  const preview = h("div", { class: "preview" });
  const load = async () => {
    fill(preview, h("p", { class: "step" }, h("span", { class: "spinner" }), "Loading the first rows…"));
    const url = `${sessionUrl(session, "tables", table.name)}?source=${table.source}`;
    try {
      fill(preview, new Grid(session, await api("GET", url)).element);
    } catch (error) {
      fill(preview, problem(sentence(error), load));
    }
  };
  const open = () => {
    const columns = table.columns.map((column) => h("li", {}, column.name, " ", h("small", {}, kindOf(column))));
    card.append(h("ul", { class: "columns", "aria-label": "Columns" }, ...columns), preview);
    load();
  };
  card.addEventListener("toggle", open, { once: true });
  return card;
}

/** @param {string} session @param {string} source @param {Table[]} tables */
function databaseCard(session, source, tables) {
  const rows = h("div");
  const search = h("input", {
    type: "search",
    placeholder: "Find a table or column",
    "aria-label": `Search ${source}`,
  });
  /** @param {Table[]} found @param {number} count */
  const append = (found, count) => {
    const added = found.slice(0, count).map((table) => tableRow(session, table));
    const rest = found.slice(count);
    const showMore = () => {
      more.remove();
      append(rest, MORE_TABLES)[0].querySelector("summary")?.focus();
    };
    const more = h("div", { class: "more" }, button(`Show more (${rest.length.toLocaleString("en")})`, showMore));
    rows.append(...added, ...(rest.length ? [more] : []));
    return added;
  };
  const draw = () => {
    const wanted = search.value.trim().toLowerCase();
    const fits = (/** @type {{name: string}} */ { name }) => name.toLowerCase().includes(wanted);
    const found = [...tables.filter(fits), ...tables.filter((table) => !fits(table) && table.columns.some(fits))];
    fill(rows, found.length === 0 && h("p", { class: "more hint" }, "No table or column has that in its name."));
    append(found, FIRST_TABLES);
  };
  search.addEventListener("input", draw);
  draw();
  const about = h("span", { class: "hint" }, engineLabel(source), ` · ${counted(tables.length, "table")}`);
  return h(
    "section",
    { class: "card database", "aria-label": source },
    h("header", {}, icon("database"), h("strong", {}, source), about),
    tables.length > FIRST_TABLES && search,
    rows,
  );
}

/** A card for each database among these tables. @param {string} session @param {Table[]} tables */
export function databaseCards(session, tables) {
  const sources = new Set(tables.map(({ source }) => source).filter((source) => source !== "files"));
  const own = (/** @type {string} */ name) => tables.filter(({ source }) => source === name);
  return [...sources].map((name) => databaseCard(session, name, own(name)));
}
