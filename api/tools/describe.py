"""`describe_table`, and a column's profile as the model reads it."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from pydantic import BaseModel, Field

from ..conversations.context import ToolContext
from ..errors import InvalidRequest
from ..events import JsonObject
from ..ingest.manifest import Column
from ..privacy.sensitive_columns import contact_or_id
from ..sources.base import SourceTable
from ..sources.keys import foreign_keys
from ..sql.result import json_size
from ..utils.tools import Tool, ToolOutput

_KEYS_BYTES = 6000
_PROFILE_SECONDS = 5


def clipped(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[:length] + "…"


def column_profile(column: Column, values: int = 25, *, estimated: bool = False) -> JsonObject:
    if estimated and not column.distinct:
        return {}
    profile: JsonObject = {"nulls": column.nulls, "distinct": column.distinct}
    if kind := contact_or_id(column):
        return profile | {"holds": kind}
    if column.unit:
        profile["unit"] = column.unit
    if column.type != "VARCHAR" and column.minimum is not None:
        profile["range"] = [clipped(column.minimum), clipped(column.maximum or "")]
    common = [clipped(value) for value, _ in column.common[:values]]
    if common and (column.type == "VARCHAR" or column.distinct <= 12):
        profile["values" if len(common) >= column.distinct and not estimated else "common"] = common
    if column.spellings:
        profile["same_value_spelled_differently"] = [
            [clipped(spelling) for spelling in group[:4]] for group in column.spellings[:3]
        ]
    return profile


def column_heading(column: Column) -> JsonObject:
    heading: JsonObject = {"name": column.name, "type": column.type}
    return heading | ({"comment": column.comment} if column.comment else {})


def declarations(table: SourceTable, tables: Sequence[SourceTable]) -> JsonObject:
    """What the table's database declares about it, if anything."""
    keys: list[JsonObject] = [
        {"columns": list(key.columns), "references": key.table, "referenced_columns": list(key.other_columns)}
        for key in foreign_keys(table, tables)
    ]
    shown = sum(size <= _KEYS_BYTES for size in accumulate(map(json_size, keys)))
    declared: JsonObject = {
        "comment": table.stored.comment,
        "primary_key": list(table.stored.primary_key),
        "foreign_keys": keys[:shown],
        "foreign_keys_not_shown": len(keys) - shown,
    }
    return {name: value for name, value in declared.items() if value}


class DescribeArguments(BaseModel):
    table: str
    source: str | None = Field(None, description="Only needed where two sources have this name.")
    offset: int = Field(0, ge=0, description="How many columns to skip, in a very wide table.")
    containing: str = Field("", description="Only columns whose name contains this.")


async def _describe(context: ToolContext, arguments: DescribeArguments) -> ToolOutput:
    workspace = context.workspace
    locate = partial(workspace.locate, source=arguments.source or None)
    table = await locate(arguments.table) or await locate(arguments.table.strip('"'))
    if table is None:
        names = (
            ", ".join(table.name for table in (*workspace.tables, *workspace.live_tables))[:4000]
            or "none yet"
        )
        raise InvalidRequest(f"There is no table named {arguments.table!r}. The tables are: {names}.")
    if live := workspace.databases.get(table.source):
        await live.profile([table.name], _PROFILE_SECONDS)
        table, workspace = live.table(table.name) or table, workspace.on(table.source)
    wanted = [
        column for column in table.stored.columns if arguments.containing.casefold() in column.name.casefold()
    ]
    notes = [note[:400] for note in table.stored.notes[:15]]
    columns: list[JsonObject] = []
    response = {"table": table.name, "row_count": table.rows, "notes": notes, "columns": columns}
    if live:
        response |= {"source": table.source, "counts_are_estimates": True}
    if table.stored.warnings:
        response["warnings"] = [warning.message[:400] for warning in table.stored.warnings[:15]]
    response |= declarations(table, workspace.tables)
    room = workspace.settings.model_kb * 1000 - json_size(response) - 200
    for position, column in enumerate(wanted[arguments.offset :], arguments.offset):
        described = column_heading(column) | column_profile(column, estimated=bool(live))
        if (room := room - json_size(described) - 2) < 0 and columns:
            return ToolOutput(
                response | {"more": f"{len(wanted) - position} more columns: use offset {position}."}
            )
        columns.append(described)
    return ToolOutput(response)


DESCRIBE_TABLE: Tool[ToolContext] = Tool(
    "describe_table",
    "A table's columns with their profiles, its declared keys, and how its file was read.",
    DescribeArguments,
    _describe,
)
