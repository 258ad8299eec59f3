"""MySQL and MariaDB, through PyMySQL."""

import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Any

import pymysql
from pymysql.cursors import SSCursor

from ....errors import DatabaseUnavailable, QueryError
from ..listing import ListedTable
from ..server_info import ServerInfo
from . import mysql_catalog
from .base import CONNECT_SECONDS, LOST, Driver, RowStream, comment, query_error
from .mysql_types import reader_for

# With these, the server would read quotes or statements otherwise than the guard does.
_UNSAFE_MODES = {
    "ANSI_QUOTES",
    "NO_BACKSLASH_ESCAPES",
    "ANSI",
    "DB2",
    "MAXDB",
    "MSSQL",
    "ORACLE",
    "POSTGRESQL",
}
_GONE = (1053, 1927, 4031)
_CUT_SHORT = {
    1260: "group_concat() gave more text than it can hold",
    1301: "a value was larger than the server's max_allowed_packet",
    1931: "the server cut the result short at one of its limits, such as max_recursive_iterations",
}
"""The server only warns of these, and gives a wrong result."""


class MySql(Driver):
    _connection: "pymysql.Connection[Any] | None" = None
    _is_mariadb = False

    def connect(self) -> None:
        self._connection = connection = self._open()
        try:
            cursor = connection.cursor()
            cursor.execute("SELECT version(), @@sql_mode")
            version, modes = cursor.fetchone()
            self._is_mariadb = "MariaDB" in version
            # A transaction's own READ ONLY would not stop DROP TABLE, which commits first.
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
            kept = ",".join(mode for mode in modes.split(",") if mode not in _UNSAFE_MODES)
            cursor.execute(f"SET SESSION sql_mode = '{kept}', group_concat_max_len = {16 << 20}")
            if self.timezone:
                # The server knows no zone by name until its tables are loaded.
                with suppress(pymysql.MySQLError):
                    cursor.execute(f"SET SESSION time_zone = '{self.timezone}'")
        except pymysql.MySQLError as error:
            self.close()
            raise self.unreachable(error) from None

    def ping(self) -> bool:
        with suppress(pymysql.MySQLError):
            if self._connection:
                self._connection.ping(reconnect=False)
                return True
        return False

    def close(self) -> None:
        if self._connection:
            with suppress(pymysql.MySQLError):
                self._connection.close()
        self._connection = None

    @contextmanager
    def run(self, sql: str, needed: int | None = None) -> Iterator[RowStream]:
        if not (connection := self._connection):
            raise DatabaseUnavailable(LOST)
        left = self.milliseconds_left()
        timeout = (
            f"max_statement_time = {left / 1000}" if self._is_mariadb else f"max_execution_time = {left}"
        )
        cursor: Any = SSCursor(connection)
        try:
            cursor.execute(
                f"SET SESSION {timeout}, lock_wait_timeout = {left // 1000 + 1}, "
                f"sql_select_limit = {needed or 2**64 - 1}"
            )
            cursor.execute(self.marked(sql))
            result = cursor._result  # noqa: SLF001  (the description has no sign or character set)
            try:
                readers = [reader_for(field) for field in result.fields]
                for reader, field in zip(readers, result.fields, strict=True):
                    reader.name = field.name
                yield readers, _rows(cursor, needed)
            finally:
                if result.unbuffered_active and connection.open:
                    with suppress(pymysql.MySQLError, DatabaseUnavailable):
                        self.cancel()
                    self.close()
                result.unbuffered_active = False  # or PyMySQL would read all the remaining rows
            if self._connection and result.warning_count:
                cursor.execute("SHOW WARNINGS")
                for _, code, _ in cursor.fetchall():
                    if int(code) in _CUT_SHORT:
                        raise QueryError(_CUT_SHORT[int(code)])
        except pymysql.MySQLError as error:
            code = error.args[0] if error.args and isinstance(error.args[0], int) else 0
            if not code or 2000 <= code < 3000 or code in _GONE:
                self.close()
                raise DatabaseUnavailable(LOST) from None
            raise query_error(
                re.sub(r"; check the manual .*? to use| to user '.*?'@'.*?'", "", error.args[1])
            ) from None

    def end_query(self, mark: str) -> None:
        with closing(self._open()) as connection:
            cursor = connection.cursor()
            cursor.execute(
                f"SELECT id FROM information_schema.processlist WHERE info LIKE '{comment(mark)}%'"
            )
            for (session,) in cursor.fetchall():
                with suppress(pymysql.MySQLError):  # it has just ended
                    cursor.execute(f"KILL {int(session)}")

    def server_info(self) -> ServerInfo:
        return mysql_catalog.server_info(self)

    def can_write(self) -> bool:
        return mysql_catalog.can_write(self)

    def tables(self, schemas: list[str]) -> list[ListedTable]:
        return mysql_catalog.tables(self, schemas)

    def _open(self) -> "pymysql.Connection[Any]":
        url = self.url
        try:
            connection = pymysql.connect(
                host=None if url.host.startswith("/") else url.host,
                unix_socket=url.host if url.host.startswith("/") else None,
                port=url.port,
                user=url.user,
                password=url.password.encode(),
                database=url.database,
                charset="utf8mb4",
                conv={},  # every value stays the server's own text
                autocommit=True,
                connect_timeout=CONNECT_SECONDS,
                read_timeout=CONNECT_SECONDS,
                program_name="tanong",
                ssl=self._tls(),
                ssl_disabled=url.sslmode == "disable",
            )
        except Exception as error:  # another kind of server's greeting can break the driver in any way
            raise self.unreachable(error) from None
        connection._read_timeout = None  # type: ignore[attr-defined]  # noqa: SLF001  (it was for the greeting)
        return connection

    def _tls(self) -> ssl.SSLContext | None:
        url = self.url
        if url.sslmode in ("disable", "prefer") and not url.sslcert:
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = url.sslmode == "verify-full"
        if url.sslmode.startswith("verify"):
            context.load_verify_locations(self.authorities())
        else:
            context.verify_mode = ssl.CERT_NONE
        if url.sslcert:
            context.load_cert_chain(url.sslcert, url.sslkey or None)
        return context


def _rows(cursor: SSCursor, needed: int | None) -> Iterator[Sequence[Any]]:
    yield from islice(cursor.fetchall_unbuffered(), needed and needed - 1)
    # Reading past the last needed row finds the end that sql_select_limit made, and so keeps the connection.
    yield from cursor.fetchmany(2)


DRIVER = MySql
