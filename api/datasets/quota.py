"""How large a file may be, how much a visitor may store, and how many tables a dataset may hold."""

from anyio import to_thread

from ..errors import LimitExceeded
from ..owners import is_visitor, owner_folder
from ..settings import MB, Settings
from ..stores import FileStore
from .dataset import INCOMING, Dataset


class StorageQuota:
    """Each check raises `LimitExceeded`."""

    def __init__(self, settings: Settings, store: FileStore) -> None:
        self._settings = settings
        self._store = store

    def check_size(self, owner: str, size: int) -> None:
        """One file by itself. It asks no store, so it can run for each chunk of an upload."""
        limit = self._settings.max_upload_mb
        if size > limit * MB:
            raise LimitExceeded(f"A file can be {limit:,g} MB at most (TANONG_MAX_UPLOAD_MB).")
        self._check_total(owner, size)

    async def check_room(self, owner: str, more: int, *, with_incoming: bool = False) -> None:
        """`more` bytes on top of what the owner has stored, and perhaps of their unfinished direct uploads."""
        if is_visitor(owner):
            folders = [owner_folder(owner), *([f"{INCOMING}/{owner_folder(owner)}"] if with_incoming else [])]
            used = await to_thread.run_sync(lambda: sum(map(self._store.usage, folders)))
            self._check_total(owner, used + more)

    def _check_total(self, owner: str, total: int) -> None:
        limit = self._settings.visitor_storage_mb
        if is_visitor(owner) and total > limit * MB:
            raise LimitExceeded(
                f"A visitor can store {limit:,g} MB (TANONG_VISITOR_STORAGE_MB), so use a smaller file or "
                "delete a conversation or a project."
            )


def check_table_count(dataset: Dataset, count: int, settings: Settings) -> None:
    if count > settings.max_tables:
        raise LimitExceeded(f"A {dataset.noun} can hold {settings.max_tables} tables (TANONG_MAX_TABLES).")
