"""An answer or a result as a notebook shows it. Text and tables are plain HTML, and a chart is a small report."""

from collections.abc import Sequence
from dataclasses import replace

from ..conversations.exchange import Exchange
from ..report.blocks import ShownResult, chart_block, folded_sql, result_blocks
from ..report.document import document
from ..report.html import Html, joined, tag
from ..report.markdown import render
from ..text.figure_doubts import doubts

_ROWS = 20


def result_html(rows: ShownResult) -> Html:
    first = replace(
        rows.result, rows=rows.result.rows[:_ROWS], truncated=rows.total != len(rows.result.rows[:_ROWS])
    )
    return tag("div", _chart(rows), result_blocks(ShownResult(first, rows.total)), folded_sql(first.sql))


def answer_html(exchange: Exchange, results: Sequence[ShownResult]) -> Html:
    alarms = [doubt for check in exchange.data("check") for doubt in doubts(check["figures"])]
    said = joined(Html(render(exchange.text)), *(tag("p", tag("strong", alarm)) for alarm in alarms))
    return tag("div", said, *map(result_html, results))


def _chart(rows: ShownResult) -> Html | None:
    """In a frame, so that neither its script nor its styles touch the notebook."""
    if not (chart := chart_block(rows)):
        return None
    page = document("Chart", chart, charts=True, bare=True).decode()
    return tag(
        "iframe",
        srcdoc=page,
        sandbox="allow-scripts",
        title="Chart",
        style="width:100%;height:440px;border:0",
    )
