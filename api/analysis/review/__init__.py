"""Finding the reasons why a query's figures may be wrong, with no model call."""

import asyncio
import logging

from ...data_warnings import DataWarning
from ...errors import error_location
from ...workspace import Workspace
from .checks import has_doubts, warnings_for

logger = logging.getLogger("tanong")


async def review(workspace: Workspace, sql: str) -> tuple[DataWarning, ...]:
    """The warnings for a query that has run. A review that fails gives none, and costs the query nothing."""
    if not any(map(has_doubts, workspace.tables)):
        return ()
    try:
        return await asyncio.to_thread(warnings_for, workspace, sql)
    except Exception as error:
        logger.error("reviewing a query failed with %s", error_location(error))
        return ()
