"""What the catalog of MySQL or MariaDB says."""

import re
from contextlib import suppress
from itertools import groupby

from ....errors import QueryError
from ..languages import LANGUAGES
from ..listing import ListedColumn, ListedKey, ListedTable
from ..server_info import SYSTEM_SCHEMAS, ServerInfo
from .base import Driver, require_schemas

_literal = LANGUAGES["mysql"].literal
_READING = {
    "SELECT",
    "USAGE",
    "SHOW VIEW",
    "SHOW DATABASES",
    "PROCESS",
    "REFERENCES",
    "REPLICATION CLIENT",
    "PROXY",
}
_INTEGERS = {
    "tinyint": "TINYINT",
    "smallint": "SMALLINT",
    "mediumint": "INTEGER",
    "int": "INTEGER",
    "bigint": "BIGINT",
}
_TYPES = {
    "year": "USMALLINT",
    "bit": "UBIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "timestamp": "TIMESTAMP",
    "time": "TIME",
    "json": "JSON",
}


def server_info(driver: Driver) -> ServerInfo:
    present = [name for (name,) in _texts(driver, "SELECT schema_name FROM information_schema.schemata")]
    wanted = [driver.url.database, *driver.url.schemas]
    if driver.fetch("SELECT @@lower_case_table_names")[0][0]:  # then the URL may spell them in any case
        wanted = [next((name for name in present if name.lower() == one.lower()), one) for one in wanted]
    require_schemas(wanted, [name for name in present if name.lower() not in SYSTEM_SCHEMAS])
    version = driver.fetch("SELECT version()")[0][0]
    return ServerInfo(
        f"{'MariaDB' if 'MariaDB' in version else 'MySQL'} {version.partition('-')[0]}", frozenset(wanted)
    )


def can_write(driver: Driver) -> bool:
    """This shows the grants of its active roles too."""
    granted: set[str] = set()
    for (grant,) in driver.fetch("SHOW GRANTS"):
        if privileges := re.match(r"GRANT (.+?) ON ", re.sub(r" ?\([^)]*\)", "", grant)):
            granted.update(map(str.strip, privileges[1].split(",")))
    return bool(granted - _READING)


def tables(driver: Driver, schemas: list[str]) -> list[ListedTable]:
    shown = f"table_schema IN ({', '.join(map(_literal, schemas))})"
    default = _texts(driver, "SELECT database()")[0][0]
    listed, indexed = {}, set()
    for schema, name, kind, engine, rows, remark in _texts(
        driver,
        "SELECT table_schema, table_name, table_type, engine, table_rows, table_comment "
        f"FROM information_schema.tables WHERE {shown} AND table_type <> 'SEQUENCE'",
    ):
        needed = 1 if schema == default else 2
        if kind == "VIEW":  # its comment is always "VIEW"
            listed[schema, name] = ListedTable([schema, name], needed, "view")
        else:
            listed[schema, name] = ListedTable(
                [schema, name], needed, "table", int(rows or 0) or None, remark
            )
        if engine in ("InnoDB", "MyISAM", "Aria"):
            indexed.add((schema, name))
    for schema, name, column, kind, declared, remark in _texts(
        driver,
        "SELECT table_schema, table_name, column_name, data_type, column_type, column_comment "
        f"FROM information_schema.columns WHERE {shown} ORDER BY ordinal_position",
    ):
        if table := listed.get((schema, name)):
            named = _type(kind, declared)
            table.columns.append(ListedColumn(column, named, remark, named not in ("BLOB", "JSON")))
    with suppress(QueryError):
        for schema, name, column, prefix, order in _texts(
            driver,
            "SELECT table_schema, table_name, column_name, sub_part, collation FROM information_schema.statistics "
            f"WHERE {shown} AND index_name = 'PRIMARY' ORDER BY seq_in_index",
        ):
            if table := listed.get((schema, name)):
                table.primary_key.append(column)
                if prefix or order != "A":  # reading backwards would then take a sort
                    indexed.discard((schema, name))
                table.ordered = (schema, name) in indexed
    references = _texts(
        driver,
        "SELECT table_schema, table_name, constraint_name, referenced_table_schema, referenced_table_name, "
        f"column_name, referenced_column_name FROM information_schema.key_column_usage WHERE {shown} "
        "AND referenced_table_name IS NOT NULL ORDER BY 1, 2, 3, ordinal_position",
    )
    for (schema, name, _, *other), group in groupby(references, lambda row: row[:5]):
        own, theirs = zip(*(row[5:] for row in group), strict=True)
        if table := listed.get((schema, name)):
            table.foreign_keys.append(ListedKey(list(own), other, list(theirs)))
    return [table for table in listed.values() if table.columns]


def _texts(driver: Driver, sql: str) -> list[list[str]]:
    """MySQL gives some of the catalog's text as bytes."""
    with driver.run(sql) as (_, rows):
        return [[cell.decode() if isinstance(cell, bytes) else cell for cell in row] for row in rows]


def _type(kind: str, declared: str) -> str:
    if kind in _INTEGERS:
        return "U" * ("unsigned" in declared) + _INTEGERS[kind]
    if kind == "decimal":
        return declared.split()[0].upper()
    return (
        "BLOB"
        if re.search("blob|binary|geom|point|linestring|polygon|vector", kind)
        else _TYPES.get(kind, "VARCHAR")
    )
