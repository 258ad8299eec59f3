"""The one core behind HTTP, the command line and MCP."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from anyio import from_thread, to_thread
from pydantic import SecretStr

from . import semantic
from .analysis import recording
from .analysis.examine import examine, load_review
from .cleanup import run_cleanup_loop
from .conversations.context import ToolContext, call_tool
from .conversations.conversation import Conversation, ConversationDataset
from .conversations.exchange import Question
from .conversations.records import SessionRecord, SessionRef
from .conversations.schema_only import READS_VALUES
from .conversations.store import ConversationStore
from .datasets.data_files import DataFiles
from .datasets.dataset import Dataset, Layer, TemporaryDataset
from .datasets.moving import FileMover
from .datasets.presigned import PresignedUploads
from .datasets.quota import StorageQuota
from .datasets.readers import Readers
from .datasets.repair import Repairs
from .datasets.saved_tables import SavedTables
from .datasets.shared import SharedDataset
from .datasets.uploads import Uploads
from .errors import StoreError, TanongError, Unavailable
from .events import Event, JsonObject
from .ingest.manifest import ReadOptions
from .llm.base import ToolSpec
from .llm.registry import ModelRegistry, ModelStatus
from .owners import is_visitor
from .projects.project import ProjectStore
from .projects.records import ProjectRef
from .results.live_rows import LiveRows
from .results.reclaim import Reclaimer
from .results.result_store import ResultStore
from .results.snapshots import Snapshots
from .services.files import FileService
from .services.instructions import InstructionService
from .services.projects import ProjectService
from .services.results import ResultService, remember
from .settings import Settings
from .sources.base import SourceTable
from .sources.connected import Databases
from .sources.saved_urls import SavedUrls
from .stores import open_files, open_state, probes, sign_outs
from .stores.folder_files import FolderFiles
from .text.passwords import without_passwords
from .tools.registry import EXTERNAL_TOOLS
from .turns.history_page import HistoryPage, read_history
from .turns.lease import Lease
from .turns.manager import TurnManager
from .turns.rate_limits import RateLimiter
from .turns.task import TurnTask
from .utils.db_session import ConnectionCache
from .utils.tools import ToolOutput
from .workers.pool import WorkerPool
from .workers.process import Progress
from .workspace_loader import WorkspaceLoader


class Core:
    """Builds Tanong's parts, and is all that a front end calls.

    A method on a conversation takes its `SessionRef`. Those of `files` and `results` take a `Dataset`: a
    conversation's from `dataset`, the server's own as `shared`, or a `temporary_dataset`.
    """

    def __init__(
        self,
        settings: Settings,
        shared: Sequence[Path] = (),
        options: ReadOptions | None = None,
        exiting: Callable[[], bool] = lambda: False,
    ) -> None:
        """`shared` files are read with `options`, and added to those that the settings name."""
        self.settings = settings
        options = options or ReadOptions()
        self._state = state = open_state(settings)
        self._store = store = open_files(settings)
        self._workers = WorkerPool(settings)
        self._connections = ConnectionCache(settings, self._workers)
        self._quota = quota = StorageQuota(settings, store)
        self._data_files = data_files = DataFiles(settings, store, self._workers)
        self.shared = SharedDataset(settings, state, data_files, quota, shared, options)
        self._uploads = Uploads(settings, store, data_files, quota, self.shared)
        self._presigned = PresignedUploads(store, data_files, quota)
        self._readers = readers = Readers(settings, state)
        repairs = Repairs(settings, store, data_files, self.shared, self._workers)
        self.databases = Databases(settings, self._workers, options)
        live = LiveRows(settings, store, data_files, quota, self._workers, self.databases)
        snapshots = Snapshots(settings, store, data_files, quota, self._workers, readers, repairs, live)
        self._results = ResultStore(settings, data_files, snapshots, live)
        projects = ProjectStore(settings, state, store)
        self._conversations = conversations = ConversationStore(settings, state, store, projects)
        self._chores = [
            conversations.delete_expired,
            projects.delete_expired,
            self._presigned.delete_abandoned,
        ]
        self._reclaimer = Reclaimer(
            store, self._results, readers, self._connections, _in_a_turn, conversations.reading_from
        )
        saved = SavedTables(settings, store, data_files, quota, readers, self._reclaimer.free)
        self._workspaces = WorkspaceLoader(
            settings,
            store,
            data_files,
            self.shared,
            self._connections,
            self._results,
            repairs,
            readers,
            saved,
            examine,
            self.databases,
        )
        self._models = ModelRegistry(settings)
        self._limiter = RateLimiter(settings, state)
        self._turns = TurnManager(
            settings, state, self._conversations, self._workspaces, self._models, self._limiter, exiting
        )
        self.files = FileService(
            state,
            data_files,
            quota,
            self._uploads,
            self._presigned,
            readers,
            self._reclaimer,
            self._workspaces,
            self._limiter,
            lambda: bool(self.model_status().name),
        )
        self.results = ResultService(settings, self._workspaces, self._results)
        mover = FileMover(settings, store, data_files)
        self.projects = ProjectService(
            projects, conversations, self._workspaces, mover, readers, self._reclaimer, self.delete
        )
        self.instructions = InstructionService(conversations, projects)
        self._warming: asyncio.Task[None] | None = None

    # Asking

    async def ask(
        self, ref: SessionRef, question: Question, address: str = "", request_id: str = ""
    ) -> TurnTask:
        """Start a turn. Raises if the question is refused; whatever goes wrong later is among its events."""
        return await self._turns.start(ref, question, address, request_id)

    async def follow(self, ref: SessionRef) -> AsyncIterator[list[Event]] | None:
        """The running turn's events from its start, on whichever instance, or None if none is running."""
        return await self._turns.follow(ref)

    async def stop(self, ref: SessionRef) -> None:
        await self._turns.stop(ref)

    def tools(self) -> list[ToolSpec]:
        barred = READS_VALUES if self.settings.model_sees == "schema" else frozenset[str]()
        return [tool.spec for name, tool in EXTERNAL_TOOLS.items() if name not in barred]

    async def call_tool(self, ref: SessionRef, name: str, arguments: JsonObject) -> ToolOutput:
        """Run one of `tools` for another assistant."""
        conversation, started = await self._open(ref), time.perf_counter()
        async with self._workspaces.reading(conversation.dataset) as workspace:
            context = ToolContext(workspace.for_model(), conversation)
            output = await call_tool(EXTERNAL_TOOLS, context, name, arguments)
        await remember(context, output, started)
        return output if output.told is None else ToolOutput(output.told)

    # Conversations

    async def conversations(self, owner: str) -> list[SessionRecord]:
        return await asyncio.to_thread(self._conversations.of_owner, owner)

    async def history(
        self, ref: SessionRef, before: int | None = None, limit: int | None = None
    ) -> HistoryPage:
        return await asyncio.to_thread(read_history, await self._open(ref), before, limit)

    async def memory(self, ref: SessionRef) -> JsonObject:
        conversation = await self._open(ref)
        await asyncio.to_thread(conversation.get)
        workspace = await self._workspaces.load(conversation.dataset)
        return await asyncio.to_thread(lambda: recording.memory_json(workspace, recording.load(conversation)))

    async def rename(self, ref: SessionRef, title: str) -> SessionRecord:
        return await asyncio.to_thread((await self._open(ref)).rename, without_passwords(title))

    async def delete(self, ref: SessionRef) -> None:
        """Delete a conversation with its dataset. Work that is running on it can store nothing more."""

        async def stop_work() -> None:
            with suppress(Unavailable):  # a turn that does not stop is still shut out
                await self._turns.stop(ref)
            await self._connections.discard(ref.key)

        outer: list[Layer] = []
        with suppress(TanongError):  # its project may be going too
            *outer, _ = await (await self.dataset(ref)).layers()
        await to_thread.run_sync(self._conversations.delete, ref, lambda: from_thread.run(stop_work))
        for layer in outer:
            await self._reclaimer.free(layer.dataset)  # its results may have held the project's earlier files

    async def _open(self, ref: SessionRef) -> Conversation:
        return await asyncio.to_thread(self._conversations.open, ref)

    # Datasets

    async def dataset(self, ref: SessionRef) -> Dataset:
        """A conversation's dataset. The conversation comes into being once something is stored in it."""
        return (await self._open(ref)).dataset

    @asynccontextmanager
    async def temporary_dataset(
        self, owner: str, project: ProjectRef | None = None
    ) -> AsyncIterator[Dataset]:
        dataset = TemporaryDataset(
            owner, self._state, await self.projects.dataset(project) if project else None
        )
        try:
            yield dataset
        finally:
            with suppress(StoreError):
                await self._connections.discard(dataset.key)
                await to_thread.run_sync(dataset.erase, self._store)

    async def count_request(self, owner: str, address: str) -> None:
        """Count a request that gives a worker something to do outside a turn. Raises past a visitor's cap."""
        if is_visitor(owner):
            await asyncio.to_thread(self._limiter.spend_job, address)

    # Signing out

    async def sign_out(self, sign_ins: Mapping[str, int | None]) -> None:
        """End these sign-ins on every instance. Each id is remembered for its seconds, or for ever."""
        for sign_in_id, seconds in sign_ins.items():
            await asyncio.to_thread(sign_outs.record, self._state, sign_in_id, seconds)

    async def is_signed_out(self, sign_in_id: str) -> bool:
        return await asyncio.to_thread(sign_outs.has, self._state, sign_in_id)

    # The model and the stores

    def model_status(self) -> ModelStatus:
        return self._models.status()

    async def set_key(self, key: str) -> None:
        await asyncio.to_thread(self._models.save_key, key)

    async def forget_key(self) -> None:
        await asyncio.to_thread(self._models.key.forget)

    def store_kinds(self) -> dict[str, str]:
        return {"state": self._state.kind, "files": self._store.kind}

    async def store_problems(self) -> list[str]:
        return await probes.read_problems(self._state, self._store, self.settings.home)

    async def try_state_store(self) -> None:
        await asyncio.to_thread(probes.write_state, self._state)

    async def try_file_store(self) -> None:
        async with self.files.scratch() as folder:
            await asyncio.to_thread(probes.write_file, self._store, folder)

    # Starting and stopping

    def warm(self, model: bool = True) -> None:
        """Start a worker and load the model's SDK side by side, and then the review, ahead of the first question."""
        self._workers.warm()
        self.databases.refresh()
        if model and not self._warming:
            self._warming = asyncio.create_task(self._load_ahead())

    async def _load_ahead(self) -> None:
        await self.load_model()
        await asyncio.to_thread(load_review)

    async def load_model(self) -> None:
        with suppress(TanongError):  # a question will meet the same failure, and tell it
            await self._models.get()

    async def load_shared(self, progress: Progress | None = None) -> Sequence[SourceTable]:
        """Read the shared files now, so that a bad one is reported at the start, and give their tables."""
        await self.shared.files(progress)
        workspace = await self._workspaces.load(self.shared)
        for file in workspace.semantic_files:
            await semantic.check_file(workspace, file.name, file.text)
        if workspace.tables:
            await workspace.query("SELECT 1")  # opens the connection that the first question will use
        return workspace.tables

    async def trim_shared(self) -> None:
        """For a data folder that only one-off commands use: free the room of files that they read long ago."""
        if isinstance(self._store, FolderFiles):
            await asyncio.to_thread(self.shared.trim, self._store)

    async def run_cleanup_loop(self) -> None:
        await run_cleanup_loop(
            self.settings,
            self._state,
            self._connections.close_idle,
            on_each_instance=[
                self._workers.clear_abandoned_spill,
                self._data_files.clear_old_scratch,
                self._store.tidy,
            ],
            on_one_instance=self._chores,
        )

    async def close(self) -> None:
        await self._turns.close()
        self._reclaimer.close()
        if self._warming:
            await self._warming
        await self._models.close()
        self.databases.close()
        await asyncio.to_thread(self._workers.close)
        self._state.close()


def private_settings(settings: Settings) -> Settings:
    """For a one-off command, which keeps to this machine and out of the server's list of conversations."""
    local = settings.model_copy(
        update={"redis_url": None, "files_url": None, "tokens": None, "public": False}
    )
    saved = {name: SecretStr(url) for name, url in SavedUrls(local).read().items()}
    own = {"data_dir": local.home / "commands", "databases": saved | settings.databases}
    return ModelRegistry(local).settings_with_key().model_copy(update=own)


def model_name(settings: Settings) -> str | None:
    """The model that a core with these settings would ask."""
    return ModelRegistry(settings).status().name


def _in_a_turn(dataset: Dataset) -> bool:
    if not isinstance(dataset, ConversationDataset):
        return False
    return Lease(dataset.state, dataset.conversation.ref).holder() is not None
