"""A column's profile in few characters, for the prompt. All of it is in braces, so that it can be cut as one."""

import json

from ..ingest.manifest import Column
from ..privacy.sensitive_columns import contact_or_id
from ..sql.types import is_date
from ..tools.describe import clipped

LEGEND = (
    "Braces hold a column's range (a..b) or its values. After values, `… N` says that they are some of N "
    "distinct ones. A comment follows `--`."
)
_FEW = 12
_LONG_TEXT = 30
_EXAMPLES = 2


def quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def profile_text(column: Column, rows: int | None, values: int, *, lean: bool = False) -> str:
    """`rows` is None where the profile is an estimate. A `lean` one lists in full only what are plainly categories."""
    if not column.distinct:
        return " {all null}" if rows and column.nulls == rows else ""
    parts = [_contents(column, rows, values, lean)]
    parts += [f"unit {quoted(column.unit)}"] if column.unit else []
    if column.spellings and not contact_or_id(column):
        spelled = (" = ".join(quoted(clipped(one)) for one in group[:4]) for group in column.spellings[:3])
        parts.append(f"same value spelled differently: {', '.join(spelled)}")
    parts += [f"{column.nulls} null" if rows is not None else "some null"] if column.nulls else []
    return f" {{{text}}}" if (text := "; ".join(filter(None, parts))) else ""


def _contents(column: Column, rows: int | None, values: int, lean: bool) -> str:
    if kind := contact_or_id(column):
        return "" if kind == "ids" and column.type != "VARCHAR" else kind
    if column.type not in ("VARCHAR", "BOOLEAN") and column.minimum is not None:
        ends = (column.minimum, column.maximum or "")
        # The day is enough to tell what period the data covers.
        return "..".join(end.partition(" ")[0] if is_date(column.type) else clipped(end) for end in ends)
    common = [value for value, _ in column.common[:values] if column.type == "VARCHAR"]
    if not common:
        return f"{column.distinct} distinct" if column.type == "VARCHAR" else ""
    is_whole = len(common) >= column.distinct
    if is_whole and column.comment and all(value in column.comment for value in common):
        return ""
    if lean and sum(map(len, common)) > _LONG_TEXT * len(common) and column.distinct > _EXAMPLES:
        return "free text"
    # In a short list each value need only recur. A longer one must be of values that recur often.
    most = (rows or 100) * (0.75 if column.distinct <= _FEW else 0.25)
    if lean and (not is_whole or column.distinct > most):
        common, is_whole = common[:_EXAMPLES], column.distinct <= _EXAMPLES
    listed = ",".join(quoted(clipped(value)) for value in common)
    return listed if is_whole and rows is not None else f"{listed},… {column.distinct}"
