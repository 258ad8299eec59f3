"""Adding, replacing, removing and re-reading a session's files. A failure leaves the session as it was."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from anyio import to_thread

from ..conversations.records import SessionRecord, SessionRef, StoredFile, owner_folder
from ..conversations.store import ConversationStore
from ..errors import Forbidden, InvalidRequest, LimitExceeded, NotFound, StoreError
from ..ingest.manifest import ReadOptions
from ..settings import MB, Settings
from ..workers.process import Progress
from .data_files import DataFiles, check_size, new_key
from .naming import is_semantic, name_tables
from .shared import SharedFiles

SAMPLE_FOLDER = Path(__file__).parent.parent / "sample"
_MAX_SEMANTIC_FILES = 20


@dataclass(frozen=True)
class Added:
    files: tuple[str, ...]
    """The names under which the files are now in the session."""
    replaced: tuple[str, ...]


class Uploads:
    def __init__(
        self, settings: Settings, catalog: ConversationStore, depot: DataFiles, shared: SharedFiles
    ) -> None:
        self._settings = settings
        self._catalog = catalog
        self._depot = depot
        self._shared = shared

    async def add(
        self, ref: SessionRef, source: Path, name: str, options: ReadOptions, progress: Progress | None = None
    ) -> Added:
        """Add the file at `source`, which is moved into the store."""
        size = (await to_thread.run_sync(source.stat)).st_size
        self.check_size(ref, size)
        await self.check_room(ref, size)
        await asyncio.to_thread(self._catalog.find, ref)  # with the state store down, store nothing
        key = new_key(ref.key)
        file = StoredFile(
            name, key, f"{key}.original", size, "semantic" if is_semantic(name) else "data", options=options
        )
        try:
            if file.kind == "data":
                await self._depot.build(file, source, ref.tenant, progress)
            await to_thread.run_sync(self._depot.files.put, file.original, source)
            await self.check_room(ref, 0)
            return await self._commit(ref, [file])
        except (LimitExceeded, InvalidRequest):
            await self._depot.discard(f"{key}.duckdb", f"{key}.json", file.original)
            raise
        except StoreError:
            # The write may have landed with only its reply lost, so the record decides.
            record = await asyncio.to_thread(self._catalog.find, ref)
            if not record or all(kept.key != key for kept in record.files):
                await self._depot.discard(f"{key}.duckdb", f"{key}.json", file.original)
            raise

    async def add_sample(self, ref: SessionRef) -> Added:
        await self.check_room(ref, 0)
        files = []
        for path in sorted(SAMPLE_FOLDER.glob("*.csv")):
            file = await self._depot.by_content(path, path.name, ReadOptions())
            await self._depot.keep_copy(path, file.original)
            files.append(replace(file, origin="sample"))
        return await self._commit(ref, files)

    async def reread(self, ref: SessionRef, name: str, options: ReadOptions) -> Added:
        old = await self._own_file(ref, name)
        if old.kind != "data":
            raise InvalidRequest(f"{name} is a semantic model, so it has no reading options.")
        await self.check_room(ref, old.size)
        file = replace(old, key=new_key(ref.key), options=options)
        source = await to_thread.run_sync(self._depot.files.path, old.original)
        await self._depot.build(file, source, ref.tenant)
        return replace(await self._commit(ref, [file]), replaced=())

    async def remove(self, ref: SessionRef, name: str) -> None:
        old = await self._own_file(ref, name)

        def without(record: SessionRecord) -> SessionRecord:
            return replace(record, files=tuple(file for file in record.files if file.name != name))

        await asyncio.to_thread(self._catalog.write, ref, without)
        await self._drop_original(old)

    def check_size(self, ref: SessionRef, size: int) -> None:
        check_size(size, self._settings)
        self._check_visitor(ref, size)

    async def check_room(self, ref: SessionRef, more: int) -> None:
        if ref.anonymous:
            self._check_visitor(
                ref, await to_thread.run_sync(self._depot.files.usage, owner_folder(ref.owner)) + more
            )

    def _check_visitor(self, ref: SessionRef, total: int) -> None:
        limit = self._settings.visitor_storage_mb
        if ref.anonymous and total > limit * MB:
            raise LimitExceeded(
                f"A visitor can store {limit:,g} MB (TANONG_VISITOR_STORAGE_MB), so use a smaller file or "
                "delete a conversation."
            )

    async def _own_file(self, ref: SessionRef, name: str) -> StoredFile:
        record = await asyncio.to_thread(self._catalog.find, ref)
        for file in (*(record.files if record else ()), *await self._shared.load()):
            if file.name == name:
                if file.origin == "shared":
                    raise Forbidden(
                        f"{name} is shared with every conversation, so it cannot be changed here."
                    )
                return file
        raise NotFound(f"This conversation has no file named {name}.")

    async def _commit(self, ref: SessionRef, files: Sequence[StoredFile]) -> Added:
        """Name the tables and list the files in one atomic step, so two uploads at once both land."""
        shared = await self._shared.load()
        manifests = {
            file.key: await to_thread.run_sync(self._depot.manifest, file.key)
            for file in files
            if file.kind == "data"
        }
        names: list[str] = []
        replaced: list[StoredFile] = []

        def add(record: SessionRecord) -> SessionRecord:
            names.clear()
            replaced.clear()
            own = {file.name: file for file in record.files}
            for file in files:
                visible = {other.name: other for other in shared} | own
                # The sample must never take the place of someone's own file.
                while file.origin == "sample" and visible.get(file.name, file).origin != "sample":
                    file = replace(file, name=f"sample {file.name}")
                if old := visible.pop(file.name, None):
                    replaced.append(old)
                if file.kind == "data":
                    taken = [name for other in visible.values() for name in other.tables.values()]
                    file = replace(file, tables=name_tables(file.name, manifests[file.key], taken))
                self._check_count([*visible.values(), file])
                own[file.name] = file
                names.append(file.name)
            return replace(record, files=tuple(own.values()))

        await asyncio.to_thread(self._catalog.write, ref, add)
        for old in replaced:
            if all(old.original != file.original for file in files):
                await self._drop_original(old)
        return Added(tuple(names), tuple(old.name for old in replaced))

    def _check_count(self, files: Sequence[StoredFile]) -> None:
        if sum(len(file.tables) for file in files) > self._settings.max_tables:
            raise LimitExceeded(
                f"A conversation can hold {self._settings.max_tables} tables (TANONG_MAX_TABLES)."
            )
        if sum(file.kind == "semantic" for file in files) > _MAX_SEMANTIC_FILES:
            raise LimitExceeded(f"A conversation can hold {_MAX_SEMANTIC_FILES} semantic model files.")

    async def _drop_original(self, file: StoredFile) -> None:
        """Its database stays until the session goes, because earlier results are pinned to it."""
        if not file.original.startswith("shared/"):
            await self._depot.discard(file.original)
