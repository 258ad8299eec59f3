"""What a query says of its result: which columns add up, and whether it is a ranking."""

import pytest

from api.analysis.charts import ChartRequest, chart_for
from api.errors import InvalidRequest

pytestmark = pytest.mark.anyio

BY_DAY = "SELECT date, sum(amount) AS v FROM expenses GROUP BY 1"
FIGURES = {
    "total": "sum(hours); count(*) FILTER (hours > 8); round(coalesce(sum(hours), 0) / 1000, 1); sum(hours) - count(*)",
    "average": "avg(hours); round(avg(hours), 1)::DOUBLE; avg(sum(hours)) OVER (ORDER BY site)",
    "statistic": "median(hours); percentile_cont(0.9) WITHIN GROUP (ORDER BY hours)",
    "extreme": "min(hours); max(hours) - min(hours)",
    "distinct": "count(DISTINCT worker)",
    "ratio": "sum(hours) / count(*); 100 * sum(hours) / sum(sum(hours)) OVER ()",
    "running": "sum(sum(hours)) OVER (ORDER BY site)",
}
KINDS = {
    **{
        f"SELECT site, {figure} AS v FROM shifts GROUP BY 1": kind
        for kind, figures in FIGURES.items()
        for figure in figures.split("; ")
    },
    "SELECT date, hours AS v FROM shifts": "total",
    "SELECT date, hourly_rate AS v FROM shifts": "ratio",
    "SELECT date, hours * hourly_rate AS v FROM shifts": "total",
    "SELECT DISTINCT date, hours AS v FROM shifts": None,
    "WITH a AS (SELECT site, avg(amount) AS total FROM expenses GROUP BY 1) SELECT site, total AS v FROM a": "average",
    f"FROM ({BY_DAY})": "total",
    f"SELECT worker, v FROM ({BY_DAY}) JOIN shifts USING (date)": None,
    f"SELECT worker, hours AS v FROM shifts s JOIN ({BY_DAY}) d ON d.date = s.date": "total",
    "SELECT site, sum(amount) AS v FROM expenses GROUP BY ROLLUP (site)": "subtotals",
    f"{BY_DAY} UNION ALL SELECT NULL, sum(amount) FROM expenses": "subtotals",
}
RANKINGS = {
    f"{BY_DAY} ORDER BY 2 DESC LIMIT 10": ("top", "v"),
    f"{BY_DAY} ORDER BY sum(amount) LIMIT 10": ("top", "v"),
    f"{BY_DAY} ORDER BY count(*) DESC LIMIT 10": ("top", None),
    f"{BY_DAY} QUALIFY rank() OVER (ORDER BY sum(amount) DESC) <= 5": ("top", "v"),
    f"FROM ({BY_DAY} ORDER BY v DESC LIMIT 10) ORDER BY date": ("top", "v"),
    f"FROM (SELECT *, row_number() OVER (ORDER BY v) AS rank FROM ({BY_DAY})) WHERE rank < 4 ORDER BY rank": (
        "top",
        "v",
    ),
    "SELECT day(date) AS d, sum(amount) AS v FROM expenses GROUP BY 1 ORDER BY 2 LIMIT 5": ("top", "v"),
    "SELECT category, amount FROM expenses ORDER BY amount DESC LIMIT 10": ("top", "amount"),
    "SELECT site, count(*) AS n FROM expenses GROUP BY 1 ORDER BY site IS NULL, n LIMIT 99": ("all", "n"),
    f"{BY_DAY} ORDER BY date DESC LIMIT 10": (None, None),
    "SELECT hours, count(*) FROM shifts GROUP BY 1 ORDER BY 1 LIMIT 3": (None, None),
    "SELECT year(date) AS y, count(*) FROM shifts GROUP BY 1 ORDER BY 1": (None, None),
    "SELECT date, sum(amount) FROM (FROM expenses ORDER BY amount LIMIT 50) GROUP BY 1": (None, None),
}


async def test_a_figure_is_judged_by_its_sql(sample):
    assert {sql: (await sample.run_and_save(sql)).shape.measures.get("v") for sql in KINDS} == KINDS


async def test_a_ranking_is_known_and_gets_bars(sample):
    results = {sql: await sample.run_and_save(sql) for sql in RANKINGS}
    assert {sql: (one.shape.ranking, one.shape.ranked_by) for sql, one in results.items()} == RANKINGS
    for result in (one for one in results.values() if one.shape.ranking == "top"):
        line = ChartRequest(type="line", x=result.columns[0].name, y=[result.columns[1].name])
        assert chart_for(result)["type"] == chart_for(result, line)["type"] == "bar"


async def test_averages_make_no_pie_even_from_a_saved_table(upload):
    workspace = await upload({"costs.csv": "site,amount\na,1\na,2\nb,5\n"})
    await workspace.save_table("usual", "SELECT site, avg(amount) AS amount FROM costs GROUP BY 1")
    with pytest.raises(InvalidRequest, match="does not add up"):
        chart_for(await workspace.run_and_save("FROM usual"), ChartRequest(type="pie", x="site"))
