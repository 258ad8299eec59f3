"""What a saved table keeps of its query, and which saved tables depend on which."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..data_warnings import DataWarning
from ..errors import InvalidRequest
from ..ingest.manifest import Column, Table
from ..privacy.hidden import SAVED_FROM, with_hidden
from ..sql.result import FILES
from .naming import snake_case

_NAME_CHARS = 80


@dataclass(frozen=True)
class SavedQuery:
    """The query behind a saved table, and how its latest run went. This is stored."""

    sql: str
    source: str = FILES
    reads: tuple[str, ...] = ()
    """The tables of `files` that it read, when it last ran well."""
    members: tuple[str, ...] = ()
    """The members of combined tables that it named when it was saved."""
    inputs: str = ""
    """A digest of what it last ran on. It runs again when that changes."""
    as_of: str = ""
    warnings: tuple[DataWarning, ...] = ()
    """Its result's warnings, which become the table's."""
    units: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    """The `unit` and `unit_column` of the columns that came through from its inputs."""
    hidden: tuple[str, ...] = ()
    """The columns that may come from hidden ones."""
    visible: tuple[str, ...] = ()
    """The columns that copy one which is not hidden. They stay visible even if they look secret."""
    by_model: bool = False
    """A model wrote it, so it always runs without the hidden columns."""
    error: str | None = None
    """Why it no longer runs. Its table is then out of every query's reach."""
    retry_at: str = ""
    """When to run it again although its inputs are the same, if that `error` may be temporary."""
    inherited: bool = False
    """It is a project's, run again in a conversation whose own files change its inputs."""

    def without_detail(self) -> "SavedQuery":
        """For a model that may not see every value, since an error can quote one."""
        return replace(self, error="The user can see why.") if self.error else self

    def describe(self, table: Table) -> Table:
        """The table of its rows, with what only the query can tell."""
        columns = tuple(
            replace(column, unit=unit[0], unit_column=unit[1])
            if (unit := self.units.get(column.name))
            else column
            for column in table.columns
        )
        copied = f"This is a copy from {self.source}, as of {self.as_of}."
        # The second column of a name, as after a join, is stored with a number.
        twins = [
            c.name
            for c in columns
            if c.name not in self.visible and re.sub(r"_\d+$", "", c.name) in self.hidden
        ]
        described = replace(
            table,
            columns=columns,
            comment=SAVED_FROM + self.sql,
            notes=(*table.notes, *([copied] if self.source != FILES else [])),
            warnings=tuple(dict.fromkeys((*self.warnings, *table.warnings))),
        )
        return with_hidden(described, [*self.hidden, *twins] or None, self.visible)


def table_name(given: str) -> str:
    """A saved table is named as an uploaded one is: `Clean Sales` gives `clean_sales`."""
    if len(given) > _NAME_CHARS or not (name := snake_case(given)):
        raise InvalidRequest(
            f"A table's name needs a letter or digit, and has {_NAME_CHARS} characters at most."
        )
    return name


def file_name(table: str) -> str:
    """The name under which a dataset lists a saved table. No uploaded file's name has a slash."""
    return f"saved/{table}"


def units_kept(names: Collection[str], inputs: Iterable[Column]) -> dict[str, tuple[str | None, str | None]]:
    """A column keeps its unit if it keeps its name, and its inputs agree on that."""
    found: dict[str, set[tuple[str | None, str | None]]] = {}
    for column in inputs:
        if column.name in names:
            beside = column.unit_column if column.unit_column in names else None
            found.setdefault(column.name, set()).add((column.unit, beside))
    return {name: unit for name, (unit, *others) in found.items() if any(unit) and not others}


def in_order(queries: Mapping[str, SavedQuery]) -> tuple[list[str], list[str]]:
    """The tables' names, each after those that it reads; and apart, those that are in a cycle or depend on one."""
    ordered, waiting = list[str](), dict(queries)
    while ready := [name for name, query in waiting.items() if waiting.keys().isdisjoint(query.reads)]:
        ordered += ready
        waiting = {name: query for name, query in waiting.items() if name not in ready}
    return ordered, list(waiting)


def with_dependents(name: str, queries: Mapping[str, SavedQuery]) -> set[str]:
    """This table, and the saved ones that read it, directly or through others."""
    found = {name}
    while more := {other for other, query in queries.items() if not found.isdisjoint(query.reads)} - found:
        found |= more
    return found


def with_inputs(names: Sequence[str], queries: Mapping[str, SavedQuery]) -> set[str]:
    """These saved tables, and the saved ones that they read, directly or through others."""
    found = set(names)
    while more := {read for name in found for read in queries[name].reads if read in queries} - found:
        found |= more
    return found
