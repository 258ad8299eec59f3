"""A result in a report. All but its chart is plain HTML, so that a viewer that runs no scripts can read it."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ..core import Core
from ..datasets.dataset import Dataset
from ..errors import TanongError
from ..events import JsonObject
from ..sql.result import Result
from ..sql.types import is_numeric
from .cells import formatted
from .html import Html, joined, tag

TABLE_ROWS = 500
_ROWS_UNDER_A_CHART = 24
_ROWS_IN_VIEW = 12


@dataclass(frozen=True)
class ShownResult:
    """As many of a result's rows as a report has, and its chart."""

    result: Result
    total: int | None
    """How many the query gives, if that is known."""
    chart: JsonObject | None = None

    @property
    def is_figure(self) -> bool:
        """One short row, which is shown large."""
        rows = self.result.rows
        return self.total == len(rows) == 1 and len(rows[0]) <= 4 and all(len(str(c)) <= 24 for c in rows[0])


async def load_rows(
    core: Core, dataset: Dataset, result: Result, chart: JsonObject | None, *, more: bool
) -> ShownResult:
    """`more` fetches rows past the first. If that fails, the report makes do with those, and says so."""
    if not result.truncated:
        return ShownResult(result, len(result.rows), chart)
    with suppress(TanongError):
        if not more:
            is_whole = await core.results.is_complete(dataset, result.result_id)
            return ShownResult(
                result, await core.results.total_rows(dataset, result.result_id) if is_whole else None, chart
            )
        limit = None if chart else min(TABLE_ROWS, core.settings.page_rows)
        page = await core.results.page(dataset, result.result_id, limit=limit)
        if not page.complete:
            return ShownResult(replace(page.result, truncated=True), None, chart)
        return ShownResult(page.result, page.total_rows, chart)
    return ShownResult(result, None, chart)


def moment(when: datetime) -> Html:
    """A time in UTC, which the file's script rewrites in the reader's own time zone."""
    utc = when.astimezone(UTC)
    return tag("time", f"{utc.day} {utc:%b %Y, %H:%M} UTC", datetime=utc.isoformat(timespec="seconds"))


def folded_sql(sql: str) -> Html:
    return tag("details", tag("summary", "SQL"), tag("pre", sql.strip()), class_="folded")


def problem(text: str) -> Html:
    return tag("div", tag("p", text), class_="banner problem")


def _cut(shown: int, total: int | None) -> str:
    rest = f" of {total:,} rows" if total and total > shown else " rows, and the query has more"
    return f"only the first {shown:,}{rest}."


def chart_block(rows: ShownResult) -> Html | None:
    result = rows.result
    if not (rows.chart and result.rows):
        return None
    drawing = {"chart": rows.chart, "result": result.to_json()}
    note = tag("p", f"This chart has {_cut(len(result.rows), rows.total)}") if result.truncated else None
    return tag(
        "figure",
        tag("div", class_="plot", role="img"),
        tag("div", note, class_="chart-notes"),
        class_="chart",
        hidden="",
        data_drawing=json.dumps(drawing, ensure_ascii=False, separators=(",", ":")),
    )


def _text_look(cell: str) -> str | None:
    return "long" if len(cell) > 40 else None


def _table(rows: ShownResult) -> Html:
    result, shown = rows.result, rows.result.rows[:TABLE_ROWS]
    looks = ["number" if is_numeric(column.type) else None for column in result.columns]
    columns = [formatted(column, [row[at] for row in shown]) for at, column in enumerate(result.columns)]
    head = [
        tag("th", c.name, scope="col", class_=look) for c, look in zip(result.columns, looks, strict=True)
    ]
    body = (
        tag(
            "tr",
            *(
                tag("td", cell, class_=look or _text_look(cell))
                for cell, look in zip(row, looks, strict=True)
            ),
        )
        for row in zip(*columns, strict=True)
    )
    table = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body))
    look = "grid headline" if rows.is_figure else "grid"
    grid = tag("div", table, class_=look, tabindex="0", role="group", aria_label="Rows")
    if result.truncated or len(shown) < len(result.rows):
        return joined(
            grid, tag("p", f"This table has {_cut(len(shown), rows.total)}", class_="grid-foot cut")
        )
    # On a screen, a long table scrolls within its frame.
    size = f"{len(shown):,} rows." if len(shown) > _ROWS_IN_VIEW else None if shown else "No rows."
    return joined(grid, size and tag("p", size, class_="grid-foot"))


def result_blocks(rows: ShownResult) -> Html:
    """Its warnings, its chart and its table. Under a chart, a long table is folded away."""
    warnings = (tag("li", tag("strong", "Warning:"), tag("span", w.message)) for w in rows.result.warnings)
    chart, table = chart_block(rows), _table(rows)
    if chart and len(rows.result.rows) > _ROWS_UNDER_A_CHART:
        table = tag("details", tag("summary", "The chart’s rows"), table, class_="folded")
    return joined(tag("ul", *warnings, class_="warnings"), chart, table)
