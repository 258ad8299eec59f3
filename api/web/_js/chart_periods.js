/** Periods, however they are written: their order in time, and which of them are neighbours. */

import { isDate, isNumber } from "./format.js";

/** @import { Cell, Column } from "./types.js" */
/**
 * @typedef {{unit: string, steps: Map<Cell, number>, reach: number}} Timeline
 *   Each cell's place, counted in `unit`s. Two that are more than `reach` apart have a gap between them.
 * @typedef {{unit: string, year?: number, part: number}} Period
 */

const MONTHS = [
  "january enero",
  "february pebrero febrero",
  "march marso marzo",
  "april abril",
  "may mayo",
  "june hunyo junio",
  "july hulyo julio",
  "august agosto",
  "september setyembre septiembre",
  "october oktubre octubre",
  "november nobyembre noviembre",
  "december disyembre diciembre",
];
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
/** @type {Record<string, string>} */
const UNITS = { q: "quarter", qtr: "quarter", h: "half", w: "week", wk: "week", m: "month" };
/** @type {Record<string, number>} */
const PER_YEAR = { year: 1, half: 2, quarter: 4, month: 12, week: 53 };
const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const ISO = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:[\d.]+)?)?/;
const COUNTED = /^(?:\w+ )?(year|yr|taon|quarter|month|buwan|week|day|hour)(?: (?:no|num|number|of \w+))?$/;

/** @param {Cell} cell */
export const isBlank = (cell) => cell === null || String(cell).trim() === "";

/** @param {string[]} names @param {string} word @returns {number} From 1, and 0 for none. */
const named = (names, word) => (word.length < 3 ? 0 : names.findIndex((name) => ` ${name}`.includes(` ${word}`)) + 1);

/** @param {string} digits */
const fullYear = (digits) => Number(digits) + (digits.length > 2 ? 0 : Number(digits) < 70 ? 2000 : 1900);

/** @param {number} year @param {number} month @param {number} date @returns {Period | null} */
function day(year, month, date) {
  const time = new Date(Date.UTC(year, month - 1, date));
  return time.getUTCMonth() === month - 1 ? { unit: "day", part: time.getTime() / DAY } : null;
}

/** @param {string} unit @param {string | number} part @param {string} [year] @returns {Period | null} */
function partOfYear(unit, part, year) {
  const fits = Number(part) <= PER_YEAR[unit] && (Number(part) > 0 || unit === "week");
  return fits ? { unit, part: Number(part), year: year ? fullYear(year) : undefined } : null;
}

/**
 * @param {string} text
 * @param {"dmy" | "mdy" | "other"} order How to read what is open. `other` takes "Jan 25" for a day, and "2011/12" for a year.
 * @returns {Period | null}
 */
function period(text, order) {
  const words = text.toLowerCase().replace(/(?<=\d)(st|nd|rd|th)\b|\bof\b/g, "");
  /** @type {string[]} */
  const tokens = words.match(/\d+|\p{L}+/gu)?.filter((token) => !/^[fcs]y$/.test(token)) ?? [];
  const numbers = tokens.filter((token) => /^\d/.test(token));
  const names = tokens.filter((token) => !numbers.includes(token));
  const year = numbers.find((token) => /^(1[5-9]|2[01])\d\d$/.test(token));
  const rest = numbers.toSpliced(numbers.indexOf(year ?? ""), year ? 1 : 0);
  const [first, second] = rest.map(Number);
  if (names.length === 1 && !numbers.length && named(WEEKDAYS, names[0])) {
    return { unit: "weekday", part: named(WEEKDAYS, names[0]) };
  }
  const [name, ...more] = names.filter((word) => !named(WEEKDAYS, word));
  if (more.length || rest.length > (name ? 2 : 3)) return null;
  const month = name ? named(MONTHS, name) : 0;
  if (month) {
    if (rest.length === 2) return year ? null : day(fullYear(rest[1]), month, first);
    if (!rest.length) return partOfYear("month", month, year);
    // "01 Jan" is a month with its number, and "Jan 25" may be a month with its year.
    if (order === "other") return day(Number(year ?? 2000), month, first);
    if (tokens[0] === rest[0] && first === month && order === "mdy") return partOfYear("month", month, year);
    return year ? day(Number(year), month, first) : rest[0].length === 2 ? partOfYear("month", month, rest[0]) : null;
  }
  if (name) {
    const at = tokens.indexOf(name);
    const part = (at === 1 && tokens[0].length === 1 ? tokens[0] : tokens[at + 1]) ?? tokens[at - 1];
    const [other, extra] = numbers.toSpliced(numbers.indexOf(part), 1);
    return part && !extra ? partOfYear(UNITS[name] ?? name, part, other) : null;
  }
  if (/^\d\d?:\d\d(:00)?$/.test(text)) return { unit: "clock", part: first * 60 + second };
  if (!year) {
    const [, y, m, d] = text.match(/^((?:19|20)\d\d)(\d\d)(\d\d)?$/) ?? [];
    if (y) return d ? day(Number(y), Number(m), Number(d)) : partOfYear("month", m, y);
    if (/^fy/.test(words)) return partOfYear("year", 1, rest[0]);
    if (!/^\d\d?([/-])\d\d?\1\d\d$/.test(text)) return null;
  }
  const whole = year ?? rest.pop() ?? "";
  if (!rest.length) return partOfYear("year", 1, whole);
  if (rest.length === 1) {
    const spansTwo = order === "other" && first % 100 === (Number(whole) + 1) % 100;
    return spansTwo ? partOfYear("year", 1, whole) : partOfYear("month", first, whole);
  }
  const monthFirst = numbers[0] === year || order === "mdy";
  return rest.length > 2 ? null : day(fullYear(whole), monthFirst ? first : second, monthFirst ? second : first);
}

/** @param {number} a @param {number} b @returns {number} */
const gcd = (a, b) => (b ? gcd(b, a % b) : a);

/** The distances between neighbours, the least first. @param {number[]} values */
function distances(values) {
  const sorted = [...new Set(values)].sort((a, b) => a - b);
  const between = sorted.slice(1).map((value, at) => value - sorted[at]);
  return between.sort((a, b) => a - b);
}

/** @param {string} unit @param {Cell[]} cells @param {number[]} steps @returns {Timeline} */
function line(unit, cells, steps, reach = 1) {
  const apart = distances(steps);
  // A census or an election comes every few years, and misses none of those between.
  const every = unit === "year" && apart.length > 1 ? apart.reduce(gcd) : 0;
  return { unit, steps: new Map(cells.map((cell, at) => [cell, steps[at]])), reach: every >= 4 ? every : reach };
}

/** Moments, counted in the coarsest unit that they all keep to. @param {Cell[]} cells @param {number[]} times */
function moments(cells, times, name = "") {
  const dates = times.map((time) => new Date(time));
  const apart = distances(times);
  const common = apart.reduce(gcd, 0);
  const monthly =
    dates.every((date) => date.getUTCDate() === dates[0].getUTCDate()) ||
    times.every((time) => new Date(time + DAY).getUTCDate() === 1);
  if (common % DAY === 0 && monthly) {
    const months = dates.map((date) => date.getUTCFullYear() * 12 + date.getUTCMonth());
    const shared = /month/i.test(name) ? 1 : distances(months).reduce(gcd, 0);
    const [unit, size] = shared % 12 === 0 ? ["year", 12] : shared % 3 === 0 ? ["quarter", 3] : ["month", 1];
    const steps = months.map((month) => Math.floor(month / size));
    return line(unit, cells, steps);
  }
  const usual = apart[apart.length >> 1];
  /** @type {[string, number][]} */
  const units = [
    ["week", 7 * DAY],
    ["day", DAY],
    ["hour", 60 * MINUTE],
  ];
  const [unit, size] = units.find(([, size]) => common % size === 0) ?? ["period", usual];
  // Paydays and readings keep no exact step, so there a gap is a pause that is well over the usual one.
  const spaced = unit === "day" && apart.length > 4 && apart[0] >= 13 * DAY;
  const reach = spaced ? (1.5 * usual) / DAY : unit === "period" ? (common === usual ? 1.5 : 4) : 1.01;
  const steps = times.map((time) => (time - times[0]) / size);
  return line(spaced ? "period" : unit, cells, steps, reach);
}

/** @param {Cell[]} cells @param {Period[]} periods All of one unit. */
function counted(cells, periods) {
  const [{ unit, year }] = periods;
  const parts = periods.map(({ part }) => part);
  const scaled = (/** @type {number} */ size) => parts.map((part) => part * size);
  if (unit === "day" || unit === "clock") return moments(cells, scaled(unit === "day" ? DAY : MINUTE));
  if (year === undefined) {
    // With no year, a query's own order may start anywhere, as a fiscal year does in July.
    const size = PER_YEAR[unit] ?? WEEKDAYS.length;
    const turned = parts.map((part) => (part < parts[0] ? part + size : part));
    const inOrder = parts.length > 3 && turned.every((part, at) => !at || part > turned[at - 1]);
    const wraps = Math.max(...parts) + 1 === size + Math.min(...parts) || turned.at(-1) === parts[0] + parts.length - 1;
    return line(unit === "weekday" ? "day" : unit, cells, inOrder && wraps ? turned : parts);
  }
  // A year has a week 0 or a week 53 only in some ways of counting, so those count only where they are seen.
  const odd = unit === "week" ? periods.filter(({ part }) => part === 0 || part === 53) : [];
  const steps = periods.map(({ year = 0, part }) => {
    const before = odd.filter(({ year: its = 0, part: week }) => (week ? its < year : its <= year));
    return year * (unit === "week" ? 52 : PER_YEAR[unit]) + part + before.length;
  });
  return line(unit, cells, steps);
}

/** @param {Timeline} timeline How unlikely a reading is: the more gaps it leaves, the more. */
const sparseness = ({ steps }) => distances([...steps.values()]).reduce((sum, apart) => sum + apart, 0);

/**
 * Null unless the column holds periods. A few other labels, such as "Total", get no step.
 * @param {Column} column @param {Cell[]} all @returns {Timeline | null}
 */
export function timeline(column, all) {
  const cells = [...new Set(all)].filter((cell) => !isBlank(cell));
  const name = column.name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[\W_]+/g, " ");
  const dated = cells.filter((cell) => ISO.test(String(cell)) && !String(cell).includes("("));
  if (dated.length && (isDate(column) || dated.length === cells.length)) {
    // As it is written, whatever its offset, which is how Plotly shows it.
    const times = dated.map((cell) => Date.parse(`${String(cell).match(ISO)?.[0].replace(" ", "T")}Z`));
    return times.some(Number.isNaN) ? null : moments(dated, times, name);
  }
  if (isNumber(column)) {
    const unit = name.trim().toLowerCase().match(COUNTED)?.[1];
    const packed = cells.every((cell) => /^(19|20)\d\d(0[1-9]|1[0-2])(\d\d)?$/.test(String(cell)));
    if (!(packed && /month|period|date|day|ym/i.test(name))) {
      const whole = unit && cells.length && cells.every((cell) => Number.isInteger(Number(cell)));
      return whole ? line({ yr: "year", taon: "year", buwan: "month" }[unit] ?? unit, cells, cells.map(Number)) : null;
    }
  }
  const dates = cells.filter((cell) => !/^((grand|sub) ?)?total$|^all$|^unknown$|^n\/?a$/i.test(String(cell)));
  const readings = /** @type {const} */ (["mdy", "dmy", "other"]).flatMap((order) => {
    const periods = [];
    for (const cell of dates) {
      const found = period(String(cell).trim(), order);
      const like = periods[0] ?? found;
      if (!found || found.unit !== like?.unit || !found.year !== !like.year) return [];
      periods.push(found);
    }
    return periods.length ? [counted(dates, periods)] : [];
  });
  return readings.sort((a, b) => sparseness(a) - sparseness(b))[0] ?? null;
}
