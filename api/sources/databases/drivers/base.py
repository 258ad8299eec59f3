"""What every engine's driver does, and the causes of a failed connection."""

import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ....errors import DatabaseUnavailable, OutOfTime, QueryError
from ....sql.result import Row
from ..listing import ListedTable, Profile
from ..server_info import ServerInfo
from ..url import DatabaseUrl
from ..values import ColumnReader

CONNECT_SECONDS = 8
LOST = "the connection to it was lost"
RowStream = tuple[list[ColumnReader], Iterator[Sequence[Any]]]

# A driver's own words name the host and the user, which not everyone who asks may know.
_CAUSES = (
    (r"no password supplied|using password: NO", "it wants a password, and its URL has none"),
    (
        r"Access denied .* to database|permission denied for database",
        "its user may not open the database in its URL",
    ),
    (
        r"authentication failed|Access denied|role .* does not exist|error 401",
        "it refused the user name or the password in its URL",
    ),
    (r"database .* does not exist|Unknown database", "its server has no database of the name in its URL"),
    (
        r"resolve host|translate host|Name or service|nodename nor|name resolution|getaddrinfo|No address assoc|idna",
        "the host in its URL was not found",
    ),
    (r"too many (conn|clients)|connection slots|max_user_conn", "it has no free connections"),
    (
        r"starting up|shutting down|in recovery|still initializing|error 50[234]",
        "it is starting up or shutting down",
    ),
    (
        r"certificate verify|does not match host|hostname mismatch",
        "its TLS certificate is not trusted for this host. Name its authority's file with sslrootcert in the URL",
    ),
    (
        r"not support SSL|server doesn't support|WRONG_VERSION_NUMBER|record.layer.failure",
        "its URL asks for TLS, which the server does not offer",
    ),
    (r"insecure transport|error 403.*(HTTPS|insecure)", "it takes only TLS. Add sslmode=require to its URL"),
    (
        r"pg_hba|not allowed to connect|not permitted to log in|account is locked|error 403",
        "it does not let this user connect from here, or not without TLS",
    ),
    (r"refused|No such file", "nothing is listening at the host and port in its URL"),
    (
        r"timed out|timeout|unreachable|No route",
        "its host did not answer. Check the host, the port and any firewall",
    ),
    (
        r"\b(SSL|TLS)\b.*(error|alert)|SSLError|private key|\[(SSL|X509)|certificate",
        "TLS could not be set up with it",
    ),
)


class Driver(ABC):
    """One connection. A failure is DatabaseUnavailable with its cause, or QueryError with the engine's words."""

    def __init__(self, url: DatabaseUrl, timezone: str | None) -> None:
        self.url = url
        self.timezone = timezone
        self.mark = ""
        """A random tag, put in a comment before each of the job's queries so that another connection can end it."""
        self.deadline = 0.0
        for option in ("sslrootcert", "sslcert", "sslkey"):
            if (path := getattr(url, option)) not in ("", "system") and not Path(path).is_file():
                raise DatabaseUnavailable(f"the file that its URL gives as {option} does not exist")

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def ping(self) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def run(self, sql: str, needed: int | None = None) -> AbstractContextManager[RowStream]:
        """Stream a query in a read-only transaction, with a timeout on the server. Leaving early ends it.

        No more than `needed` rows will be read.
        """

    def cancel(self) -> None:
        """End the running query, from another thread."""
        self.end_query(self.mark)

    @abstractmethod
    def end_query(self, mark: str) -> None:
        """End the queries that bear this mark, through a new connection."""

    @abstractmethod
    def server_info(self) -> ServerInfo: ...

    @abstractmethod
    def can_write(self) -> bool | None: ...

    @abstractmethod
    def tables(self, schemas: list[str]) -> list[ListedTable]: ...

    def statistics(self, table: ListedTable) -> Profile:
        """What the engine already knows about a table."""
        return Profile(table.rows)

    def fetch(self, sql: str) -> list[Row]:
        """All the rows of one of our own queries."""
        with self.run(sql) as rows:
            return read_all(rows)

    def marked(self, sql: str) -> str:
        return f"{comment(self.mark)} {sql}"

    def milliseconds_left(self) -> int:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise OutOfTime
        return math.ceil(left * 1000)

    def authorities(self) -> str:
        """The file of certificates to trust."""
        import certifi

        return certifi.where() if self.url.sslrootcert in ("", "system") else self.url.sslrootcert

    def unreachable(self, error: Exception) -> DatabaseUnavailable:
        text = f"{type(error).__name__} {error}"
        cause = next((cause for pattern, cause in _CAUSES if re.search(pattern, text, re.IGNORECASE)), None)
        other = f"what is at the host and port in its URL did not answer as {self.url.engine} does"
        return DatabaseUnavailable(cause or other)


def read_all(stream: RowStream) -> list[Row]:
    readers, rows = stream
    return [[None if c is None else r.read(c) for r, c in zip(readers, row, strict=True)] for row in rows]


def comment(mark: str) -> str:
    return f"/* tanong {mark} */"


def query_error(message: str) -> QueryError:
    return QueryError(" ".join(message[:400].split()))


def require_schemas(wanted: Sequence[str], present: Sequence[str]) -> None:
    if missing := [schema for schema in wanted if schema not in present]:
        raise DatabaseUnavailable(
            f"its URL names the schema {missing[0]}, which is missing or cannot be shown"
        )
