"""The SQL that reduces all the rows of a query to the few numbers that a test needs.

Values are moved next to zero in their own exact type before they become doubles. Otherwise an offset such
as a timestamp's would use up the digits that the spread needs.
"""

from dataclasses import dataclass
from textwrap import indent

from ...sql.quoting import name_sql
from ...sql.result import ResultColumn
from ...sql.types import is_date, is_integer


@dataclass(frozen=True)
class Rows:
    """A query, and the two of its columns that are tested."""

    sql: str
    x: ResultColumn
    y: ResultColumn
    count: ResultColumn | None = None


def _present(column: ResultColumn) -> str:
    name = name_sql(column.name)
    return (
        f"isfinite({name})"
        if column.type in ("DOUBLE", "FLOAT") or is_date(column.type)
        else f"{name} IS NOT NULL"
    )


def _exact(column: ResultColumn) -> str:
    """As a number that can be subtracted without loss or overflow. A timestamp becomes microseconds."""
    name = name_sql(column.name)
    if is_date(column.type):
        return f"epoch_us({name})::HUGEINT"
    if column.type.startswith("DECIMAL"):
        return f"{name}::DECIMAL(38,{column.type.partition(',')[2]}"
    return f"{name}::HUGEINT" if is_integer(column.type) or column.type == "BOOLEAN" else f"{name}::DOUBLE"


def _opening(rows: Rows, x: str, y: str) -> str:
    # No table's name starts with an underscore, so these CTEs cannot shadow one in the user's query.
    used = [rows.x, rows.y, *([rows.count] if rows.count else [])]
    count = f", {name_sql(rows.count.name)} AS n" if rows.count else ""
    return (
        f"WITH _rows AS MATERIALIZED (\n"
        f"  SELECT {x} AS x, {y} AS y{count}, {' AND '.join(map(_present, used))} AS usable\n"
        f"  FROM (\n{indent(rows.sql, '    ') if _can_indent(rows.sql) else rows.sql}\n  )\n)"
    )


def _can_indent(sql: str) -> bool:
    """False if a line break may be inside quotes, where indenting would change a value or a name."""
    return "$" not in sql and all(
        line.count("'") % 2 == line.count('"') % 2 == 0 for line in sql.splitlines()
    )


_LEFT_OUT = "(SELECT count(*) FROM _rows WHERE usable IS NOT TRUE) AS rows_left_out"


def by_group(rows: Rows) -> str:
    return f"""{_opening(rows, name_sql(rows.x.name), _exact(rows.y))}, _origins AS (
  SELECT x, min(y) AS minimum FROM _rows WHERE usable GROUP BY x
), _shifted AS (
  SELECT x, minimum, (y - minimum)::DOUBLE AS y FROM _rows JOIN _origins USING (x) WHERE usable
)
SELECT x AS "group", count(*) AS n, minimum::DOUBLE + favg(y) AS mean, stddev_samp(y) AS sd,
  {_skewness("y")} AS skewness,
  minimum, favg(y) AS mean_above_minimum, {_LEFT_OUT}
FROM _shifted GROUP BY x, minimum ORDER BY x"""


def _skewness(value: str) -> str:
    """Written out, because DuckDB's own fails the whole query when it overflows."""
    mean = f"avg({value})"
    third = f"avg({value} ^ 3) - 3 * {mean} * avg({value} ^ 2) + 2 * {mean} ^ 3"
    return f"round(({third}) / nullif(stddev_pop({value}) ^ 3, 0), 2)"


def by_cell(rows: Rows) -> str:
    count = "sum(n)" if rows.count else "count(*)"
    faulty = ", bool_or(n < 0 OR n != floor(n)) AS not_counts" if rows.count else ""
    return f"""{_opening(rows, name_sql(rows.x.name), name_sql(rows.y.name))}
SELECT x AS {name_sql(rows.x.name)}, y AS {name_sql(rows.y.name)}, {count} AS observed{faulty},
  {_LEFT_OUT}
FROM _rows WHERE usable GROUP BY 1, 2 ORDER BY 1, 2"""


def line_fit(rows: Rows, *, ranks: bool = False, in_order: bool = False) -> str:
    """A least-squares line. The residuals get a pass of their own, as 1 - r² loses its digits near r = 1."""
    if ranks:
        x, y = (f"(rank() OVER (ORDER BY {v}) + count(*) OVER (ORDER BY {v})) / 2" for v in "xy")
    else:
        x, y = (f"({v} - (SELECT min({v}) FROM _rows WHERE usable))::DOUBLE" for v in "xy")
    previous = ", lag(residual) OVER (ORDER BY x, hash(y)) AS previous" if in_order else ""
    serial = "\n  fsum((residual - previous) ^ 2) / fsum(residual ^ 2) AS durbin_watson," if in_order else ""
    return f"""{_opening(rows, _exact(rows.x), _exact(rows.y))}, _pairs AS (
  SELECT {x} AS x,
    {y} AS y
  FROM _rows WHERE usable
), _centred AS (
  SELECT x - mean_x AS x, y - mean_y AS y, mean_x, mean_y
  FROM _pairs, (SELECT favg(x) AS mean_x, favg(y) AS mean_y FROM _pairs)
), _residuals AS (
  SELECT *, y - slope * x AS residual{previous}
  FROM _centred, (SELECT fsum(x * y) / fsum(x * x) AS slope FROM _centred)
)
SELECT count(*) AS n, fsum(x * y) / sqrt(fsum(x * x)) / sqrt(fsum(y * y)) AS correlation,
  fsum(x * x) AS sum_xx, fsum(x * y) AS sum_xy, fsum(y * y) AS sum_yy,
  fsum(residual ^ 2) AS sum_squared_residuals,{serial}
  fsum(x ^ 3) AS sum_xxx, fsum(x ^ 4) AS sum_xxxx, fsum(x * x * residual) AS sum_xx_residual,
  fsum(y ^ 3) AS sum_yyy, fsum(residual ^ 3) AS sum_cubed_residuals,
  max(x) - min(x) AS range_x, max(y) - min(y) AS range_y,
  (SELECT min(x) FROM _rows WHERE usable) AS minimum_x, any_value(mean_x) AS mean_x_above_minimum,
  (SELECT min(y) FROM _rows WHERE usable) AS minimum_y, any_value(mean_y) AS mean_y_above_minimum,
  {_LEFT_OUT}
FROM _residuals"""
