"""A live database's error as a short message, with a hint at the repair."""

import difflib
import re
from collections.abc import Sequence

from ...ingest.manifest import Table
from .languages import LANGUAGES

_HINTS = {
    "postgres": (
        (r"function round\(", "Cast first: round(value::numeric, 2)."),
        (r"function (median|quantile\w*)\(", "Use percentile_cont(0.5) WITHIN GROUP (ORDER BY x)."),
        (r"function (strftime|date_format)\(", "Format a date with to_char(day, 'YYYY-MM')."),
        (
            r"function (year|month|day|hour|quarter)\(",
            "Use extract(year FROM day), or date_trunc('month', day).",
        ),
        (
            r"function (date_?diff|timestampdiff|dateadd|julianday)\(",
            "Subtract dates to get days. For timestamps, use extract(epoch FROM b - a). Add an INTERVAL '1 day'.",
        ),
        (r"function (ifnull|nvl|iif|if)\(", "Use coalesce() or CASE."),
        (r"function (group_concat|list|listagg)\(", "Use string_agg(x, ', ') or array_agg(x)."),
        (r"function (contains|instr)\(", "Use ILIKE '%text%'."),
        (
            r"try_cast|invalid input syntax",
            "Test text before casting it: CASE WHEN x ~ '^[0-9.]+$' THEN x::numeric END.",
        ),
        (
            r"operator does not exist|function .* does not exist",
            "Cast the values to the type needed: value::numeric.",
        ),
        (r"division by zero", "Divide by nullif(divisor, 0)."),
        (r"GROUP BY clause", "Add the column to GROUP BY, or aggregate it."),
        (
            r"syntax error",
            "Write PostgreSQL. Put a name that has spaces or is a reserved word in double quotes.",
        ),
    ),
    "mysql": (
        (
            r"function (date_trunc|strftime|to_char)\(",
            "Use date_format(day, '%Y-%m-01'), date(moment) or year(day).",
        ),
        (
            r"function (date_diff|julianday|age|dateadd)\(",
            "Use timestampdiff(DAY, a, b), and day + INTERVAL 1 DAY.",
        ),
        (r"function (string_agg|array_agg|listagg)\(", "Use group_concat(x ORDER BY x SEPARATOR ', ')."),
        (
            r"function (corr|regr_\w+|covar_\w+)\(",
            "Work it out from avg(x * y), avg(x), avg(y) and stddev_pop().",
        ),
        (
            r"median|percentile|quantile",
            "Number the rows with row_number() and count(*) OVER (), and take the middle.",
        ),
        (r"function generate_series\(", "Make a series with WITH RECURSIVE."),
        (r"only_full_group_by|isn't in GROUP BY", "Add the column to GROUP BY, or aggregate it."),
        (r"derived table must have", "Name the subquery: FROM (...) AS t."),
        (r"LIMIT & IN", "Join the subquery instead, or put it in a WITH."),
        (
            r"syntax",
            "Write MySQL, with names in backticks. It has no FULL JOIN, FILTER, ILIKE, QUALIFY or :: cast.",
        ),
    ),
    "trino": (
        (
            r"function (median|percentile_\w+|quantile\w*)\(",
            "Use approx_percentile(x, 0.5), and call it an estimate.",
        ),
        (r"function (strftime|to_char)\(", "Format a date with date_format(day, '%Y-%m')."),
        (
            r"function (datediff|timestampdiff|dateadd)\(",
            "Use date_diff('day', a, b) and date_add('day', 1, a).",
        ),
        (r"function (string_agg|group_concat)\(", "Use array_join(array_agg(x), ', ')."),
        (r"function (ifnull|nvl)\(", "Use coalesce()."),
        (
            r"Cannot (apply operator|check if)|Unexpected parameters",
            "Give both sides one type: write DATE '2025-01-31', or use CAST(x AS double).",
        ),
        (r"division by zero", "Divide by nullif(divisor, 0)."),
        (r"must be an aggregate expression", "Add the expression, or its position, to GROUP BY."),
        (r"exceeded .*limit", "Filter earlier, and use approx_distinct or approx_percentile."),
        (
            r"syntax error|mismatched input",
            "Write Trino SQL, with names in double quotes. It has no ILIKE, QUALIFY or ::.",
        ),
    ),
}
_MISSING_TABLE = re.compile(r"""^(?:relation|Table) ["'](.+?)["'] does(?: not|n't) exist""")
_MISSING_COLUMN = re.compile(
    r"""^(?:Unknown column '(.+?)'|column "?(.+?)"? does not exist|Column '(.+?)' cannot be resolved)"""
)


def hint_for(message: str, dialect: str) -> str | None:
    return next(
        (hint for pattern, hint in _HINTS[dialect] if re.search(pattern, message, re.IGNORECASE)), None
    )


def explain(message: str, sql: str, dialect: str, tables: Sequence[Table]) -> str:
    hint = _nearest_names(message, sql, dialect, tables) or hint_for(message, dialect)
    return f"The query failed: {message.rstrip('.')}." + (f" Hint: {hint}" if hint else "")


def _nearest_names(message: str, sql: str, dialect: str, tables: Sequence[Table]) -> str | None:
    if tables and (missing := _MISSING_TABLE.search(message)):
        names = {table.stored_as: _last_part(table.label or "") for table in tables}
        return f"The tables nearest in name are {_closest(missing[1], names, 8, 0)}."
    if missing := _MISSING_COLUMN.search(message):
        read = [table for table in tables if _last_part(table.label or "") in sql.casefold()]
        wanted = _last_part(missing[missing.lastindex or 0])
        owners = [t.stored_as for t in tables if any(c.name.casefold() == wanted for c in t.columns)]
        names = {
            LANGUAGES[dialect].name_sql(c.name): c.name.casefold() for table in read for c in table.columns
        }
        # A name that is right but for its case needs its quotes, which the nearest names have.
        if owners and (wanted not in names.values() or wanted in names):
            return f"{wanted} is a column of {', '.join(owners[:8])}, so take it from there."
        if nearest := _closest(wanted, names, 3, 0.5):
            return f"The nearest column names are {nearest}."
        return "Single quotes mark text. To use an alias outside ORDER BY, repeat its expression."
    return None


def _last_part(name: str) -> str:
    return name.rpartition(".")[2].casefold()


def _closest(wanted: str, names: dict[str, str], count: int, cutoff: float) -> str:
    """`names` maps each name in SQL to the form in which it is compared."""
    matches = difflib.get_close_matches(_last_part(wanted), set(names.values()), count, cutoff)
    return ", ".join([sql for match in matches for sql, plain in names.items() if plain == match][:count])
