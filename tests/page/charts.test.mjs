/** What a chart draws, worked out with no browser. test_chart_logic.py runs this. */

import assert from "node:assert/strict";
import test from "node:test";
import { chartData } from "../../api/web/_js/chart_data.js";
import { figure } from "../../api/web/_js/chart_figure.js";
import { distinctly } from "../../api/web/_js/chart_labels.js";
import { guessChart, typesFor } from "../../api/web/_js/chart_plan.js";

// Node has this from version 21.
Map.groupBy ??= (items, key) => {
  const groups = new Map();
  for (const item of items) groups.set(key(item), [...(groups.get(key(item)) ?? []), item]);
  return groups;
};

function result(columns, rows, kind = "total", ranking = null) {
  const described = columns.split(", ").map((column) => ({ name: column.split(" ")[0], type: column.split(" ")[1] }));
  return { sql: "", columns: described, rows, shape: { measures: { v: kind }, ranking, ranked_by: ranking && "v" } };
}
const draw = (type, rows, more) => chartData({ type, x: rows.columns[0].name, y: ["v"], ...more }, rows);
const values = ({ series }) => series.map(({ points }) => points.map(({ y }) => y));
const plotted = (data, width = 700) => figure(data, { width });

/** Each is in order, with a bar where its line must break. */
const PERIODS = {
  VARCHAR: [
    "Jan 2025; Feb 2025 | Dec 2025; Jan 2026",
    "November 2024; December 2024 | February 2025",
    "Nov-24; Dec-24; Jan-25 | Mar-25",
    "2024 Sept; 2024 Oct | 2025 Enero",
    "12/2024; 01/2025 | 03/2025",
    "2024/9; 2024/10 | 2024/12",
    "202412; 202501 | 202503",
    "2024-12; 2025-01 | 2025-03",
    "Q4 2024; Q1 2025 | Q3 2025",
    "2024-Q4; 2025-Q1 | 2025-Q3",
    "4Q24; 1Q25 | 3Q25",
    "FY24 Q4; FY25 Q1 | FY25 Q3",
    "H2 2024; H1 2025 | H1 2026",
    "FY22; FY23 | FY25",
    "2021-22; 2022-23 | 2024-25",
    "2024-W52; 2025-W01 | 2025-W10",
    "2020-W52; 2020-W53; 2021-W01 | 2021-W03",
    "Week 9; Week 10 | Week 12",
    "31/01/2025; 01/02/2025 | 03/02/2025",
    "01/31/2025; 02/01/2025 | 02/03/2025",
    "01/12/2024; 01/01/2025 | 01/03/2025",
    "31 Dec 2024; 1 Jan 2025 | 3 Jan 2025",
    "Dec 31, 2024; Jan 1, 2025 | Jan 3, 2025",
    "Jan 30; Jan 31; Feb 01 | Feb 03",
    "January; February | April",
    "Mon; Tue | Fri",
    "9:00; 10:00 | 12:00",
  ],
  DATE: [
    "2025-01-01 | 2025-03-01 | 2025-05-01",
    "2025-01-31; 2025-02-28 | 2025-04-30",
    "2024-10-01; 2025-01-01 | 2025-07-01",
    "2022-01-01; 2023-01-01 | 2025-01-01",
    "2025-01-06; 2025-01-13 | 2025-01-27",
    "2025-01-06; 2025-01-07 | 2025-01-09",
    "2025-01-15; 2025-01-31; 2025-02-15; 2025-02-28; 2025-03-15 | 2025-04-15",
  ],
  TIMESTAMP: ["2025-01-01T22:00:00; 2025-01-01T23:00:00 | 2025-01-02T01:00:00"],
  BIGINT: ["2021; 2022 | 2024", "1990; 2000; 2010"],
};

test("periods are in order, and a line breaks where one is missing", () => {
  for (const [type, cases] of Object.entries(PERIODS)) {
    for (const written of cases) {
      const runs = written.split(" | ").map((run) => run.split("; "));
      const cells = runs.flat();
      const rows = cells.map((cell, at) => [type === "BIGINT" ? Number(cell) : cell, at]).reverse();
      const data = draw("line", result(`${type === "BIGINT" ? "year" : "p"} ${type}, v DOUBLE`, rows));
      const expected = runs.flatMap((run) => [null, ...run.map((cell) => cells.indexOf(cell))]).slice(1);
      assert.deepEqual(plotted(data).data[0].y, expected, written);
    }
  }
});

test("a fiscal year keeps its own order", () => {
  const rows = ["Nov", "Dec", "Jan", "Feb"].map((month, at) => [month, at]);
  assert.deepEqual(plotted(draw("line", result("m VARCHAR, v DOUBLE", rows))).data[0].y, [0, 1, 2, 3]);
});

const SPLIT = "month VARCHAR, site VARCHAR, v DOUBLE";
const SITES = [
  ["2025-01", "a", 1],
  ["2025-01", "b", 2],
  ["2025-02", "a", 3],
  ["2025-03", "a", 4],
  ["2025-03", "b", 5],
];

test("only totals are added up or stacked", () => {
  for (const type of ["line", "area", "bar"]) {
    assert.deepEqual(values(draw(type, result(SPLIT, SITES))), [[3, 3, 9]]);
    const kept = draw(type, result(SPLIT, SITES, "average"));
    assert.deepEqual(values(kept).map(String), ["1,3,4", "2,5"]);
    assert.equal(kept.title, "V by month and site");
    assert.match(kept.notes[0], /is an average.*split by site is kept/);
  }
  const top = (kind) => plotted(draw("area", result(SPLIT, SITES, kind), { series: "site" })).data[2].y;
  assert.deepEqual(top("total"), [3, 3, 9]);
  assert.deepEqual(top("average"), [2, null, 5]);
  assert.equal(draw("pie", result(SPLIT, SITES, "average")).chart.type, "bar");
  const unsplit = SITES.map(([month, , v]) => [month, v]);
  assert.equal(draw("line", result("month VARCHAR, v DOUBLE", unsplit, "ratio")).chart.type, "scatter");
});

const TOP = [
  ["2025-03-09", "Steel", 9],
  ["2025-01-02", "Sand", 7],
  ["2025-03-09", "Sand", 4],
];

test("a ranking has a bar for each row, also in a result that was stored with no shape", () => {
  for (const rows of [TOP, TOP.toReversed()]) {
    const ranked = result("day DATE, item VARCHAR, v DOUBLE", rows, "total", "top");
    for (const one of [ranked, { ...ranked, shape: undefined, sql: "FROM t ORDER BY v LIMIT 3" }]) {
      const data = draw("line", one);
      assert.deepEqual([data.chart.type, guessChart(one).type], ["bar", "bar"]);
      assert.deepEqual(values(data), [rows.map((row) => row[2])]);
      assert.deepEqual([...data.labels.values()], rows.map(([day, item]) => `${day} · ${item}`));
      assert.ok(!typesFor(data.chart, one).includes("line"));
    }
  }
});

test("with no shape, only plain sums are added up", () => {
  const count = (sql) => draw("line", { ...result(SPLIT, SITES), shape: undefined, sql }).series.length;
  assert.deepEqual(["sum(x)", "avg(x)", "sum(x) / count(*)", "count(DISTINCT x)"].map(count), [1, 2, 2, 2]);
});

test("labels stay different however they are cut, and a pie keeps its size", () => {
  const labels = ["North", "South"].flatMap((side) =>
    [1, 2, 10, 11].map((n) => `Santos Hardware and Supply, ${side} Luzon regional branch number ${n}`),
  );
  for (const length of [8, 14, 30]) {
    const short = distinctly(labels, length);
    assert.equal(new Set(short).size, labels.length, String(short));
    assert.ok(short.every((label) => label.length <= length));
  }
  const rows = result("name VARCHAR, v DOUBLE", labels.map((label, at) => [label, at + 1]));
  assert.equal(new Set(plotted(draw("bar", rows), 330).layout.yaxis.ticktext).size, labels.length);
  const { data, layout } = plotted(draw("pie", rows), 330);
  assert.ok((1 - data[0].domain.y[0]) * layout.height > 200);
});
