"""PostgreSQL, through psycopg."""

import selectors
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
import tzlocal
from psycopg import pq
from psycopg.pq.abc import PGresult

from ....errors import DatabaseUnavailable, QueryError
from ..languages import LANGUAGES
from ..listing import ListedTable, Profile
from ..server_info import ServerInfo
from . import postgres_catalog
from .base import CONNECT_SECONDS, LOST, Driver, RowStream, comment, query_error
from .postgres_types import Types

_SQL = LANGUAGES["postgres"]
_GOOD = (pq.ExecStatus.SINGLE_TUPLE, pq.ExecStatus.TUPLES_OK)


class Postgres(Driver):
    _connection: psycopg.Connection[Any] | None = None
    _settings = ""
    types = Types()

    def connect(self) -> None:
        self._connection = connection = self._open()
        # Each is set for one transaction, which also works through PgBouncer.
        settings = {
            "standard_conforming_strings": "on",
            "datestyle": "ISO",
            "intervalstyle": "postgres",
            "bytea_output": "hex",
            "extra_float_digits": "3",
        }
        if self.url.schemas:
            settings["search_path"] = ", ".join(map(_SQL.quote_name, self.url.schemas))
        # The second makes the server notice a lost client in mid-query. Not every server knows each of them.
        wanted = {
            "timezone": self.timezone or tzlocal.get_localzone_name(),
            "client_connection_check_interval": "1s",
        }
        for name, value in wanted.items():
            with suppress(psycopg.Error):
                connection.execute("SELECT pg_catalog.set_config(%s, %s, true)", [name, value or "UTC"])
                settings[name] = value or "UTC"
        self._settings = ", ".join(
            f"pg_catalog.set_config('{name}', {_SQL.literal(value)}, true)"
            for name, value in settings.items()
        )
        try:
            self.types = Types.of(self)
        except QueryError as error:
            self.close()
            raise DatabaseUnavailable(f"its types could not be read ({error})") from None

    def ping(self) -> bool:
        with suppress(psycopg.Error):
            return self._connection is not None and bool(self._connection.execute("SELECT 1"))
        return False

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @contextmanager
    def run(self, sql: str, needed: int | None = None) -> Iterator[RowStream]:
        if not (connection := self._connection):
            raise DatabaseUnavailable(LOST)
        timeout = f"SET LOCAL statement_timeout = {self.milliseconds_left()}"
        try:
            connection.execute(f"BEGIN READ ONLY; {timeout}; SELECT {self._settings}".encode())
            # The extended protocol refuses a second statement. Unlike a cursor, it also allows parallel plans.
            connection.pgconn.send_query_params(self.marked(sql).encode(), None)
            connection.pgconn.set_single_row_mode()
            results = self._results(connection)
            first = _checked(next(results))
            readers = [self.types.reader(first.ftype(n), first.fmod(n)) for n in range(first.nfields)]
            for n, reader in enumerate(readers):
                reader.name = (first.fname(n) or b"").decode(errors="replace")
            yield readers, _rows(first, results)
        except psycopg.Error as error:
            raise _failure(str(error), error.sqlstate) from None
        finally:
            self._finish(connection)

    def cancel(self) -> None:
        if self._connection:
            self._connection.cancel_safe(timeout=CONNECT_SECONDS)

    def end_query(self, mark: str) -> None:
        with closing(self._open()) as connection:
            connection.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE state = 'active' AND query LIKE %s",
                [comment(mark) + "%"],
            )

    def server_info(self) -> ServerInfo:
        return postgres_catalog.server_info(self)

    def can_write(self) -> bool:
        return postgres_catalog.can_write(self)

    def tables(self, schemas: list[str]) -> list[ListedTable]:
        self.types = Types.of(self)
        return postgres_catalog.tables(self, self.types, schemas)

    def statistics(self, table: ListedTable) -> Profile:
        return postgres_catalog.statistics(self, table)

    def _open(self) -> psycopg.Connection[Any]:
        url = self.url
        options: dict[str, Any] = {
            "host": url.host,
            "port": url.port,
            "user": url.user or None,
            "password": url.password or None,
            "dbname": url.database,
            "sslmode": url.sslmode,
            "sslrootcert": self.authorities() if url.sslmode.startswith("verify") else None,
            "sslcert": url.sslcert or None,
            "sslkey": url.sslkey or None,
            "connect_timeout": CONNECT_SECONDS,
            "client_encoding": "UTF8",
            "application_name": "tanong",
            "keepalives_idle": 60,
            **dict(url.libpq),
        }
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        except (psycopg.Error, UnicodeError) as error:
            raise self.unreachable(error) from None

    def _results(self, connection: psycopg.Connection[Any]) -> Iterator[PGresult]:
        """psycopg's own `stream` gives no columns for an empty result."""
        wire = connection.pgconn
        while wire.flush():
            _wait(wire.socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            wire.consume_input()
        while True:
            while wire.is_busy():
                _wait(wire.socket, selectors.EVENT_READ)
                wire.consume_input()
            if (result := wire.get_result()) is None:
                return
            yield result

    def _finish(self, connection: psycopg.Connection[Any]) -> None:
        try:
            if connection.pgconn.transaction_status == pq.TransactionStatus.ACTIVE:
                self.cancel()
                for _ in self._results(connection):
                    pass
            connection.execute("ROLLBACK")
        except psycopg.Error:
            self.close()


def _wait(socket: int, events: int) -> None:
    with selectors.SelectSelector() as selector:
        selector.register(socket, events)
        selector.select()


def _rows(first: PGresult, rest: Iterator[PGresult]) -> Iterator[list[str | None]]:
    places = range(first.nfields)
    result: PGresult | None = first
    while result is not None:
        if _checked(result).ntuples:
            yield [None if (cell := result.get_value(0, n)) is None else cell.decode() for n in places]
        result = next(rest, None)


def _checked(result: PGresult) -> PGresult:
    if result.status in _GOOD:
        return result
    message = result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or result.error_message
    state = result.error_field(pq.DiagnosticField.SQLSTATE)
    raise _failure(message.decode(errors="replace"), state.decode() if state else None)


def _failure(message: str, state: str | None) -> Exception:
    if not state and "memory" in message:
        return MemoryError()
    return (
        query_error(message) if state and not state.startswith(("08", "57P")) else DatabaseUnavailable(LOST)
    )


DRIVER = Postgres
