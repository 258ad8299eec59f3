"""Finding the reasons why a query's figures may be wrong, with no model call.

The checks read the query, and settle what they can from keys and profiles. For the rest they write probes: small
queries that confirm a suspicion on the data.
"""

import asyncio
import logging
import time
from contextlib import suppress
from typing import get_args

from ...data_warnings import DataWarning, WarningKind
from ...errors import TanongError, error_location
from ...sources.files import FileSource
from ...sources.live import LiveSource
from ...workspace import Workspace
from .findings import Finding, Probe

logger = logging.getLogger("tanong")

PROBE_SECONDS = 2.0
"""For all the probes of one query."""
_MOST_OF_A_KIND = 3


async def with_catalog(workspace: Workspace) -> Workspace:
    """The checks go by a live database's keys and types, which may be worth a short wait."""
    if isinstance(source := workspace.source, LiveSource) and not source.has_catalog:
        with suppress(TimeoutError):
            await asyncio.wait_for(source.wait_for_catalog(needed=False), PROBE_SECONDS)
        return workspace.on(source.name)
    return workspace


async def warnings_from(workspace: Workspace, found: list[Finding]) -> tuple[DataWarning, ...]:
    """The findings that are certain, and those that their probes confirm."""
    warnings = [one for one in found if isinstance(one, DataWarning)]
    try:
        if isinstance(workspace.source, FileSource):
            seconds = min(PROBE_SECONDS, workspace.settings.query_seconds)
            warnings += await _confirm(workspace.source, [p for p in found if isinstance(p, Probe)], seconds)
    except Exception as error:
        logger.error("reviewing a query failed with %s", error_location(error))
    return tuple(sorted(dict.fromkeys(warnings), key=lambda one: get_args(WarningKind).index(one.kind)))


async def _confirm(source: FileSource, probes: list[Probe], seconds: float) -> list[DataWarning]:
    deadline = time.monotonic() + seconds
    confirmed: dict[tuple[str, ...], DataWarning] = {}
    for probe in probes:
        of_its_kind = sum(topic[0] == probe.topic[0] for topic in confirmed)
        is_new = probe.topic not in confirmed and of_its_kind < _MOST_OF_A_KIND
        if is_new and (left := deadline - time.monotonic()) > 0:
            try:
                found = await source.probe(probe.sql, left)
            except TanongError:
                continue
            if warning := probe.verdict(found):
                confirmed[probe.topic] = warning
    return list(confirmed.values())
