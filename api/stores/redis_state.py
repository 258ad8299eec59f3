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


class _Health:
    """Once Redis has gone silent, one call at a time waits for it, or requests would queue for threads."""

    def __init__(self) -> None:
        self._silent = False
        self._probe = threading.Lock()

    @contextmanager
    def call(self) -> Iterator[None]:
        probing = self._silent
        if probing and not self._probe.acquire(timeout=0.25):
            raise StoreError(_DOWN)
        # The library's messages hold the server's address, so none of them is passed on.
        try:
            yield
            self._silent = False
        except redis.AuthenticationError as error:
            raise StoreError("Redis refused the password in REDIS_URL.") from error
        except redis.OutOfMemoryError as error:
            raise StoreError("Redis is full, so this was not saved.") from error
        except redis.RedisError as error:
            self._silent |= isinstance(error, redis.TimeoutError)
            raise StoreError(_DOWN) from error
        finally:
            if probing:
                self._probe.release()


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else max(1, round(seconds * 1000))


class RedisState(StateStore):
    """A value is a Redis string of JSON, and a list is a Redis list of those."""

    kind = "redis"

    def __init__(self, url: str) -> None:
        self._health = _Health()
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

    def _write(self, queue: Callable[..., object], *read: str) -> list[Any]:
        """Run, as one transaction, the commands that `queue` puts on a pipeline, and give their replies.

        `queue` also gets the values at the keys in `read`. If one of those or the fence changes, it runs again.
        """
        watched = [_PREFIX + key for key in (*read, *([self._fence.key] if self._fence else []))]
        with self._health.call(), self._redis.pipeline() as pipe:
            while True:
                try:
                    values = []
                    if watched:
                        pipe.watch(*watched)
                        values = [loads(value) for value in pipe.mget(watched)]
                        pipe.multi()
                    if self._fence:
                        self._fence.check(values.pop())
                    queue(pipe, *values)
                    return list(pipe.execute())
                except redis.WatchError as error:
                    # The library reports a lost connection in this way too, and then the write may have been made.
                    if isinstance(error.__context__, redis.ConnectionError | redis.TimeoutError):
                        raise error.__context__ from None

    def get_many(self, keys: Sequence[str]) -> list[Any]:
        if not keys:
            return []
        with self._health.call():
            return [loads(value) for value in self._redis.mget([_PREFIX + key for key in keys])]

    def set(self, key: str, value: Any, expire: float | None = None) -> None:
        self._write(lambda pipe: pipe.set(_PREFIX + key, dumps(value), px=_milliseconds(expire)))

    def update(self, key: str, change: Callable[[Any], Any], expire: float | None = None) -> Any:
        value = None

        def queue(pipe: Any, current: Any) -> None:
            nonlocal value
            if (value := change(current)) is None:
                pipe.delete(_PREFIX + key)
            else:
                pipe.set(_PREFIX + key, dumps(value), px=_milliseconds(expire))

        self._write(queue, key)
        return value

    def delete(self, key: str) -> None:
        self._write(lambda pipe: pipe.delete(_PREFIX + key))

    def append(
        self, key: str, items: Sequence[Any], *, keep: int | None = None, expire: float | None = None
    ) -> int:
        key = _PREFIX + key

        def queue(pipe: Any) -> None:
            if keep == 0:
                pipe.delete(key)
            elif keep is not None:
                pipe.ltrim(key, 0, keep - 1)
            if items:
                pipe.rpush(key, *map(dumps, items))
            if expire is not None:
                pipe.pexpire(key, _milliseconds(expire))
            pipe.llen(key)

        return int(self._write(queue)[-1])

    def read(self, key: str, start: int = 0, stop: int | None = None) -> list[Any]:
        if stop == 0:
            return []
        with self._health.call():
            last = -1 if stop is None else stop - 1
            return [loads(item) for item in self._redis.lrange(_PREFIX + key, start, last)]

    def length(self, key: str) -> int:
        with self._health.call():
            return int(self._redis.llen(_PREFIX + key))

    def remove(self, key: str, items: Sequence[Any]) -> None:
        self._write(lambda pipe: [pipe.lrem(_PREFIX + key, 0, dumps(item)) for item in items])

    def close(self) -> None:
        self._redis.close()
