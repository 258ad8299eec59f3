"""Running every check on a query. This loads sqlglot, so import it in a thread."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from ...data_warnings import DataWarning
from ...errors import error_location
from ...sql.result import Result
from ...workspace import Workspace
from .dropped_rows import dropped_rows
from .fan_out import fan_out
from .findings import Finding
from .integer_division import integer_division
from .last_day import last_day_lost
from .mixed_units import across_columns, down_columns
from .not_in import null_in_not_in
from .query import Unreadable
from .rows import with_ctes
from .split_groups import split_groups
from .statement import Statement
from .subject import QueryUnderReview
from .ties import tie_at_limit
from .usage import TableUse

logger = logging.getLogger("tanong")

# Probes run in this order, so if time runs out it is the lesser faults that go unseen.
_CHECKS = (
    across_columns,
    fan_out,
    null_in_not_in,
    dropped_rows,
    last_day_lost,
    integer_division,
    split_groups,
    tie_at_limit,
)
_MAX_PROBES = 40


def findings_for(workspace: Workspace, statement: Statement, result: Result) -> list[Finding]:
    """This blocks."""
    used = statement.used
    found: list[Finding] = [
        replace(warning, message=f"{use.table.name}: " * (len(used) > 1) + warning.message)
        for use in used
        for warning in _of_table(use)
    ]
    if statement.has_scopes:
        return [*found, *_attempt(partial(_of_query, workspace, statement, result))]
    return [*found, *(finding for use in used for finding in down_columns(None, use))]


def _of_query(workspace: Workspace, statement: Statement, result: Result) -> Iterator[Finding]:
    query, used = statement.query(), statement.used
    subject, scopes = QueryUnderReview(query, result, workspace.dialect), query.scopes
    checks = [partial(down_columns, subject, use) for use in used]
    checks += [partial(check, subject, scope) for check in _CHECKS for scope in scopes]
    probed: set[str] = set()
    for finding in chain.from_iterable(map(_attempt, checks)):
        if isinstance(finding, DataWarning):
            yield finding
        elif finding.sql not in probed and len(probed) < _MAX_PROBES:
            probed.add(finding.sql)
            yield replace(finding, sql=with_ctes(query, finding.sql))


def _of_table(use: TableUse) -> Iterator[DataWarning]:
    """The table's own warnings, where they concern its rows or a column that is read."""
    for warning in use.table.stored.warnings:
        if not warning.columns or any(map(use.reads, warning.columns)):
            yield warning


def _attempt(check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    """A check that fails costs the others nothing."""
    try:
        yield from check()
    except (Unreadable, RecursionError):
        pass
    except Exception as error:
        logger.error("a check of a query failed with %s", error_location(error))
