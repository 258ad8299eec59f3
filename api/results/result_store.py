"""Stored results. Each is pinned to its SQL and its files, and lives as long as its session."""

import asyncio
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from anyio import to_thread

from ..conversations.records import SessionRef, VersionedJson
from ..datasets.data_files import DataFiles
from ..datasets.uploads import Uploads
from ..errors import InvalidRequest, LimitExceeded, NotFound, OutOfTime
from ..events import JsonObject
from ..settings import Settings
from ..sql.result import Result
from ..stores import StateStore
from ..utils.db_session import DatabaseFile, connection_options
from ..workers.pool import WorkerPool


@dataclass(frozen=True)
class PinnedFile:
    key: str
    views: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class StoredResult:
    token: str
    result: Result
    files: tuple[PinnedFile, ...]

    def named(self, number: int) -> Result:
        """Its id is its place in the session's list, plus a token so that no other session's id fits."""
        return replace(self.result, result_id=f"r{number}-{self.token}")


_STORED = VersionedJson(StoredResult)


@dataclass(frozen=True)
class Page:
    result: Result
    """`truncated` says that rows follow this page."""
    offset: int
    total_rows: int

    def to_json(self) -> JsonObject:
        return self.result.to_json() | {"offset": self.offset, "total_rows": self.total_rows}


class ResultStore:
    def __init__(
        self, settings: Settings, state: StateStore, depot: DataFiles, uploads: Uploads, workers: WorkerPool
    ) -> None:
        self._settings = settings
        self._state = state
        self._depot = depot
        self._uploads = uploads
        self._workers = workers

    def locate(self, files: Sequence[PinnedFile]) -> list[DatabaseFile]:
        """Bring the files to this machine. This blocks."""
        return [DatabaseFile(str(self._depot.files.path(file.key)), file.views) for file in files]

    async def save(self, ref: SessionRef, result: Result, files: tuple[PinnedFile, ...]) -> Result:
        stored = StoredResult(secrets.token_hex(4), result, files)
        return stored.named(
            await asyncio.to_thread(self._state.append, f"{ref.key}/results", [_STORED.dump(stored)])
        )

    async def get(self, ref: SessionRef, result_id: str) -> StoredResult:
        if parts := re.fullmatch(r"r([1-9][0-9]{0,8})-([0-9a-f]+)", result_id):
            number = int(parts[1])
            found = await asyncio.to_thread(self._state.read, f"{ref.key}/results", number - 1, number)
            if found and (stored := _STORED.load(found[0])).token == parts[2]:
                return replace(stored, result=stored.named(number))
        raise NotFound("This conversation has no such result.")

    async def latest(self, ref: SessionRef, count: int) -> list[Result]:
        """Newest first."""

        def read() -> list[Result]:
            start = max(0, self._state.length(f"{ref.key}/results") - count)
            found = map(_STORED.load, self._state.read(f"{ref.key}/results", start))
            return [stored.named(number) for number, stored in enumerate(found, start + 1)][::-1]

        return await asyncio.to_thread(read)

    async def page(
        self, ref: SessionRef, result_id: str, offset: int, limit: int, sort: int | None, descending: bool
    ) -> Page:
        """Some of the rows, in the query's own order or sorted by the column at position `sort`."""
        if limit > self._settings.page_rows:
            raise InvalidRequest(
                f"A page holds {self._settings.page_rows:,} rows at most (TANONG_PAGE_ROWS)."
            )
        result = (await self.get(ref, result_id)).result
        if sort is not None and sort >= len(result.columns):
            raise InvalidRequest(
                f"There is no column {sort} to sort by: they run from 0 to {len(result.columns) - 1}."
            )
        if not result.truncated and sort is None:
            rows, total = result.rows[offset : offset + limit], len(result.rows)
        else:
            rows, total = await self.run_on_rows(
                ref,
                result_id,
                f"{__package__}.snapshot_job:page",
                offset=offset,
                limit=limit,
                max_bytes=self._settings.page_kb * 1000,
                sort=sort,
                descending=descending,
            )
        return Page(replace(result, rows=rows, truncated=offset + len(rows) < total), offset, total)

    async def run_on_rows(self, ref: SessionRef, result_id: str, entry: str, **arguments: Any) -> Any:
        """Run a worker job that gets `snapshot`, a database with every row, and `options` to open it with."""
        snapshot = await self._snapshot(ref, await self.get(ref, result_id))
        options = connection_options([], self._settings, self._settings.export_seconds)
        return await self._job(ref, entry, snapshot=str(snapshot), options=options, **arguments)

    async def _snapshot(self, ref: SessionRef, stored: StoredResult) -> Path:
        """All the rows, written out when first needed: a query run twice need not keep its order."""
        key = f"{ref.key}/{stored.result.result_id}.duckdb"
        if await to_thread.run_sync(self._depot.files.size, key) is None:
            async with self._depot.scratch() as folder:
                files = await to_thread.run_sync(self.locate, stored.files)
                target = folder / "snapshot.duckdb"
                size = await self._job(
                    ref,
                    f"{__package__}.snapshot_job:take",
                    target=str(target),
                    options=connection_options(files, self._settings, self._settings.export_seconds),
                    result=stored.result.to_json(),
                )
                await self._uploads.check_room(ref, size)
                if await to_thread.run_sync(self._depot.files.size, key) is None:
                    await to_thread.run_sync(self._depot.files.put, key, target)
        return await to_thread.run_sync(self._depot.files.path, key)

    async def _job(self, ref: SessionRef, entry: str, **arguments: Any) -> Any:
        seconds = self._settings.export_seconds
        try:
            return await self._workers.run(entry, arguments, seconds=seconds, tenant=ref.tenant)
        except OutOfTime:
            raise LimitExceeded(
                f"Writing out every row took more than {seconds:g} seconds (TANONG_EXPORT_SECONDS)."
            ) from None
