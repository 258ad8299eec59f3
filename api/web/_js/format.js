/** Values as people read them. Numbers are grouped as the answers write them. */

/** @import { Cell, Column } from "./types.js" */

const INTEGER = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM)$/;
const FRACTION = /^(DECIMAL\(\d+, ?\d+\)|DOUBLE|FLOAT)$/;
const CODE = /^(.* )?(year|yr|taon|id|no|code|key|zip|phone)$/;

/** @param {Column} column */
export const isNumber = ({ type }) => INTEGER.test(type) || FRACTION.test(type);

/** @param {Column} column */
export const isDate = ({ type }) => /^(DATE|TIMESTAMP[\w ]*)$/.test(type);

/** A number that names something, such as a year or an id. @param {Column} column */
export function isCode({ name, type }) {
  const words = name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[\W_]+/g, " ");
  return INTEGER.test(type) && CODE.test(words.trim().toLowerCase());
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounded down, so that a stated limit is never more than the real one. @param {number} bytes */
export function fileSize(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Math.floor((bytes / 1024 ** power) * 10) / 10} ${["bytes", "kB", "MB", "GB"][power]}`;
}

/** In the reader's time zone, which a file that travels must name. @param {string} iso @param {boolean} [zoned] */
export function moment(iso, zoned = false) {
  const day = /** @type {const} */ ({ day: "numeric", month: "short", year: "numeric" });
  const timeZoneName = zoned ? "short" : undefined;
  return new Date(iso).toLocaleString("en", { ...day, hour: "numeric", minute: "2-digit", timeZoneName });
}

/** @param {string} text @param {number} length */
export function shorten(text, length) {
  return text.length > length ? `${Array.from(text.slice(0, length)).slice(0, -1).join("")}…` : text;
}

/** But for case and punctuation. @param {string} a @param {string} b */
export function sameWords(a, b) {
  return a.localeCompare(b, "en", { sensitivity: "base", ignorePunctuation: true }) === 0;
}

/** `total_amount` as `Total amount`. @param {string} name */
export function heading(name) {
  const words = name.replaceAll("_", " ").trim();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** @param {Column} column */
export function kindOf(column) {
  if (isNumber(column)) return INTEGER.test(column.type) ? "integer" : "number";
  return column.type === "VARCHAR" ? "text" : column.type.toLowerCase().replace(/[( _].*/, "");
}

/** @param {Column} column @param {Cell[]} cells */
function numberFormat(column, cells) {
  const scale = Number(column.type.match(/(\d+)\)$/)?.[1] ?? Number.NaN);
  const needed = cells.reduce((/** @type {number} */ most, cell) => Math.max(most, decimalsOf(cell)), 0);
  const large = cells.every((cell) => !cell || Math.abs(Number(cell)) >= 10);
  // A decimal is exact, so all its digits show. A double's last digits are noise.
  const decimals = scale <= 2 ? scale : Math.min(needed, scale ? 20 : large ? 2 : 4);
  const fixed = new Intl.NumberFormat("en", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    useGrouping: !isCode(column),
  });
  return (/** @type {Cell} */ cell) => {
    const size = Math.abs(Number(cell));
    if (!Number.isFinite(size)) return String(cell);
    if (typeof cell === "number" && size && (size >= 1e21 || (!scale && size < 0.01 && decimalsOf(cell) > 4))) {
      return String(Number(cell.toPrecision(4)));
    }
    // Given text, it keeps the digits that a double would lose.
    return fixed.format(/** @type {number} */ (cell));
  };
}

/** @param {Cell} cell */
function decimalsOf(cell) {
  const [, digits = "", exponent = 0] = String(cell).match(/(?:\.(\d*?)0*)?(?:e-(\d+))?$/) ?? [];
  return digits.length + Number(exponent);
}

/**
 * One format for a whole column, so that its digits line up.
 * @param {Column} column @param {Cell[]} cells
 * @returns {(cell: Cell) => string}
 */
export function formatter(column, cells) {
  if (isNumber(column)) return numberFormat(column, cells);
  if (!isDate(column)) return String;
  const midnight = /T00:00:00([+-][\d:]+)?$/;
  const days = cells.every((cell) => cell === null || midnight.test(String(cell)));
  return (cell) => (days ? String(cell).replace(midnight, "") : String(cell).replace(/(?<=\d)T/, " "));
}
