"""What is worked out for every result that a user sees: its warnings and its shape."""

import asyncio
import logging
from dataclasses import replace

from ..errors import error_location
from ..sql.result import Result, Shape
from ..workspace import Workspace
from .review import warnings_from, with_catalog
from .review.findings import Finding

logger = logging.getLogger("tanong")


async def examine(workspace: Workspace, result: Result) -> Result:
    """If this fails, the result goes on with what had been found by then."""
    try:
        workspace = await with_catalog(workspace)
        shape, found = await asyncio.to_thread(_read, workspace, result)
    except Exception as error:
        logger.error("reviewing a query failed with %s", error_location(error))
        shape, found = None, []
    return replace(result, warnings=await warnings_from(workspace, found), shape=shape)


def _read(workspace: Workspace, result: Result) -> tuple[Shape | None, list[Finding]]:
    from .review.checks import findings_for
    from .review.statement import Statement
    from .shape import shape_of

    statement, shape = Statement(workspace, result.sql), None
    try:
        shape = shape_of(workspace, statement, result)
    except Exception as error:
        logger.error("reading a query's shape failed with %s", error_location(error))
    return shape, findings_for(workspace, statement, result)


def load_review() -> None:
    """Import sqlglot and all that is built on it, so that the first query need not. This blocks."""
    from ..sql import syntax
    from . import query_facts, shape  # noqa: F401
    from .review import checks  # noqa: F401

    syntax.parse("SELECT 1", "duckdb")
