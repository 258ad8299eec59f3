"""DuckDB's error as a short message, with a hint at the repair."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence

from ..sql.quoting import quote_name

_HINTS = (
    (
        r"""['"]-\(TIME\b""",
        "TIME minus TIME is not defined. Use date_diff('minute', start, finish) / 60.0, and add 24 hours "
        "where the finish is past midnight.",
    ),
    (r"sum\(INTERVAL", "Add up seconds instead: sum(epoch(the_interval)) / 3600.0 gives hours."),
    (r"date_?(diff|sub)\b", "It takes a unit and two values of one type: date_diff('day', start, finish)."),
    (
        r"julianday|timestampdiff|dateadd|date_add|\bdate\(|getdate|curdate",
        "For date arithmetic use day + INTERVAL 1 DAY, date_diff('day', start, finish) and current_date.",
    ),
    (
        r"_trunc\b|strftime|strptime|to_char|date_format|to_date|date field|timestamp field|invalid (date|time)",
        "Write dates as DATE '2025-01-31'. Format one with strftime(day, '%Y-%m'), round it with "
        "date_trunc('month', day), and read text with try_strptime(text, '%d/%m/%Y').",
    ),
    (
        r"VARCHAR.*\b(DATE|TIME)|\b(DATE|TIME).*VARCHAR",
        "Cast the side that is text: TRY_CAST(value AS DATE), or TIME or TIMESTAMP.",
    ),
    (
        r"(sum|avg|median|stddev\w*)\(VARCHAR|could not convert string",
        "The column is text. TRY_CAST(value AS DOUBLE) makes its other cells NULL, which aggregates skip, "
        "so count those and say how many there are.",
    ),
    (
        r"must appear in the GROUP BY|must be part of an aggregate",
        "For one figure over all the rows, take that column out of SELECT. For a figure for each of its values, "
        "add it to GROUP BY.",
    ),
    (r"Ambiguous reference", "Put its table's name before it everywhere, also in SELECT and GROUP BY."),
    (r"following parameters", "Write each value into the query, in place of its ? or $1."),
    (r"lambda|single arrow", "Write a lambda as lambda x: x + 1."),
    (r"syntax error", 'Put a name that has spaces, signs or a reserved word in double quotes: "Unit Price".'),
)
_MISSING_COLUMN = re.compile(r'(?:Referenced column|column named|Column) "(.+?)"(?: |$|\.)', re.MULTILINE)
_MISSING_TABLE = re.compile(r'Table with name "?(.+?)"? does not exist')


def explain(error: str, schema: Mapping[str, Sequence[tuple[str, str]]]) -> str:
    lines = [line.strip() for line in error.split("\nLINE ")[0].splitlines() if line.strip()] or [""]
    message = re.sub(r"^[\w ]+ Error: ", "", lines[0])[:400].rstrip(".!: ")
    hint = (
        _nearest_name(message, schema)
        or _respelt_table(error, schema)
        or next((hint for pattern, hint in _HINTS if re.search(pattern, message, re.IGNORECASE)), None)
    )
    hint = hint or next((line[:200] for line in lines[1:2] if line.startswith("Did you mean")), None)
    return f"The query failed: {message}." + (f" Hint: {hint}" if hint else "")


def _nearest_name(message: str, schema: Mapping[str, Sequence[tuple[str, str]]]) -> str | None:
    if missing := _MISSING_TABLE.search(message):
        if not schema:
            return "This conversation has no tables yet."
        return f"The tables nearest in name are {_names(_closest(missing[1], list(schema), 8, 0))}."
    if missing := _MISSING_COLUMN.search(message):
        return _column_hint(missing[1], schema)
    return None


def _respelt_table(error: str, tables: Iterable[str]) -> str | None:
    """For a table that is written as its file is named, with hyphens or spaces."""
    for table in tables if "syntax error" in error else ():
        pattern = "[-_ ]+".join(map(re.escape, table.split("_")))
        written = re.search(rf"\b(?:from|join)\s+({pattern})\b", error, re.IGNORECASE)
        if written and written[1].casefold() != table.casefold():
            return f"The table is named {table}."
    return None


def _column_hint(missing: str, schema: Mapping[str, Sequence[tuple[str, str]]]) -> str:
    owners: dict[str, list[str]] = {}
    for table, columns in schema.items():
        for name, _ in columns:
            owners.setdefault(name, []).append(table)
    if exact := [table for name in owners if name.casefold() == missing.casefold() for table in owners[name]]:
        return (
            f"{quote_name(missing)} is a column of {_names(exact[:8])}, and of no table or subquery that this "
            f"part of the query reads. Select it FROM {quote_name(exact[0])}. For totals from two tables, "
            "aggregate each in a subquery of its own, and join those."
        )
    if nearest := _closest(missing, list(owners), 3, 0.5):
        places = (f"{quote_name(name)} (in {_names(owners[name][:4])})" for name in nearest)
        return f"The nearest column names are {', '.join(places)}."
    return "No table has a column like it. Double quotes mark a column's name, and single quotes mark text."


def _closest(name: str, names: list[str], count: int, cutoff: float) -> list[str]:
    folded = {candidate.casefold(): candidate for candidate in names}
    return [folded[match] for match in difflib.get_close_matches(name.casefold(), folded, count, cutoff)]


def _names(names: Sequence[str]) -> str:
    return ", ".join(map(quote_name, names))
