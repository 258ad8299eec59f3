"""Files in an S3 bucket or a shared `file://` folder, with a size-capped cache on this machine."""

import contextlib
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import LocalStore, S3Store

from ..errors import InvalidRequest, StoreError
from ..folders import private_folder
from ..settings import MB, Settings
from .base import FileMissing, FileStore, local_disk
from .folder_files import FolderFiles

if TYPE_CHECKING:
    from obstore import ObjectMeta
    from obstore.store import S3Credential

_IN_USE_SECONDS = 60
# An instance never hears that another has deleted a file, so its own copy must not stay for ever.
_UNUSED_SECONDS = 3600
_REFUSED = "refused our credentials"


def _connect(settings: Settings, token: str | None) -> LocalStore | S3Store:
    url = urlsplit(settings.files_url or "")
    if url.scheme == "file":
        with local_disk():
            Path(url2pathname(url.path)).mkdir(mode=0o700, parents=True, exist_ok=True)
        return LocalStore(url2pathname(url.path), automatic_cleanup=True)
    if url.scheme != "s3" or not url.netloc:
        raise InvalidRequest("TANONG_FILES_URL must be s3://bucket/prefix or file:///folder.")
    # Without keys, the library would ask the cloud's metadata service for some.
    if not (settings.aws_access_key_id and settings.aws_secret_access_key):
        raise InvalidRequest("A bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    credential: S3Credential = {
        "access_key_id": settings.aws_access_key_id.get_secret_value(),
        "secret_access_key": settings.aws_secret_access_key.get_secret_value(),
        "token": token,
        "expires_at": None,
    }
    config: dict[str, Any] = {
        # Otherwise even one key is deleted with DeleteObjects, which some S3-compatible services lack.
        "disable_bulk_delete": True,
        "region": settings.aws_region or "us-east-1",
        "endpoint": settings.aws_endpoint_url,
    }
    return S3Store(
        url.netloc,
        prefix=url.path.strip("/") or None,
        # Given keys alone, the library would add whatever token it finds in the environment.
        credential_provider=lambda: credential,
        client_options={
            "allow_http": (settings.aws_endpoint_url or "").startswith("http:"),
            "connect_timeout": timedelta(seconds=3),
            "read_timeout": timedelta(seconds=30),
            "timeout": timedelta(minutes=10),
        },
        retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)},
        **{name: value for name, value in config.items() if value},
    )


def _tokens(settings: Settings) -> list[str | None]:
    """The session tokens to try, likeliest first. A platform may set one that belongs to keys of its own."""
    token = settings.aws_session_token and settings.aws_session_token.get_secret_value()
    key = settings.aws_access_key_id.get_secret_value() if settings.aws_access_key_id else ""
    # Amazon's lasting keys start with AKIA, and its temporary ones with ASIA. Other services' do not tell.
    if not token or key.startswith("AKIA"):
        return [None]
    if key.startswith("ASIA"):
        return [token]
    return [None, token] if settings.on_vercel else [token, None]


@contextlib.contextmanager
def _failures() -> Iterator[None]:
    # The library's messages hold URLs and keys, so none of them is passed on.
    try:
        yield
    except (BaseError, OSError) as error:
        raise StoreError(f"The file store (TANONG_FILES_URL) {_reason(error)}.") from error


def _reason(error: Exception) -> str:
    """Some operations raise one generic error for every cause, so its text has to tell."""
    text = str(error)
    if isinstance(error, PermissionDeniedError | UnauthenticatedError | PermissionError) or re.search(
        "403 Forbidden|InvalidToken|ExpiredToken|(?i:security.token)", text
    ):
        return _REFUSED
    if "NoSuchBucket" in text:
        return "names a bucket that does not exist"
    if "without LOCATION" in text or "AuthorizationHeaderMalformed" in text:
        return "is not in the region that AWS_REGION names"
    if "No space left" in text or "507 Insufficient Storage" in text:
        return "is full, so this was not saved"
    return "is not available just now"


class BucketFiles(FileStore):
    """The file store on obstore. Workers read local files, so each is fetched into a cache first."""

    def __init__(self, settings: Settings) -> None:
        self._candidates = [_connect(settings, token) for token in _tokens(settings)]
        self.kind = "s3" if isinstance(self._candidates[0], S3Store) else "shared folder"
        self._cache = FolderFiles(settings.home / "cache")
        self._cache_bytes = settings.cache_mb * MB

    @property
    def _store(self) -> LocalStore | S3Store:
        """Where a token may or may not belong to the keys, the bucket settles it on first use."""
        if len(candidates := self._candidates) > 1:
            for store in candidates:
                try:
                    obstore.list(store, "health").collect()
                except (BaseError, OSError) as error:
                    if _reason(error) != _REFUSED or store is candidates[-1]:
                        raise
                else:
                    self._candidates = [store]
                    break
        return self._candidates[0]

    def put(self, key: str, source: Path) -> None:
        with _failures():
            obstore.put(self._store, key, source, max_concurrency=4)
        with contextlib.suppress(StoreError):  # it is in the bucket, so a failure to cache it is no loss
            self._make_room(source.stat().st_size)
            self._cache.put(key, source)

    def path(self, key: str) -> Path:
        cached = self._cache.root / key
        with local_disk():
            with contextlib.suppress(FileNotFoundError):
                os.utime(cached)
                return cached
            partial = private_folder(self._cache.root) / f".{secrets.token_hex(8)}.partial"
            try:
                if not self.fetch(key, partial, self._make_room):
                    raise FileMissing
                self._cache.put(key, partial)
            finally:
                partial.unlink(missing_ok=True)
        return cached

    def fetch(self, key: str, target: Path, check_size: Callable[[int], None]) -> bool:
        with _failures():
            try:
                download = obstore.get(self._store, key)
            except FileNotFoundError:
                return False
        # The size comes with the bytes, so it holds even if a client has just replaced the object.
        check_size(download.meta["size"])
        chunks = iter(download.stream())
        with local_disk(), target.open("wb") as file:
            while True:
                with _failures():
                    chunk = next(chunks, None)
                if chunk is None:
                    return True
                file.write(chunk)

    def tidy(self) -> None:
        self._make_room(0)
        self._cache.tidy()

    def _make_room(self, needed: int) -> None:
        """Drop the least recently used files, except those that a worker may be about to open."""
        listing = self._cache.listing("")
        excess = sum(status.st_size for status in listing.values()) + needed - self._cache_bytes
        for path, status in sorted(listing.items(), key=lambda item: item[1].st_mtime):
            if time.time() - status.st_mtime < (_IN_USE_SECONDS if excess > 0 else _UNUSED_SECONDS):
                return
            with contextlib.suppress(OSError):
                path.unlink()
                excess -= status.st_size

    def size(self, key: str) -> int | None:
        with _failures(), contextlib.suppress(FileNotFoundError):
            return obstore.head(self._store, key)["size"]
        return None

    def _listing(self, folder: str) -> "list[ObjectMeta]":
        with _failures():
            return list(obstore.list(self._store, folder).collect())

    def keys(self, folder: str) -> list[str]:
        return [item["path"] for item in self._listing(folder)]

    def drop_copy(self, key: str) -> None:
        self._cache.delete(key)

    def usage(self, folder: str) -> int:
        return sum(item["size"] for item in self._listing(folder))

    def delete(self, key: str) -> None:
        with _failures(), contextlib.suppress(FileNotFoundError):
            obstore.delete(self._store, key)
        self._cache.delete(key)

    def delete_folder(self, folder: str, *, older_than: float | None = None) -> None:
        # One by one, since a bulk call on a folder fails at a file that another instance has just deleted.
        for item in self._listing(folder):
            if older_than is None or time.time() - item["last_modified"].timestamp() > older_than:
                self.delete(item["path"])
        if older_than is None:
            self._cache.delete_folder(folder)

    def upload_url(self, key: str) -> str | None:
        with _failures():
            if not isinstance(store := self._store, S3Store):
                return None
            return obstore.sign(store, "PUT", key, timedelta(minutes=15))
