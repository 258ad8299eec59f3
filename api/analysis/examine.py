"""What is worked out for every result that a user sees: its warnings and its shape."""

import asyncio
import logging
from dataclasses import replace

from ..errors import error_location
from ..sql.result import Result, Shape
from ..sql.types import is_numeric
from ..workspace import Workspace
from .review import review

logger = logging.getLogger("tanong")


async def examine(workspace: Workspace, result: Result) -> Result:
    can_be_charted = len(result.rows) > 1 and any(is_numeric(column.type) for column in result.columns)
    shape = await asyncio.to_thread(_shape, workspace, result) if can_be_charted else None
    return replace(result, warnings=await review(workspace, result), shape=shape)


def _shape(workspace: Workspace, result: Result) -> Shape | None:
    from .shape import shape_of

    try:
        return shape_of(workspace, result)
    except Exception as error:
        logger.error("reading a query's shape failed with %s", error_location(error))
        return None
