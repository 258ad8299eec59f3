"""Which chart a result gets."""

import pytest

from api.analysis.charts import ChartRequest, chart_for
from api.errors import InvalidRequest
from api.sql.result import Result, ResultColumn

DAYS = ["2025-01-01", "2025-02-01", "2025-03-01"]


def result(columns, rows, truncated=False):
    described = tuple(ResultColumn(*column.split()) for column in columns.split(", "))
    return Result("", described, [list(row) for row in rows], truncated, "r1")


def drawn(*arguments, **request):
    chart = chart_for(result(*arguments), ChartRequest(**request) if request else None)
    return chart and (chart["type"], chart["x"], *chart["y"], *filter(None, [chart.get("series")]))


@pytest.mark.parametrize(
    ("columns", "rows", "chart"),
    [
        ("site VARCHAR, total DOUBLE", ["a2", "b1"], ("bar", "site", "total")),
        ("total DOUBLE, site VARCHAR", ["2a", "1b"], ("bar", "site", "total")),
        ("site_id BIGINT, total DOUBLE", ["12", "21"], ("bar", "site_id", "total")),
        ("month DATE, total DOUBLE", zip(DAYS, "132", strict=True), ("line", "month", "total")),
        ("p VARCHAR, n BIGINT", [(day[:7], 1) for day in DAYS], ("line", "p", "n")),
        ("p VARCHAR, n BIGINT", [("Jan 2026", 1), ("Feb-25", 3), ("03/2025", 2)], ("line", "p", "n")),
        ("year BIGINT, n BIGINT", [(2023, 1), (2024, 3), (2025, 2)], ("line", "year", "n")),
        ("site VARCHAR, per_day BIGINT", [("a", 1000), ("b", 2000)], ("bar", "site", "per_day")),
        ("site VARCHAR, n BIGINT, total DOUBLE", [("a", 2, 900), ("b", 3, 800)], ("bar", "site", "total")),
        ("site VARCHAR, n BIGINT, total DOUBLE", [("a", 3, 800), ("b", 2, 900)], ("bar", "site", "n")),
        ("site VARCHAR, paid DOUBLE, due DOUBLE", ["a23", "b45"], ("bar", "site", "paid", "due")),
        (
            "site VARCHAR, day DATE, n BIGINT",
            [(s, d, 1) for s in "ab" for d in DAYS],
            ("line", "day", "n", "site"),
        ),
        ("hours DOUBLE", [[n] for n in range(30)], ("histogram", "hours")),
        ("hours DOUBLE, pay DOUBLE", [[n, n] for n in range(30)], ("scatter", "hours", "pay")),
        ("site VARCHAR, total DOUBLE", ["a2"], None),
        ("site VARCHAR, total DOUBLE", ["a2", "a1"], None),
        ("site VARCHAR, total DOUBLE", [("a", None), ("b", "NaN")], None),
        ("site VARCHAR, id BIGINT", ["a1", "b2"], None),
        ("site VARCHAR, gap INTERVAL", ["a1", "b2"], None),
        ("site VARCHAR, many INTEGER[]", ["a1", "b2"], None),
        ("a VARCHAR, b VARCHAR, c VARCHAR, n BIGINT", ["abc1", "def2"], None),
        ("n VARCHAR, n BIGINT", ["a1", "b2"], None),
        ("name VARCHAR, n BIGINT", [(f"p{n}", n) for n in range(31)], None),
    ],
)
def test_a_result_of_an_obvious_shape_gets_a_chart(columns, rows, chart):
    assert drawn(columns, rows) == chart


def test_a_cut_ranking_gets_none():
    assert drawn("site VARCHAR, total DOUBLE", ["a2", "b1"], True) is None


COSTS = ("Site VARCHAR, total DOUBLE, kind VARCHAR, n BIGINT, n BIGINT", [("a", -1, "x", 1, 1)])


@pytest.mark.parametrize(
    ("asked", "chart"),
    [
        ({"type": "Bar", "x": '"site"', "y": "TOTAL"}, ("bar", "Site", "total")),
        ({"type": "bar", "x": "total", "y": ["Site"]}, ("bar", "Site", "total")),
        ({"type": "area", "x": "Site", "y": ["total"], "series": "Site"}, ("area", "Site", "total")),
        ({"type": "histogram", "x": "Site", "y": ["total"]}, ("histogram", "total")),
        ({"type": "line", "x": "Site", "series": "kind"}, ("line", "Site", "total", "kind")),
    ],
)
def test_a_slip_with_one_reading_is_mended(asked, chart):
    assert drawn(*COSTS, **asked) == chart


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"type": "bar", "x": "place", "y": ["total"]}, "no column named 'place'. It has: Site, total"),
        ({"type": "bar", "x": "Site", "y": ["kind"]}, "must hold numbers"),
        ({"type": "bar", "x": "Site", "y": ["n"]}, "several columns"),
        ({"type": "histogram", "x": "Site"}, "must hold numbers"),
        ({"type": "pie", "x": "Site", "y": ["total"]}, "negative"),
        ({"type": "pie", "x": "Site", "y": ["total"], "series": "kind"}, "no series"),
    ],
)
def test_a_chart_that_does_not_fit_is_refused_with_its_reason(asked, reason):
    with pytest.raises(InvalidRequest, match=reason):
        drawn(*COSTS, **asked)
