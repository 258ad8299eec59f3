"""Failures whose message is one plain sentence, safe to show to whoever asked."""

import traceback
from pathlib import Path


class TanongError(Exception):
    """Base of all expected failures. `status` is the HTTP status that fits."""

    status = 500


class InvalidRequest(TanongError):
    status = 400


class Unauthorized(TanongError):
    status = 401


class Forbidden(TanongError):
    status = 403


class NotFound(TanongError):
    status = 404


class Deleted(NotFound):
    """The conversation or project was deleted, perhaps while this request was working on it."""

    def __init__(self, message: str = "This conversation was deleted.") -> None:
        super().__init__(message)


class Conflict(TanongError):
    status = 409


class LimitExceeded(TanongError):
    """The message names the limit and its setting."""

    status = 413


class BadFile(TanongError):
    status = 422


class NeedsTitle(TanongError):
    """A question cannot be saved as it is worded."""

    status = 422


class RateLimited(TanongError):
    status = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(TanongError):
    """Something we depend on is down. The same request may work later."""

    status = 503


class StoreError(Unavailable):
    """The state store or the file store failed."""


class DatabaseUnavailable(Unavailable):
    """A live database cannot be reached or signed in to. The message names the cause."""


class WorkerLost(Unavailable):
    """A worker process died."""


class WorkerCrashed(WorkerLost):
    """The job itself brought its worker down, so it would do the same to the next."""


class ConnectionBroken(Unavailable):
    """A worker's database could not be opened or read. The worker itself is sound."""


class DuckDBSessionError(Unavailable):
    """A session's database stayed broken through every retry."""


class QueryError(InvalidRequest):
    """The query is at fault, so running it again would not help. The message may end in a hint."""


class BadSql(QueryError):
    """SQL that was typed as a question does not run."""


class OutOfTime(QueryError):
    """A worker job passed its deadline."""


class OutOfMemory(QueryError):
    """A worker job passed its memory cap."""


class OutOfSpill(OutOfMemory):
    """A worker job passed its memory cap, and then the cap on its spill folder."""


class ModelError(TanongError):
    """The language model gave no usable answer."""

    status = 502


class QuotaExhausted(ModelError):
    """The model's quota is used up, and a short wait will not restore it."""

    status = 429


class KeyMissing(ModelError):
    status = 503


def reason_of(error: OSError) -> str:
    """The system's reason, to end a sentence with. Unlike the error's own text, it holds no path."""
    return (error.strerror or "unknown error").lower()


def error_location(error: BaseException) -> str:
    """An unexpected error for the log: its type and its place. Its text may hold users' data or a key."""
    places = [
        f"{Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)
    ]
    return f"{type(error).__name__} at {places[-1]}" if places else type(error).__name__
