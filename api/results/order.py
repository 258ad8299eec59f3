"""The one order in which a result is sorted: on screen, in its pages and in its exports."""

from ..engine.connect import Connection
from ..sql.quoting import literal

_TEXT = ("varchar", "enum", "uuid")
_WHOLE = r"\d{1,3}(?:,\d{3})+\b|\d+"
_DECIMAL = rf"(?:(?:{_WHOLE})(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+$)?"
_SIGN = r"[-−+]?\p{Sc}? ?[-−]?"


def order_by(connection: Connection, sort: int | None, descending: bool) -> str:
    """The clause that sorts the table `result` by the column at position `sort`.

    Either way, blanks come last and ties keep the query's own order.
    """
    if sort is None:
        return ""
    cell, direction = f"result.c{sort + 1}", "DESC" if descending else "ASC"
    if connection.table("result").types[sort].id not in _TEXT:
        return f"ORDER BY {cell} {direction} NULLS LAST, result.rowid"
    text = f"nullif(trim({cell}::VARCHAR), '')"
    # Among versions and addresses such as 1.10.2, a point is no decimal mark.
    dotted = connection.execute(
        rf"FROM result WHERE regexp_matches({text}, '^\d+\.\d+\.\d') LIMIT 1"
    ).fetchall()
    number = _leading_number(text, _WHOLE if dotted else _DECIMAL)
    return (
        f"ORDER BY {text} IS NULL, {number} {direction} NULLS {'FIRST' if descending else 'LAST'}, "
        f"{_natural(text)} COLLATE en {direction}, result.rowid"
    )


def _leading_number(text: str, digits: str) -> str:
    """The value of the number that the text starts with, as in `-5`, `₱1,200.50` or `2.5 kg`."""
    found = f"regexp_extract({text}, {literal(f'^{_SIGN}(?:{digits})')})"
    return f"try_cast(regexp_replace(replace({found}, '−', '-'), '[^-0-9.eE]', '', 'g') AS DOUBLE)"


def _natural(text: str) -> str:
    """The text with each run of digits led by its length, so that `Lot 9` comes before `Lot 10`."""
    counted = "lpad(length(ltrim(run, '0'))::VARCHAR, 3, '0') || ltrim(run, '0')"
    runs = rf"regexp_extract_all({text}, '\d+|\D+')"
    marked = f"list_transform({runs}, lambda run: if(run[1] BETWEEN '0' AND '9', {counted}, run))"
    return f"array_to_string({marked}, '')"
