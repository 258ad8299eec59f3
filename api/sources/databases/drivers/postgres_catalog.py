"""What PostgreSQL's catalog and statistics say."""

import json
from decimal import Decimal

from ....ingest.manifest import ALL_VALUES_UP_TO
from ....sql.types import is_numeric
from ..languages import LANGUAGES
from ..listing import Estimate, ListedColumn, ListedKey, ListedTable, Profile
from ..server_info import ServerInfo
from .base import Driver, require_schemas
from .postgres_types import Types

_literal = LANGUAGES["postgres"].literal
_OWN_SCHEMA = "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'"
_OF_EXTENSION = """EXISTS (SELECT FROM pg_depend d
    WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')"""
_RELATIONS = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"


def server_info(driver: Driver) -> ServerInfo:
    # Those of an extension or a hosting service, such as Supabase's `auth`, are shown only if the URL names them.
    schemas = driver.fetch(
        f"""SELECT nspname, nspname <> 'public' AND (
            pg_get_userbyid(nspowner) ~ '^(supabase_|pgbouncer$|rdsadmin$)' OR EXISTS (
                SELECT FROM pg_depend WHERE classid = 'pg_namespace'::regclass AND objid = n.oid AND deptype = 'e'
            )
        ) FROM pg_namespace n WHERE {_OWN_SCHEMA} AND has_schema_privilege(n.oid, 'USAGE')"""
    )
    require_schemas(driver.url.schemas, [name for name, _ in schemas])
    # A built-in name is judged by its built-in forms, or one overload of round() would forbid them all.
    functions = driver.fetch(
        """
        SELECT lower(proname),
            coalesce(bool_and(provolatile = 'i') FILTER (WHERE built_in), bool_and(provolatile = 'i')),
            bool_or(unary AND (built_in OR typtype IN ('c', 'p', 'd'))),
            bool_or(unary)
        FROM pg_proc LEFT JOIN pg_type t ON t.oid = proargtypes[0], LATERAL (
            SELECT pronargs >= 1 AND pronargs - pronargdefaults <= 1 AND typname <> 'internal' AS unary,
                pronamespace = 'pg_catalog'::regnamespace AS built_in
        ) AS traits
        GROUP BY 1
        """
    )
    system = driver.fetch(
        f"SELECT relname FROM {_RELATIONS} WHERE relkind IN ('r', 'v') AND nspname = 'pg_catalog'"
    )
    of_extensions = driver.fetch(
        f"""SELECT nspname || '.' || relname, CASE WHEN pg_table_is_visible(c.oid) THEN relname END
        FROM {_RELATIONS} WHERE {_OF_EXTENSION}"""
    )
    return ServerInfo(
        "PostgreSQL " + driver.fetch("SELECT current_setting('server_version')")[0][0].split()[0],
        frozenset(driver.url.schemas or (name for name, internal in schemas if not internal)),
        frozenset(name for name, pure, _, _ in functions if pure),
        frozenset(name for name, pure, _, _ in functions if not pure),
        frozenset(name for (name,) in system),
        frozenset(name for names in of_extensions for name in names if name),
        frozenset(name for name, pure, on_row, _ in functions if on_row and not pure),
        frozenset(name for name, pure, _, unary in functions if unary and not pure),
    )


def can_write(driver: Driver) -> bool:
    found = driver.fetch(
        f"""
        SELECT (SELECT rolsuper OR rolcreaterole OR rolcreatedb FROM pg_roles WHERE rolname = current_user)
            OR has_database_privilege(current_database(), 'CREATE')
            OR EXISTS (SELECT FROM pg_namespace n WHERE {_OWN_SCHEMA} AND has_schema_privilege(n.oid, 'CREATE'))
            OR EXISTS (
                SELECT FROM {_RELATIONS} WHERE {_OWN_SCHEMA} AND relkind IN ('r', 'p', 'v', 'f')
                AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE')
                    OR has_any_column_privilege(c.oid, 'INSERT, UPDATE'))
            )
        """
    )
    return bool(found[0][0])


def tables(driver: Driver, types: Types, schemas: list[str]) -> list[ListedTable]:
    shown = f"""n.nspname = ANY (ARRAY[{", ".join(map(_literal, schemas))}]::name[])
        AND c.relkind IN ('r', 'p', 'm', 'v', 'f') AND NOT c.relispartition"""
    listed = {}
    # A table that was never analysed has -1 rows, or 0 before version 14.
    for oid, schema, name, visible, kind, rows, remark in driver.fetch(
        f"""
        SELECT c.oid, nspname, relname, pg_table_is_visible(c.oid), relkind,
            CASE WHEN relkind = 'p' THEN (
                SELECT sum(greatest(leaf.reltuples, 0)::float8)
                FROM pg_inherits JOIN pg_class leaf ON leaf.oid = inhrelid WHERE inhparent = c.oid
            ) ELSE reltuples END::bigint,
            obj_description(c.oid, 'pg_class')
        FROM {_RELATIONS} WHERE {shown} AND has_any_column_privilege(c.oid, 'SELECT') AND NOT {_OF_EXTENSION}
        """
    ):
        # A foreign table counts as a view, since there is no telling what reading its first rows costs.
        view = kind in ("v", "f")
        size = rows if rows and rows > 0 else None
        listed[oid] = ListedTable(
            [schema, name], 1 if visible else 2, "view" if view else "table", size, remark
        )
    names = {}
    for oid, number, name, kind, modifier, remark in driver.fetch(
        f"""
        SELECT c.oid, attnum, attname, atttypid, atttypmod, description
        FROM {_RELATIONS} JOIN pg_attribute ON attrelid = c.oid
        LEFT JOIN pg_description ON objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = attnum
        WHERE {shown} AND attnum > 0 AND NOT attisdropped AND has_column_privilege(c.oid, attnum, 'SELECT')
        ORDER BY c.oid, attnum
        """
    ):
        if oid in listed:
            names[oid, number] = name
            named = types.reader(kind, modifier).type
            # Without a declared scale, DECIMAL(38,0) would tell the model that the values are whole.
            named = "DECIMAL(38,9)" if named == "DECIMAL(38,0)" and modifier < 0 else named
            listed[oid].columns.append(ListedColumn(name, named, remark, named not in ("BLOB", "JSON")))
    for oid, own, other, theirs in driver.fetch(
        "SELECT conrelid, conkey, confrelid, confkey FROM pg_constraint WHERE contype IN ('p', 'f') ORDER BY conname"
    ):
        columns = [names.get((oid, number), "") for number in json.loads(own)]
        other_columns = [names.get((other, number), "") for number in json.loads(theirs or "[]")]
        if all(columns) and all(other_columns):
            if other:
                listed[oid].foreign_keys.append(ListedKey(columns, listed[other].path, other_columns))
            else:
                listed[oid].primary_key = columns
    return list(listed.values())


def statistics(driver: Driver, table: ListedTable) -> Profile:
    profile = Profile(table.rows)
    kinds = {column.name: column.type for column in table.columns if column.comparable}
    schema, name = map(_literal, table.path)
    for column, null_share, distinct, values, shares, bounds in driver.fetch(
        f"""
        SELECT attname, null_frac, n_distinct, most_common_vals::text::text[], most_common_freqs,
            histogram_bounds::text::text[]
        FROM pg_stats WHERE schemaname = {schema} AND tablename = {name}
        AND attname = ANY (ARRAY[{", ".join(map(_literal, kinds))}]::name[]) ORDER BY inherited
        """
    ):
        kind, common = kinds[column], json.loads(values or "[]")
        if kind == "BOOLEAN":
            common = [str(value == "t").lower() for value in common]
        seen = [value for value in (*common, *json.loads(bounds or "[]")) if value != "NaN"]
        try:
            seen.sort(key=Decimal if is_numeric(kind) else str)
        except ArithmeticError:  # money, with its currency sign
            seen = []
        profile.columns[column] = Estimate(
            null_share,
            round(distinct if distinct >= 0 else -distinct * (table.rows or 0)),  # below zero, it is a share
            seen[0] if seen else None,
            seen[-1] if seen else None,
            list(zip(common, json.loads(shares or "[]"), strict=True))[:ALL_VALUES_UP_TO],
        )
    return profile
