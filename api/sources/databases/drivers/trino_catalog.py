"""What Trino's catalogs and statistics say."""

from contextlib import suppress
from itertools import groupby

from ....errors import DatabaseUnavailable, QueryError
from ..languages import LANGUAGES
from ..listing import Estimate, ListedColumn, ListedTable, Profile
from ..server_info import SYSTEM_SCHEMAS, ServerInfo
from .base import Driver, require_schemas
from .trino_types import listed_type

_SQL = LANGUAGES["trino"]
_SYSTEM_CONNECTORS = ("system", "jmx")


def server_info(driver: Driver) -> ServerInfo:
    url = driver.url
    wanted = [schema if "." in schema else f"{url.database}.{schema}" for schema in url.schemas]
    # A row's last column is its connector, in every version that tells it.
    listed = driver.fetch("SELECT version(), * FROM system.metadata.catalogs")
    catalogs = {row[1] for row in listed if row[-1] not in _SYSTEM_CONNECTORS}
    present = []
    for catalog in {url.database, *(schema.partition(".")[0] for schema in wanted)}:
        if catalog not in catalogs:
            raise DatabaseUnavailable(
                f"its URL names the catalog {catalog}, which is missing or cannot be shown"
            )
        found = driver.fetch(f"SHOW SCHEMAS FROM {_SQL.quote_name(catalog)}")
        present += [f"{catalog}.{name}" for (name,) in found if name not in SYSTEM_SCHEMAS | {"system"}]
    require_schemas(wanted, present)
    return ServerInfo(f"Trino {listed[0][0]}", frozenset(wanted or present))


def tables(driver: Driver, schemas: list[str]) -> list[ListedTable]:
    url = driver.url
    default = [url.database, url.schemas[0].removeprefix(f"{url.database}.")] if url.schemas else []
    listed: dict[tuple[str, ...], ListedTable] = {}
    for catalog, group in groupby(schemas, lambda schema: schema.partition(".")[0]):
        names = ", ".join(_SQL.literal(schema.partition(".")[2]) for schema in group)
        for schema, name, kind in driver.fetch(
            f"SELECT table_schema, table_name, table_type FROM {_SQL.quote_name(catalog)}.information_schema.tables "
            f"WHERE table_schema IN ({names})"
        ):
            needed = 1 if [catalog, schema] == default else 2 if catalog == url.database else 3
            path = [catalog, schema, name]
            listed[tuple(path)] = ListedTable(path, needed, "view" if kind == "VIEW" else "table")
        for schema, name, column, declared, remark in driver.fetch(
            "SELECT table_schema, table_name, column_name, data_type, comment "
            f"FROM {_SQL.quote_name(catalog)}.information_schema.columns WHERE table_schema IN ({names}) "
            "ORDER BY ordinal_position"
        ):
            if table := listed.get((catalog, schema, name)):
                kind = listed_type(declared)
                comparable = declared.startswith(("varchar", "char")) or kind not in (
                    "VARCHAR",
                    "JSON",
                    "BLOB",
                )
                table.columns.append(ListedColumn(column, kind, remark, comparable))
        within = f"WHERE catalog_name = {_SQL.literal(catalog)} AND schema_name IN ({names})"
        with suppress(QueryError):
            for schema, name, remark in driver.fetch(
                f"SELECT schema_name, table_name, comment FROM system.metadata.table_comments {within}"
            ):
                if table := listed.get((catalog, schema, name)):
                    table.comment = remark
        with suppress(QueryError):  # reading one that is stale runs its whole query
            for schema, name in driver.fetch(
                f"SELECT schema_name, name FROM system.metadata.materialized_views {within}"
            ):
                if table := listed.get((catalog, schema, name)):
                    table.kind = "view"
    return [table for table in listed.values() if table.columns]


def statistics(driver: Driver, table: ListedTable) -> Profile:
    profile = Profile()
    for column, _, distinct, null_share, rows, low, high in driver.fetch(
        f"SHOW STATS FOR {'.'.join(map(_SQL.quote_name, table.path))}"
    ):
        if column is None:
            profile.rows = round(rows) if isinstance(rows, float) else None
        elif distinct is not None or low is not None:
            known = isinstance(distinct, float)
            share = null_share if isinstance(null_share, float) else None
            profile.columns[column] = Estimate(share, round(distinct) if known else None, low, high)
    return profile
