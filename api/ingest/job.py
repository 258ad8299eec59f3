"""The worker's entry point for reading a file."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..data_warnings import DataWarning
from ..engine.connect import SMALL_BYTES, attach, connect
from ..errors import BadFile, InvalidRequest
from ..sql.quoting import literal
from ..workers.child import report_progress
from . import word_index
from .context import IngestContext, IngestLimits
from .formats import archives, databases, decoding, delimited, file_type, json_records, web_page
from .grid import Grid
from .manifest import Manifest, ReadOptions, Table
from .notes import doubt, listing, quoted
from .origins import with_origins
from .profile import profile
from .tables import TableDraft, drafts
from .values.columns import TYPES

_MARKUP = re.compile(r"[\s\x01]*<(!doctype|\?xml|html|head|body|table|meta|div|!--)", re.IGNORECASE)


def ingest(
    source: str,
    name: str,
    target: str,
    options: dict[str, Any],
    limits: dict[str, int],
    former_columns: Sequence[str] = (),
    timezone: str | None = None,
) -> dict[str, Any]:
    """Read the file at `source` into a new database at `target`, and give back its manifest.

    `former_columns` are those of its last reading, which a new header row or encoding may rename.
    """
    with (
        TemporaryDirectory(dir=Path(target).parent) as scratch,
        connect(limits["memory_mb"], spill_folder=str(Path(scratch, "spill"))) as connection,
    ):
        context = IngestContext(
            connection,
            name,
            Path(scratch),
            ReadOptions.from_json(options),
            IngestLimits(**limits),
            timezone=timezone,
        )
        _check_options(context.options)
        report_progress("Reading the file", 0.0)
        path = file_type.unpacked(context, Path(source))
        kind = file_type.format_of(context, path)
        connection.execute(f"SET TimeZone = {literal(timezone or 'UTC')}")
        attach(connection, target, "stored", write=True, small=path.stat().st_size <= SMALL_BYTES)
        tables: list[Table] = []
        origins: list[Grid] = []
        labels: list[str | None] = []
        for grid in _grids(context, kind, path):
            labels.append(grid.label)
            if grid.names is not None and context.options.header_row is not None and not grid.member:
                raise InvalidRequest(f"{name} names its own columns, so it has no header row to choose.")
            for draft in drafts(context, delimited.split_single_column(context, grid)):
                context.check_tables(len(tables) + 1)
                tables.append(_store(context, draft, f"t{len(tables)}"))
                origins.append(grid)
            connection.execute("DROP TABLE grid")
        if not tables:
            raise BadFile(f"{name} is empty: none of its cells holds anything.")
        _check_options_applied(context, tables, labels, former_columns)
        if lapsed := context.options.unused_types(tables):
            tables = _with_lapsed_types(tables, lapsed, context.options.sheet)
        tables = with_origins(context, tables, origins)

        report_progress("Indexing words", 0.8)
        manifest = asdict(Manifest(tuple(tables), is_database=kind in ("sqlite", "duckdb")))
        connection.execute("USE stored")
        word_index.build(connection, tables)
        connection.execute("CREATE TABLE manifest AS SELECT $1 AS json", [json.dumps(manifest)])
        # Closing the connection would do this too, but would not report a full disk.
        connection.execute("CHECKPOINT stored")
    return manifest


def _grids(context: IngestContext, kind: file_type.Format, path: Path) -> Iterator[Grid]:
    if kind == "workbook":
        from .formats import sheets

        return sheets.load(context, path)
    if kind == "zip":
        return archives.load(context, path, _grids)
    if kind == "parquet":
        return databases.load_parquet(context, path)
    if kind == "duckdb":
        return databases.load_duckdb(context, path)
    if kind == "sqlite":
        return databases.load_sqlite(context, path)
    decoded = decoding.decoded(context, path)
    if _MARKUP.match(decoded.start):
        return iter([web_page.load(context, decoded)])
    if json_records.is_json(context.name, decoded):
        return json_records.load(context, decoded)
    return iter([delimited.load(context, decoded)])


def _store(context: IngestContext, draft: TableDraft, stored_as: str) -> Table:
    report_progress("Storing rows", 0.5)
    (rows,) = context.row(f"CREATE TABLE stored.{stored_as} AS {draft.select}")
    report_progress("Profiling columns", 0.7)
    columns = profile(context.connection, f"stored.{stored_as}", rows, draft.units, draft.unit_columns)
    notes = list(draft.notes) if rows else [*draft.notes, "The table has column names but no rows."]
    if spoilt := [c.name for c in columns if c.type in ("DOUBLE", "FLOAT") and c.maximum == "nan"]:
        names = listing(map(quoted, spoilt))
        notes.append(
            doubt(
                f"Some values in {names} are NaN, which spoils a sum unless they are filtered out.", *spoilt
            )
        )
    warnings = tuple(note for note in notes if isinstance(note, DataWarning))
    return Table(
        stored_as, draft.label, rows, columns, tuple(n for n in notes if isinstance(n, str)), warnings
    )


def _with_lapsed_types(tables: list[Table], names: list[str], sheet: str | None) -> list[Table]:
    note = f"No column is named {listing(map(quoted, names))} any more, so the type that was set is dropped."
    changed = next((table for table in tables if table.label == sheet), tables[0])
    return [replace(table, notes=(*table.notes, note)) if table is changed else table for table in tables]


def _check_options(options: ReadOptions) -> None:
    if options.header_row is not None and options.header_row < 0:
        raise InvalidRequest("The header row is a row number from 1, or 0 if there is no header.")
    if options.date_order not in (None, "dmy", "mdy", "ymd"):
        raise InvalidRequest(f"The date order is dmy, mdy or ymd, not {quoted(str(options.date_order))}.")
    if options.decimal_mark not in (None, ".", ","):
        raise InvalidRequest(
            f"The decimal mark is a point or a comma, not {quoted(str(options.decimal_mark))}."
        )
    if options.encoding is not None:
        decoding.check_encoding(options.encoding)
    for kind in options.column_types.values():
        if kind not in TYPES:
            raise InvalidRequest(f"{quoted(kind)} is not a column type; the types are {listing(TYPES, 10)}.")


def _check_options_applied(
    context: IngestContext,
    tables: Sequence[Table],
    sheets: Sequence[str | None],
    former_columns: Sequence[str],
) -> None:
    names = {column.name.lower(): column.name for table in tables for column in table.columns}
    former = {name.strip().lower() for name in former_columns}
    for name in context.options.unused_types(tables):
        if name.strip().lower() not in former:
            known = listing(map(quoted, names.values()), 20)
            raise InvalidRequest(f"{context.name} has no column {quoted(name)}; its columns are {known}.")
    labels = [label for label in dict.fromkeys([*sheets, *(table.label for table in tables)]) if label]
    if context.options.sheet is not None and context.options.sheet not in labels:
        known = f"it has {listing(map(quoted, labels), 20)}" if labels else "it holds a single table"
        raise InvalidRequest(f"{context.name} has no sheet {quoted(context.options.sheet)}; {known}.")
