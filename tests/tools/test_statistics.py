import json
import math

import duckdb
import numpy as np
import pytest
from scipy import stats

from api.analysis.statistics.distributions import Distributions
from tests.helpers import blocks, statistic

pytestmark = pytest.mark.anyio


def noise(seed):
    """Repeatable and roughly normal, from the row's number."""
    return "(" + " + ".join(f"hash(i * 8 + {seed + k}) % 1000003 / 1000003" for k in range(3)) + " - 1.5)"


A, B = noise(0), noise(3)
DATA = {
    "small": f"SELECT i % 3 AS g, {A} AS x, {A} + {B} * (1 + i % 3) AS y FROM range(12) t(i)",
    "ties": f"SELECT i % 3 AS g, round({A} * 2) AS x, round({A} + {B} * 2) AS y FROM range(500) t(i)",
    "tiny p": f"SELECT i % 3 AS g, {A} AS x, {A} + {B} + i % 3 * 0.7 AS y FROM range(1500) t(i)",
    "many rows": f"SELECT i % 3 AS g, {A} AS x, {A} / 99 + {B} + i % 3 / 99 AS y FROM range(200000) t(i)",
}


def six_digits(expected):
    return pytest.approx(expected, rel=1e-6, abs=0)


def columns(sql):
    with duckdb.connect() as connection:
        return [np.asarray(column, float) for column in connection.sql(sql).fetchnumpy().values()]


def bounds(response):
    return response["confidence_interval"]["low"], response["confidence_interval"]["high"]


@pytest.fixture
def run(sample):
    async def call(test, sql, **more):
        output = await statistic(sample, test, sql, **more)
        json.dumps(output.response, allow_nan=False)
        return output.response

    return call


async def agree_with_scipy(run, sql, g, x, y):
    one, two, three = (y[g == group] for group in range(3))
    found, expected = (
        await run("welch_t", f"SELECT g, y FROM ({sql}) WHERE g < 2"),
        stats.ttest_ind(one, two, equal_var=False),
    )
    assert (found["statistic"], found["p_value"], found["df"]) == six_digits((*expected, expected.df))
    assert bounds(found) == six_digits(tuple(expected.confidence_interval()))
    d = stats.ttest_ind(one, two).statistic * math.sqrt(1 / len(one) + 1 / len(two))
    assert found["effect_size"]["value"] == six_digits(d)
    assert [group["n"] for group in found["groups"]] == [len(one), len(two)]

    found, expected = await run("anova", sql, x="g", y="y"), stats.f_oneway(one, two, three)
    assert (found["statistic"], found["p_value"]) == six_digits(tuple(expected))
    assert found["effect_size"]["value"] == six_digits(1 / (1 + (len(y) - 3) / (2 * expected.statistic)))

    found, expected = await run("pearson", sql, x="x", y="y"), stats.pearsonr(x, y)
    assert (found["correlation"], found["p_value"], found["n"]) == six_digits((*expected, len(x)))
    assert bounds(found) == six_digits(tuple(expected.confidence_interval()))

    found = await run("spearman", sql, x="x", y="y")
    assert (found["correlation"], found["p_value"]) == six_digits(tuple(stats.spearmanr(x, y)))

    found, line = await run("linear_trend", sql, x="x", y="y"), stats.linregress(x, y)
    assert (found["slope"], found["p_value"]) == six_digits((line.slope, line.pvalue))
    margin = stats.t.ppf(0.975, len(x) - 2) * line.stderr
    assert bounds(found) == six_digits((line.slope - margin, line.slope + margin))
    assert found["effect_size"]["value"] == six_digits(line.rvalue**2)


@pytest.mark.parametrize("name", DATA)
async def test_six_digits_against_scipy(run, name):
    await agree_with_scipy(run, DATA[name], *columns(DATA[name]))


@pytest.mark.parametrize("offset", ["1e15::DOUBLE", "9000000000000000000::BIGINT", "(-1e20)::DECIMAL(30, 2)"])
async def test_a_large_offset_costs_no_digits(run, offset):
    plain = f"SELECT g, (x * 99)::INT AS x, (y * 99)::INT AS y FROM ({DATA['tiny p']})"
    await agree_with_scipy(
        run, f"SELECT g, x + {offset} AS x, y + {offset} AS y FROM ({plain})", *columns(plain)
    )


@pytest.mark.parametrize(("across", "down", "rows"), [(2, 2, 60), (3, 4, 900), (15, 12, 40_000)])
async def test_chi_square_against_scipy(run, across, down, rows):
    leaning = f"if(hash(i) % 9 = 0, i % {across}, hash(-i - 1))"
    sql = f"SELECT i % {across} AS a, {leaning} % {down} AS b FROM range({rows}) t(i)"
    table = stats.contingency.crosstab(*columns(sql)).count
    expected = stats.chi2_contingency(table)
    counted = await run("chi_square", f"SELECT a, b, count(*) AS n FROM ({sql}) GROUP BY ALL", count="n")
    for found in (await run("chi_square", sql), counted):
        assert (found["statistic"], found["p_value"], found["df"], found["n"]) == six_digits(
            (*expected[:3], rows)
        )
        assert found["effect_size"]["value"] == six_digits(stats.contingency.association(table))
        uncorrected = stats.chi2_contingency(table, correction=False).pvalue
        assert found.get("uncorrected_p_value", found["p_value"]) == six_digits(uncorrected)


def test_the_distributions_hold_from_the_centre_to_the_far_tail():
    d = Distributions()
    for df in (1, 2.5, 30, 1e4, 5e7):
        assert float(d.t_critical(0.95, df)) == six_digits(stats.t.ppf(0.975, df))
        for value in (0, 1e-9, 0.9, 1.0, 1.75, 5, 30):
            assert float(d.t_two_sided(value, df)) == six_digits(2 * stats.t.sf(value, df))
            assert float(d.f_tail(value, 9, df)) == six_digits(stats.f.sf(value, 9, df))
        assert float(d.f_tail(1.01, 9999, df)) == six_digits(stats.f.sf(1.01, 9999, df))


async def test_a_p_value_too_small_for_a_double_keeps_its_logarithm(run):
    found = await run("pearson", f"SELECT i, i + {A} * 9000 FROM range(100000) t(i)")
    assert found["p_value"] == 0 and found["log10_p_value"] < -10_000 and "p < 1e-300" in found["summary"]


async def test_a_trend_over_dates_is_per_day(run):
    sql = f"SELECT 20000 + i * 3 AS day, i + {A} * 40 AS y FROM range(50) t(i)"
    line = stats.linregress(*columns(sql))
    for kind in ("DATE", "TIMESTAMP", "TIMESTAMP_NS"):
        found = await run(
            "linear_trend", f"SELECT (DATE '1970-01-01' + day::INT)::{kind} AS d, y FROM ({sql})"
        )
        assert (found["slope"], found["intercept"], found["slope_per"]) == (*map(six_digits, line[:2]), "day")


async def test_missing_values_are_left_out_and_counted(run):
    rows = "(1, 2), (2, 1), (3, 5), (4, 4), (NULL, 1), (5, NULL), (6, 'nan'::DOUBLE), (7, 'inf'::DOUBLE)"
    found = await run("spearman", f"FROM (VALUES {rows}); -- all of them")
    assert (found["n"], found["rows_left_out"]) == (4, 4)
    assert found["correlation"] == six_digits(0.6)


async def test_a_perfect_fit_is_reported_as_such(run):
    for test in ("pearson", "spearman"):
        found = await run(test, "SELECT i, 7 - 0.1::DOUBLE * i FROM range(40) t(i)")
        assert (found["correlation"], found["p_value"], bounds(found)) == (-1, 0, (-1, -1))


@pytest.mark.parametrize(
    ("test", "sql", "said"),
    [
        ("pearson", "SELECT i, i FROM range(2) t(i)", "too few rows"),
        ("linear_trend", "SELECT i, NULL::INT AS y FROM range(9) t(i)", "NULL"),
        ("pearson", "SELECT i, NULL AS y FROM range(9) t(i)", "NULL"),
        ("anova", "SELECT site, amount FROM expenses WHERE false", "too few rows"),
        ("anova", "SELECT site, sum(amount) FROM expenses GROUP BY 1", "not their totals"),
        ("anova", "SELECT 'a', amount FROM expenses", "two groups"),
        ("anova", "SELECT i % 10001, i FROM range(30000) t(i)", "more than 10,000 groups"),
        ("welch_t", "SELECT site, amount FROM expenses", "use anova"),
        ("welch_t", "SELECT i > 0, i FROM range(9) t(i)", "at least 2"),
        ("welch_t", "SELECT i % 2, 0.1::DOUBLE AS y FROM range(99) t(i)", "y is constant"),
        ("welch_t", "SELECT i % 2, i * 1e300 FROM range(99) t(i)", "too large"),
        ("pearson", "SELECT i, i * 1e300 FROM range(99) t(i)", "too large"),
        ("pearson", "SELECT 0.1::DOUBLE AS x, i FROM range(99) t(i)", "x is constant"),
        ("spearman", "SELECT i, 3 AS y FROM range(99) t(i)", "y is constant"),
        ("chi_square", "SELECT site, 1 AS y FROM expenses", "y is constant"),
        ("pearson", "SELECT site, amount FROM expenses", "site is VARCHAR"),
        ("anova", "SELECT site, payee FROM expenses", "payee is VARCHAR"),
        ("anova", "FROM expenses", "name x and y"),
        ("anova", "SELECT site, amont FROM expenses", "amont"),
        ("anova", "SELECT 1, 2; DROP TABLE expenses", "one query"),
        ("anova", "SELECT site, 'amount FROM expenses", "unterminated"),
        ("anova", "FROM read_csv('other.csv')", "read_csv"),
        ("z_test", "FROM expenses", "welch_t"),
    ],
)
async def test_what_cannot_be_tested_gets_a_clear_reply(run, test, sql, said):
    assert said in (await run(test, sql))["error"]


@pytest.mark.parametrize(
    ("test", "sql", "said"),
    [
        ("welch_t", f"SELECT i % 2, {A} FROM range(10) t(i)", "Small sample"),
        ("welch_t", f"SELECT i % 2, if(i = 0, 500, {A}) FROM range(100) t(i)", "skewed"),
        ("anova", f"SELECT i % 3, {A} * (1 + i % 3 * 4) FROM range(300) t(i)", "unequal"),
        ("chi_square", "SELECT i % 3, i % 4 FROM range(30) t(i)", "under 5"),
        ("pearson", f"SELECT i, (i - 40) ^ 2 + {A} FROM range(100) t(i)", "curved"),
        ("spearman", f"SELECT i % 2, {A} FROM range(100) t(i)", "ties"),
        ("linear_trend", "SELECT i, sin(i / 5) FROM range(200) t(i)", "Durbin-Watson"),
        ("pearson", f"SELECT {A}, {B} FROM range(500) t(i) LIMIT 100", "limits"),
    ],
)
async def test_a_failed_assumption_gets_a_warning(run, test, sql, said):
    assert said in " ".join((await run(test, sql))["warnings"])


async def test_well_behaved_data_gets_no_warning(run):
    for test, x in [
        ("welch_t", "i % 2"),
        ("anova", "i % 3"),
        ("pearson", B),
        ("spearman", B),
        ("linear_trend", "i"),
    ]:
        assert (await run(test, f"SELECT {x} AS x, {A} AS y FROM range(300) t(i)"))["warnings"] == []


async def test_unequal_variances_add_welchs_p_value(run):
    sql = f"SELECT i % 3 AS g, {A} * (1 + i % 3 * 4) AS y FROM range(90) t(i)"
    g, y = columns(sql)
    expected = stats.f_oneway(*(y[g == group] for group in range(3)), equal_var=False).pvalue
    assert (await run("anova", sql))["p_value_for_unequal_variances"] == six_digits(expected)


async def test_the_documented_call_shows_its_summary_as_a_result(sample):
    output = await statistic(sample, **json.loads(blocks("mcp.md", "json")[-1]))
    shown = [(row["group"], row["n"], row["mean"]) for row in output.result.records()]
    assert shown == [(g["group"], g["n"], six_digits(g["mean"])) for g in output.response["groups"]]
    assert output.result.result_id and "FROM expenses" in output.result.sql
