"""Where things are kept: JSON state in diskcache or Redis, and files in a folder or a bucket.

Every method blocks, so async code calls it in a thread. Every failure is a `StoreError`.
"""

from ..settings import Settings
from .base import FileMissing, FileStore, StateStore

__all__ = ["FileMissing", "FileStore", "StateStore", "open_files", "open_state"]


def open_state(settings: Settings) -> StateStore:
    if settings.redis_url:
        from .redis_state import RedisState

        return RedisState(settings.redis_url.get_secret_value())
    from .disk_state import DiskState

    return DiskState(settings.home / "state")


def open_files(settings: Settings) -> FileStore:
    if settings.files_url:
        from .bucket_files import BucketFiles

        return BucketFiles(settings)
    from .folder_files import FolderFiles

    return FolderFiles(settings.home / "files")
