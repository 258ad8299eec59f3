/** A conversation's tables: their columns, first rows and notes, and correcting how a file was read. */

import { ApiError, api, sentence, sessionUrl } from "./api.js";
import { field, formDialog } from "./dialogs.js";
import { button, fill, h, select } from "./dom.js";
import { problem, toast } from "./feedback.js";
import { noteFiles } from "./file_versions.js";
import { counted, kindOf } from "./format.js";
import { Grid } from "./grid.js";
import { icon } from "./icons.js";

/** @import { DataFile, Table, Tables } from "./types.js" */

const TYPES = ["text", "integer", "number", "date", "time", "timestamp", "boolean"];
const OPEN_TABLES = 3;
/** @type {[string, string]} */
const DETECT = ["", "Detect"];
/** @type {[string, string][]} */
const DATE_ORDERS = [DETECT, ["dmy", "Day, month, year"], ["mdy", "Month, day, year"], ["ymd", "Year, month, day"]];
/** @type {[string, string][]} */
const DECIMAL_MARKS = [DETECT, [".", "Point: 1,234.50"], [",", "Comma: 1.234,50"]];
/** @type {[string, string][]} */
const ENCODINGS = [
  DETECT,
  ["utf-8", "UTF-8"],
  ["utf-16-le", "UTF-16 LE"],
  ["utf-16-be", "UTF-16 BE"],
  ["windows-1252", "Western (Windows-1252)"],
  ["mac_roman", "Western (Mac)"],
  ["cp850", "Western (DOS)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["iso8859-2", "Central European (ISO 8859-2)"],
  ["windows-1257", "Baltic (Windows-1257)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["koi8-r", "Cyrillic (KOI8-R)"],
  ["cp866", "Cyrillic (DOS)"],
  ["windows-1253", "Greek (Windows-1253)"],
  ["windows-1254", "Turkish (Windows-1254)"],
  ["windows-1255", "Hebrew (Windows-1255)"],
  ["windows-1256", "Arabic (Windows-1256)"],
  ["windows-1258", "Vietnamese (Windows-1258)"],
  ["cp874", "Thai (Windows-874)"],
  ["cp932", "Japanese (Shift JIS)"],
  ["euc_jis_2004", "Japanese (EUC-JP)"],
  ["gb18030", "Simplified Chinese (GBK)"],
  ["big5hkscs", "Traditional Chinese (Big5)"],
  ["cp949", "Korean (EUC-KR)"],
];

/** The browser's own check would stop the form with no lasting word of why. @param {string} typed */
function headerRow(typed) {
  if (/^\d{0,9}$/.test(typed)) return typed ? Number(typed) : null;
  throw new ApiError(
    "The header row is a row number from 1, or 0 if there is no header. Leave it empty to detect it.",
    400,
  );
}

/** Sheets of one file differ only at the end of their names, so a name wraps and is never cut. @param {string} name */
function wholeName(name) {
  return h("strong", { class: "name" }, ...name.split(/(?<=_)/).flatMap((piece) => [piece, h("wbr")]));
}

/** @param {string} session @param {Table} table @param {DataFile} file @param {() => Promise<void>} changed */
function correct(session, table, { name, options }, changed) {
  const header = h("input", { inputmode: "numeric", autocomplete: "off", placeholder: "Detect" });
  const ownHeader = options.sheet === null || options.sheet === table.label;
  header.value = String((ownHeader ? options.header_row : null) ?? "");
  const headerBefore = header.value;
  const displaces =
    ownHeader || options.header_row === null ? "" : ` Setting one undoes the one set for “${options.sheet}”.`;
  const dates = select("Dates", DATE_ORDERS, options.date_order ?? "");
  const decimals = select("Decimal mark", DECIMAL_MARKS, options.decimal_mark ?? "");
  const given = options.encoding ?? "";
  // The API takes more names than the list offers, and one that was set there must survive this dialog.
  const listed = ENCODINGS.some(([value]) => value === given);
  const encoding = select("Encoding", listed ? ENCODINGS : [...ENCODINGS, [given, given]], given);
  const forced = new Map(Object.entries(options.column_types));
  const types = table.columns.map((column) => {
    const detect = forced.has(column.name) ? "Detect" : `${kindOf(column)} (detected)`;
    const choices = TYPES.map((type) => /** @type {[string, string]} */ ([type, type]));
    const choice = select(`Type of ${column.name}`, [["", detect], ...choices], forced.get(column.name) ?? "");
    choice.addEventListener("change", () => forced.set(column.name, choice.value));
    return field(column.name, choice);
  });
  const action = async () => {
    const row = headerRow(header.value.trim());
    const moved = String(row ?? "") !== headerBefore;
    await api("PATCH", sessionUrl(session, "files", name), {
      ...options,
      ...(moved && { header_row: row, sheet: row === null ? null : table.label }),
      date_order: dates.value || null,
      decimal_mark: decimals.value || null,
      encoding: encoding.value || null,
      column_types: Object.fromEntries([...forced].filter(([, type]) => type)),
    });
    await changed();
    toast(`${name} was read again.`);
  };
  formDialog(
    `How to read ${name}`,
    { verb: "Read again", action },
    h("p", {}, "The original file is kept, so you can change these at any time. Header row 0 means there is none."),
    h("div", { class: "fields" }, field("Header row", header), field("Dates", dates), field("Decimal mark", decimals)),
    table.label !== null && h("p", {}, `The header row is for “${table.label}”.${displaces}`),
    field("Encoding", encoding),
    h("h3", {}, "Column types"),
    h("div", { class: "fields types" }, ...types),
  );
}

/** @param {string} session @param {DataFile} file @param {() => Promise<void>} changed */
function removeButton(session, { name }, changed) {
  const action = () => api("DELETE", sessionUrl(session, "files", name)).then(changed);
  const warning = h("p", {}, `${name} leaves this conversation, with all its tables. Earlier answers stay.`);
  const confirm = () => formDialog("Remove this file?", { verb: "Remove", action, danger: true }, warning);
  return button("Remove", confirm, { icon: "trash" });
}

/** @param {string} session @param {Table} table @param {DataFile | undefined} file @param {() => Promise<void>} changed */
function tableCard(session, table, file, changed) {
  const size = `${counted(table.rows, "row")} · ${counted(table.columns.length, "column")}`;
  const summary = h(
    "summary",
    {},
    icon("table"),
    h("span", { class: "titles" }, wholeName(table.name), h("span", { class: "hint" }, size)),
    table.notes.length > 0 && h("span", { class: "count" }, counted(table.notes.length, "note")),
  );
  const card = h("details", { class: "card table-card" }, summary);
  const preview = h("div", { class: "preview" });
  const load = async () => {
    fill(preview, h("p", { class: "step" }, h("span", { class: "spinner" }), "Loading the first rows…"));
    try {
      fill(preview, new Grid(session, await api("GET", sessionUrl(session, "tables", table.name))).element);
    } catch (error) {
      fill(preview, problem(sentence(error), load));
    }
  };
  const open = () => {
    const own = file && file.origin !== "shared";
    const foot = h(
      "footer",
      {},
      h("span", { class: "hint name" }, own ? table.file : `${table.file}, shared by this server`),
      own && button("Fix reading", () => correct(session, table, file, changed), { icon: "sliders" }),
      own && removeButton(session, file, changed),
    );
    const notes = table.notes.map((note) => h("li", {}, icon("info"), h("span", {}, note)));
    const columns = table.columns.map((column) => h("li", {}, column.name, " ", h("small", {}, kindOf(column))));
    card.append(h("ul", { class: "columns", "aria-label": "Columns" }, ...columns));
    card.append(preview, h("ul", { class: "notes", "aria-label": "How it was read" }, ...notes), foot);
    load();
  };
  card.addEventListener("toggle", open, { once: true });
  return card;
}

/**
 * @param {string} session @param {Tables} data @param {() => Promise<void>} changed
 * @param {string[]} newest The tables to show first.
 */
export function tableCards(session, { tables, files }, changed, newest) {
  noteFiles(session, files);
  const ordered = tables.toSorted((a, b) => Number(newest.includes(b.name)) - Number(newest.includes(a.name)));
  const cards = ordered.map((table, at) => {
    const file = files.findLast(({ name }) => name === table.file);
    const card = tableCard(session, table, file, changed);
    card.open = at < OPEN_TABLES;
    return card;
  });
  const models = files
    .filter(({ kind }) => kind === "semantic")
    .map((file) => {
      const remove = file.origin !== "shared" && removeButton(session, file, changed);
      const about = h("span", { class: "hint" }, "Semantic model");
      return h("div", { class: "card" }, h("header", {}, icon("sliders"), wholeName(file.name), about, remove));
    });
  return [...cards, ...models];
}
