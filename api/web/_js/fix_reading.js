/** The dialog in which a person corrects how a file was read. */

import { ApiError, api, sessionUrl } from "./api.js";
import { field, formDialog } from "./dialogs.js";
import { h, select } from "./dom.js";
import { toast } from "./feedback.js";
import { FileRowsView } from "./file_rows.js";
import { kindOf } from "./format.js";

/** @import { DataFile, ReadOptions, SheetOptions, Table } from "./types.js" */

const TYPES = ["text", "integer", "number", "date", "time", "timestamp", "boolean"];
const NOT_TEXT = /\.(xls[xmb]|ods|parquet|sqlite3?|db|duckdb)$/i;
/** A sheet with none of these takes the file's, so it cannot be set back to "Detect" by itself. */
const INHERITED = /** @type {const} */ (["header_row", "date_order", "decimal_mark", "encoding", "delimiter"]);
/** @type {[string, string]} */
const DETECT = ["", "Detect"];
/** @type {[string, string][]} */
const DATE_ORDERS = [DETECT, ["dmy", "Day, month, year"], ["mdy", "Month, day, year"], ["ymd", "Year, month, day"]];
/** @type {[string, string][]} */
const DECIMAL_MARKS = [DETECT, [".", "Point: 1,234.50"], [",", "Comma: 1.234,50"]];
/** @type {[string, string][]} */
const DELIMITERS = [DETECT, [",", "Comma"], [";", "Semicolon"], ["\t", "Tab"], ["|", "Bar"], [" ", "Space"]];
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

/**
 * The API takes more values than a list offers, and one that was set there must survive this dialog.
 * @param {string} label @param {[string, string][]} choices @param {string | null | undefined} given
 */
function choose(label, choices, given) {
  const listed = !given || choices.some(([value]) => value === given);
  return select(label, listed ? choices : [...choices, [given, given]], given ?? "");
}

/** @param {string} given As an option has it. @param {string} name */
const sameName = (given, name) => given.trim().toLowerCase() === name.toLowerCase();

/**
 * The options `hidden` and `visible`, with the ticks that were changed.
 * @param {Partial<SheetOptions>} own @param {Map<string, boolean>} hides @param {Table[]} sharing
 */
function hidingOptions({ hidden, visible = [] }, hides, sharing) {
  const changed = (/** @type {string[]} */ names, /** @type {boolean} */ hide) => [
    ...names.filter((given) => ![...hides.keys()].some((name) => sameName(given, name))),
    ...[...hides.keys()].filter((name) => hides.get(name) === hide),
  ];
  // An empty `hidden` showed every column, and naming one must not hide others again.
  const shown = hidden?.length === 0 ? sharing.flatMap(({ columns }) => columns.map(({ name }) => name)) : visible;
  const chosen = changed(hidden ?? [], true);
  return { hidden: chosen.length ? chosen : null, visible: changed(shown, false) };
}

/**
 * The file's options with those of one table's sheet handed to that sheet, so that changing them touches no other.
 * @param {ReadOptions} options @param {Table} table @param {Table[]} siblings All the file's tables.
 */
function bySheet(options, table, siblings) {
  const file = structuredClone(options);
  const own = (/** @type {string} */ sheet) => {
    if (!Object.hasOwn(file.sheets, sheet)) file.sheets = { ...file.sheets, [sheet]: {} };
    return file.sheets[sheet];
  };
  for (const other of siblings) {
    const sheet = own(other.sheet ?? "");
    const has = (/** @type {string} */ name) => other.columns.some((column) => column.name === name);
    const isMeant = [null, other.sheet, other.label].includes(file.sheet);
    for (const key of INHERITED) {
      if (key !== "header_row" || isMeant) Object.assign(sheet, { [key]: sheet[key] ?? file[key] });
    }
    if (isMeant && file.sheet !== null && file.sheet !== other.sheet) sheet.sheet ??= file.sheet;
    for (const key of /** @type {const} */ (["skip_rows", "keep_rows"])) {
      if (isMeant && !sheet[key]?.length) sheet[key] = file[key];
    }
    const types = Object.entries(file.column_types).filter(([name]) => has(name));
    sheet.column_types = { ...Object.fromEntries(types), ...sheet.column_types };
    const inSheet = siblings.filter((one) => one.sheet === other.sheet).flatMap((one) => one.columns);
    const itsOwn = (/** @type {string} */ name) => inSheet.some((column) => sameName(name, column.name));
    sheet.visible = [...new Set([...file.visible.filter(itsOwn), ...(sheet.visible ?? [])])];
    // An empty list hides none, so it must not arise from a list that names only other sheets' columns.
    const hidden = [...new Set([...(file.hidden ?? []).filter(itsOwn), ...(sheet.hidden ?? [])])];
    if (sheet.hidden?.length !== 0) sheet.hidden = hidden.length || file.hidden?.length === 0 ? hidden : null;
    sheet.fill_down = [...new Set([...file.fill_down.filter(has), ...(sheet.fill_down ?? [])])];
  }
  return { file: { sheets: file.sheets }, own: own(table.sheet ?? "") };
}

/**
 * A type, a "fill down" and a "hide" for each column.
 * @param {Table} table @param {Partial<SheetOptions>} own @param {Table[]} sharing The tables that `own` is for.
 */
function columnControls(table, own, sharing) {
  const types = new Map(Object.entries(own.column_types ?? {}));
  const filled = new Set(own.fill_down);
  const hidden = new Set(sharing.flatMap((one) => one.hidden ?? []));
  /** @type {Map<string, boolean>} */
  const hides = new Map();
  const controls = table.columns.map((column) => {
    const { name } = column;
    const detect = types.has(name) ? "Detect" : `${kindOf(column)} (detected)`;
    const choices = TYPES.map((type) => /** @type {[string, string]} */ ([type, type]));
    const choice = select(`Type of ${name}`, [["", detect], ...choices], types.get(name) ?? "");
    choice.addEventListener("change", () => (choice.value ? types.set(name, choice.value) : types.delete(name)));
    const down = h("input", { type: "checkbox", checked: filled.has(name), "aria-label": `Fill down ${name}` });
    down.addEventListener("change", () => (down.checked ? filled.add(name) : filled.delete(name)));
    const hide = h("input", {
      type: "checkbox",
      checked: hidden.has(name),
      "aria-label": `Hide ${name} from the model`,
    });
    hide.addEventListener("change", () =>
      hide.checked === hidden.has(name) ? hides.delete(name) : hides.set(name, hide.checked),
    );
    const ticks = [
      h("label", { class: "tick" }, down, "Fill down"),
      h("label", { class: "tick" }, hide, "Hide from the model"),
    ];
    return h("div", {}, field(name, choice), ...ticks);
  });
  const options = () => ({
    column_types: Object.fromEntries(types),
    fill_down: [...filled],
    ...(hides.size > 0 && hidingOptions(own, hides, sharing)),
  });
  return { controls, options };
}

/**
 * @param {string} session @param {Table} table @param {Table[]} siblings All the file's tables.
 * @param {DataFile} dataFile @param {() => Promise<void>} changed
 */
export function fixReading(session, table, siblings, { name, options }, changed) {
  const sheets = new Set([...siblings.map(({ sheet }) => sheet), ...Object.keys(options.sheets)]);
  const sharing = siblings.filter(({ sheet }) => sheet === table.sheet);
  const isStacked = sharing.length > 1;
  // A lone sheet's options stay the file's, so that next month's file keeps them whatever its sheet is called.
  const perSheet = table.sheet !== null && (sheets.size > 1 || isStacked || Object.hasOwn(options.sheets, table.sheet));
  const whole = structuredClone(options);
  const { file, own } = perSheet ? bySheet(options, table, siblings) : { file: whole, own: whole };

  const header = h("input", { inputmode: "numeric", autocomplete: "off", placeholder: "Detect" });
  header.value = String(([undefined, null, table.label].includes(own.sheet) ? own.header_row : null) ?? "");
  const headerBefore = header.value;
  const dates = choose("Dates", DATE_ORDERS, own.date_order);
  const decimals = choose("Decimal mark", DECIMAL_MARKS, own.decimal_mark);
  const delimiter = choose("Delimiter", DELIMITERS, own.delimiter);
  const encoding = choose("Encoding", ENCODINGS, own.encoding);
  const everywhere = h("input", { type: "checkbox" });
  const columns = columnControls(table, own, sharing);
  const rows = new FileRowsView(session, name, table.sheet);
  const rowsBefore = { skip_rows: own.skip_rows, keep_rows: own.keep_rows };
  const action = async () => {
    const row = headerRow(header.value.trim());
    const values = { date_order: dates.value || null, decimal_mark: decimals.value || null };
    const { skip_rows, keep_rows } = rows.options(rowsBefore);
    Object.assign(own, values, columns.options(), {
      delimiter: delimiter.value || null,
      encoding: encoding.value || null,
      skip_rows: skip_rows.filter((number) => number !== row),
      keep_rows: keep_rows.filter((number) => number !== row),
    });
    if (String(row ?? "") !== headerBefore) {
      Object.assign(own, { header_row: row, sheet: row !== null && isStacked ? table.label : null });
    }
    const forAll = everywhere.checked ? [file, ...Object.values(file.sheets)] : [];
    for (const target of forAll) Object.assign(target, values);
    await api("PATCH", sessionUrl(session, "files", name), file);
    await changed();
    toast(`${name} was read again.`);
  };
  const isText = !NOT_TEXT.test(name);
  const dialog = formDialog(
    `How to read ${name}${sheets.size > 1 ? `: ${table.sheet}` : ""}`,
    { verb: "Read again", action },
    h("p", {}, "The original file is kept, so you can change these at any time. Header row 0 means there is none."),
    h(
      "div",
      { class: "fields" },
      field("Header row", header),
      field("Dates", dates),
      field("Decimal mark", decimals),
      isText && field("Delimiter", delimiter),
      isText && field("Encoding", encoding),
    ),
    sheets.size > 1 &&
      h("label", { class: "tick" }, everywhere, "Use these dates and this decimal mark in every sheet"),
    rows.element,
    h("h3", {}, "Columns"),
    h("div", { class: "fields types" }, ...columns.controls),
  );
  dialog.classList.add("large");
}
