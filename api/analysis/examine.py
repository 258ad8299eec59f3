"""What is worked out for every result that a user sees: its warnings, its shape and its facts, from one parse."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ..errors import error_location
from ..sql.result import Result
from ..workspace import Workspace
from .review import warnings_from, with_catalog
from .review.findings import Finding

logger = logging.getLogger("tanong")
T = TypeVar("T")


async def examine(workspace: Workspace, result: Result) -> Result:
    """If this fails, the result goes on with what had been found by then."""
    found: list[Finding] = []
    try:
        workspace = await with_catalog(workspace)
        result, found = await asyncio.to_thread(_read, workspace, result)
    except Exception as error:
        logger.error("reviewing a query failed with %s", error_location(error))
    return replace(result, warnings=await warnings_from(workspace, found))


def _read(workspace: Workspace, result: Result) -> tuple[Result, list[Finding]]:
    from .query_facts import sql_facts
    from .review.checks import findings_for
    from .review.statement import Statement
    from .shape import shape_of

    statement = Statement(workspace, result.sql)
    facts = _attempt("facts", lambda: sql_facts(statement.tree, result))
    shape = _attempt("shape", lambda: shape_of(workspace, statement, result))
    found = _attempt("findings", lambda: findings_for(workspace, statement, result))
    return replace(result, facts=facts, shape=shape), found or []


def _attempt(what: str, read: Callable[[], T]) -> T | None:
    try:
        return read()
    except Exception as error:
        logger.error("reading a query's %s failed with %s", what, error_location(error))
        return None


def load_review() -> None:
    """Import sqlglot and all that is built on it, so that the first query need not. This blocks."""
    from ..sql import syntax
    from . import query_facts, shape  # noqa: F401
    from .review import checks  # noqa: F401

    syntax.parse("SELECT 1", "duckdb")
