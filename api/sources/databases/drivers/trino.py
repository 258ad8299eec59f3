"""Trino, through its Python client."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any
from zoneinfo import ZoneInfo

import requests
import tzlocal
from trino import constants, exceptions
from trino.auth import BasicAuthentication
from trino.client import ClientSession, TrinoQuery, TrinoRequest

from ....errors import DatabaseUnavailable
from ....sql.result import Row
from ..listing import ListedTable, Profile
from ..server_info import ServerInfo
from . import trino_catalog
from .base import CONNECT_SECONDS, LOST, Driver, RowStream, comment, query_error, read_all
from .trino_types import reader_for

_UNREACHABLE = (
    requests.RequestException,
    exceptions.TrinoConnectionError,
    exceptions.HttpError,
    ValueError,
    KeyError,
)
_NOT_READY = ("SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN", "NO_NODES_AVAILABLE")


class Trino(Driver):
    """Its protocol is HTTP, so there is no connection to check. A request finds out whether the server is there."""

    _http: requests.Session | None = None
    _running: TrinoQuery | None = None

    def connect(self) -> None:
        self._http = self._session()

    def ping(self) -> bool:
        return self._http is not None

    def close(self) -> None:
        if self._http:
            self._http.close()
        self._http = None

    def run(self, sql: str, needed: int | None = None) -> AbstractContextManager[RowStream]:
        return self._run(sql, in_transaction=True)

    def fetch(self, sql: str) -> list[Row]:
        """Our own queries only read, and a transaction would take two more statements for each."""
        with self._run(sql, in_transaction=False) as rows:
            return read_all(rows)

    @contextmanager
    def _run(self, sql: str, *, in_transaction: bool) -> Iterator[RowStream]:
        request = self._request(self._http, {"query_max_run_time": f"{self.milliseconds_left()}ms"})
        try:
            if in_transaction:
                _begin(request)
            self._running = query = TrinoQuery(request, self.marked(sql), legacy_primitive_types=True)
            try:
                rows = query.execute()
                zone = ZoneInfo(self.timezone) if self.timezone else tzlocal.get_localzone()
                readers = [reader_for(column["typeSignature"], zone) for column in query.columns]
                for reader, column in zip(readers, query.columns, strict=True):
                    reader.name = column["name"]
                yield readers, self._guarded(rows)
            finally:
                self._running = None
                with suppress(exceptions.Error, *_UNREACHABLE):
                    query.cancel()
                    if in_transaction:
                        _drain(request, "ROLLBACK")
        except exceptions.TrinoQueryError as error:
            if error.error_name in _NOT_READY:
                raise DatabaseUnavailable("it is starting up or shutting down, or has no workers") from None
            raise query_error(re.sub(r"^line \d+:\d+: |\. Expecting: .*", "", error.message)) from None
        except _UNREACHABLE as error:
            raise self.unreachable(error) from None

    def cancel(self) -> None:
        if self._running and self._running.query_id:
            self._kill(self._running.query_id)

    def end_query(self, mark: str) -> None:
        for (query_id,) in self.fetch(
            "SELECT query_id FROM system.runtime.queries "
            f"WHERE state NOT IN ('FINISHED', 'FAILED') AND starts_with(query, '{comment(mark)}')"
        ):
            self._kill(query_id)

    def server_info(self) -> ServerInfo:
        return trino_catalog.server_info(self)

    def can_write(self) -> None:
        """Its access control and each catalog's own account decide that, and neither can be asked."""

    def tables(self, schemas: list[str]) -> list[ListedTable]:
        return trino_catalog.tables(self, schemas)

    def statistics(self, table: ListedTable) -> Profile:
        return trino_catalog.statistics(self, table)

    def _guarded(self, rows: Iterator[Sequence[Any]]) -> Iterator[Sequence[Any]]:
        try:
            yield from rows
        except _UNREACHABLE:
            raise DatabaseUnavailable(LOST) from None

    def _kill(self, query_id: str) -> None:
        with closing(self._session()) as http:
            request = self._request(http, {})
            request.delete(request.get_url(f"/v1/query/{query_id}"))

    def _session(self) -> requests.Session:
        url, http = self.url, requests.Session()
        http.trust_env = False
        http.verify = url.sslmode != "require" and self.authorities()
        http.cert = (url.sslcert, url.sslkey) if url.sslkey else url.sslcert or None
        return http

    def _request(self, http: requests.Session | None, properties: dict[str, str]) -> TrinoRequest:
        url = self.url
        *catalog, schema = url.schemas[0].split(".", 1) if url.schemas else [""]
        session = ClientSession(
            url.user,
            catalog=url.database,
            schema=schema if schema and catalog in ([], [url.database]) else None,
            source="tanong",
            properties=properties,
            transaction_id="NONE",
            timezone=self.timezone,
        )
        if http:  # the client copies its headers into the session, where an old transaction's would stay
            http.headers = requests.utils.default_headers()
        return TrinoRequest(
            f"[{url.host}]" if ":" in url.host else url.host,
            url.port,
            session,
            http_session=http,
            http_scheme="http" if url.sslmode == "disable" else "https",
            auth=BasicAuthentication(url.user, url.password.encode("latin-1", "replace").decode("latin-1"))
            if url.password
            else None,
            max_attempts=2,
            request_timeout=(CONNECT_SECONDS / 2, CONNECT_SECONDS),
        )


def _begin(request: TrinoRequest) -> None:
    """The client's own transactions cannot be read-only, and its cursor forgets one that a statement starts."""
    for response in _drain(request, "START TRANSACTION READ ONLY"):
        if started := response.headers.get(constants.HEADER_STARTED_TRANSACTION):
            request.transaction_id = started
    if request.transaction_id == "NONE":
        raise DatabaseUnavailable("it did not start a read-only transaction")


def _drain(request: TrinoRequest, statement: str) -> list[requests.Response]:
    responses = [request.post(statement)]
    while following := request.process(responses[-1]).next_uri:
        responses.append(request.get(following))
    return responses


DRIVER = Trino
