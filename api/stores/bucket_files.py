"""Files in an S3 bucket or a shared `file://` folder, with a size-capped cache on this machine."""

import contextlib
import os
import secrets
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import LocalStore, S3Store

from ..errors import InvalidRequest, StoreError
from ..settings import MB, Settings
from .base import FileStore, local_disk
from .folder_files import MISSING, FolderFiles

_IN_USE_SECONDS = 60


def _connect(settings: Settings) -> LocalStore | S3Store:
    url = urlsplit(settings.files_url or "")
    if url.scheme == "file":
        with local_disk():
            Path(url2pathname(url.path)).mkdir(mode=0o700, parents=True, exist_ok=True)
        return LocalStore(url2pathname(url.path), automatic_cleanup=True)
    if url.scheme != "s3" or not url.netloc:
        raise InvalidRequest("TANONG_FILES_URL must be s3://bucket/prefix or file:///folder.")
    # Without keys, the library would go and ask the cloud's metadata service for some.
    if not (settings.aws_access_key_id and settings.aws_secret_access_key):
        raise InvalidRequest("A bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    config: dict[str, Any] = {
        "access_key_id": settings.aws_access_key_id.get_secret_value(),
        "secret_access_key": settings.aws_secret_access_key.get_secret_value(),
        "session_token": settings.aws_session_token and settings.aws_session_token.get_secret_value(),
        "region": settings.aws_region or "us-east-1",
        "endpoint": settings.aws_endpoint_url,
    }
    return S3Store(
        url.netloc,
        prefix=url.path.strip("/") or None,
        client_options={
            "allow_http": (settings.aws_endpoint_url or "").startswith("http:"),
            "connect_timeout": timedelta(seconds=3),
            "read_timeout": timedelta(seconds=30),
            "timeout": timedelta(minutes=10),
        },
        retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)},
        **{name: value for name, value in config.items() if value},
    )


@contextlib.contextmanager
def _failures() -> Iterator[None]:
    # The library's messages hold URLs and keys, so none of them is passed on.
    try:
        yield
    except (PermissionDeniedError, UnauthenticatedError, PermissionError) as error:
        raise StoreError("The file store (TANONG_FILES_URL) refused our credentials.") from error
    except (BaseError, OSError) as error:
        raise StoreError("The file store (TANONG_FILES_URL) is not available just now.") from error


class BucketFiles(FileStore):
    def __init__(self, settings: Settings) -> None:
        self._store = _connect(settings)
        self.kind = "s3" if isinstance(self._store, S3Store) else "shared folder"
        self._cache = FolderFiles(settings.home / "cache")
        self._cache_bytes = settings.cache_mb * MB

    def put(self, key: str, source: Path) -> None:
        with _failures():
            obstore.put(self._store, key, source, max_concurrency=4)
        with contextlib.suppress(StoreError):  # it is stored; the cache is only a shortcut
            self._make_room(source.stat().st_size)
            self._cache.put(key, source)

    def path(self, key: str) -> Path:
        cached = self._cache.root / key
        with contextlib.suppress(FileNotFoundError):
            os.utime(cached)
            return cached
        with _failures():
            try:
                download = obstore.get(self._store, key)
            except FileNotFoundError:
                raise StoreError(MISSING) from None
            self._make_room(download.meta["size"])
            partial = self._cache.root / f".{secrets.token_hex(8)}.partial"
            try:
                with local_disk(), partial.open("wb") as target:
                    for chunk in download.stream():
                        target.write(chunk)
                self._cache.put(key, partial)
            finally:
                partial.unlink(missing_ok=True)
        return cached

    def _make_room(self, needed: int) -> None:
        """Drop the least lately used files, except those that a worker may be about to open."""
        listing = self._cache.listing("")
        excess = sum(status.st_size for status in listing.values()) + needed - self._cache_bytes
        for path, status in sorted(listing.items(), key=lambda item: item[1].st_mtime):
            if excess <= 0 or time.time() - status.st_mtime < _IN_USE_SECONDS:
                return
            with contextlib.suppress(OSError):
                path.unlink()
                excess -= status.st_size

    def size(self, key: str) -> int | None:
        with _failures(), contextlib.suppress(FileNotFoundError):
            return obstore.head(self._store, key)["size"]
        return None

    def _listing(self, folder: str) -> dict[str, int]:
        return {item["path"]: item["size"] for item in obstore.list(self._store, folder).collect()}

    def usage(self, folder: str) -> int:
        with _failures():
            return sum(self._listing(folder).values())

    def delete(self, key: str) -> None:
        with _failures(), contextlib.suppress(FileNotFoundError):
            obstore.delete(self._store, key)
        self._cache.delete(key)

    def delete_folder(self, folder: str) -> None:
        with _failures():
            if keys := list(self._listing(folder)):
                obstore.delete(self._store, keys)
        self._cache.delete_folder(folder)

    def upload_url(self, key: str) -> str | None:
        if not isinstance(self._store, S3Store):
            return None
        with _failures():
            return obstore.sign(self._store, "PUT", key, timedelta(minutes=15))
