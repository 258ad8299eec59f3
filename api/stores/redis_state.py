"""State in Redis, which any number of instances can share."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ..errors import InvalidRequest, StoreError
from .base import StateStore, dumps, loads

_PREFIX = "tanong:"
_DOWN = "Redis (REDIS_URL) is not available, so try again in a moment."


@contextmanager
def _failures() -> Iterator[None]:
    # The library's messages hold the server's address, so none of them is passed on.
    try:
        yield
    except redis.AuthenticationError as error:
        raise StoreError("Redis refused the password in REDIS_URL.") from error
    except redis.OutOfMemoryError as error:
        raise StoreError("Redis is full, so this was not saved.") from error
    except redis.RedisError as error:
        raise StoreError(_DOWN) from error


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else max(1, round(seconds * 1000))


class RedisState(StateStore):
    kind = "redis"

    def __init__(self, url: str) -> None:
        self._silent = False
        self._probe = threading.Lock()
        try:
            # No retry: a write whose reply was lost would be applied twice.
            self._redis: Any = redis.Redis.from_url(
                url,
                socket_timeout=3,
                socket_connect_timeout=2,
                socket_keepalive=True,
                health_check_interval=30,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError:
            raise InvalidRequest("REDIS_URL must start with redis://, rediss:// or unix://.") from None

    @contextmanager
    def _call(self) -> Iterator[None]:
        """Once Redis has gone silent, one call at a time waits for it, or requests would queue for threads."""
        probing = self._silent
        if probing and not self._probe.acquire(timeout=0.25):
            raise StoreError(_DOWN)
        try:
            with _failures():
                try:
                    yield
                except redis.TimeoutError:
                    self._silent = True
                    raise
            self._silent = False
        finally:
            if probing:
                self._probe.release()

    def get_many(self, keys: Sequence[str]) -> list[Any]:
        if not keys:
            return []
        with self._call():
            return [loads(value) for value in self._redis.mget([_PREFIX + key for key in keys])]

    def set(self, key: str, value: Any, expire: float | None = None) -> None:
        with self._call():
            self._redis.set(_PREFIX + key, dumps(value), px=_milliseconds(expire))

    def update(self, key: str, change: Callable[[Any], Any], expire: float | None = None) -> Any:
        with self._call(), self._redis.pipeline() as pipe:
            while True:
                pipe.watch(_PREFIX + key)
                value = change(loads(pipe.get(_PREFIX + key)))
                pipe.multi()
                if value is None:
                    pipe.delete(_PREFIX + key)
                else:
                    pipe.set(_PREFIX + key, dumps(value), px=_milliseconds(expire))
                try:
                    pipe.execute()
                except redis.WatchError:
                    continue
                return value

    def delete(self, key: str) -> None:
        with self._call():
            self._redis.delete(_PREFIX + key)

    def append(
        self, key: str, items: Sequence[Any], *, keep: int | None = None, expire: float | None = None
    ) -> int:
        key = _PREFIX + key
        with self._call(), self._redis.pipeline() as pipe:
            if keep == 0:
                pipe.delete(key)
            elif keep is not None:
                pipe.ltrim(key, 0, keep - 1)
            if items:
                pipe.rpush(key, *map(dumps, items))
            if expire is not None:
                pipe.pexpire(key, _milliseconds(expire))
            return int(pipe.llen(key).execute()[-1])

    def read(self, key: str, start: int = 0, stop: int | None = None) -> list[Any]:
        if stop == 0:
            return []
        with self._call():
            last = -1 if stop is None else stop - 1
            return [loads(item) for item in self._redis.lrange(_PREFIX + key, start, last)]

    def length(self, key: str) -> int:
        with self._call():
            return int(self._redis.llen(_PREFIX + key))

    def remove(self, key: str, items: Sequence[Any]) -> None:
        with self._call(), self._redis.pipeline() as pipe:
            for item in items:
                pipe.lrem(_PREFIX + key, 0, dumps(item))
            pipe.execute()

    def close(self) -> None:
        self._redis.close()
