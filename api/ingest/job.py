"""The worker's entry point for reading a file."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..data_warnings import DataWarning
from ..engine.connect import attach, connect
from ..errors import BadFile, InvalidRequest
from ..workers.child import report_progress
from . import word_index
from .context import IngestContext, IngestLimits, OptionsMisfit
from .formats import databases, decoding, delimited, file_type, json_records, web_page
from .grid import Grid
from .manifest import Manifest, ReadOptions, Table
from .notes import doubt, listing, quoted
from .options import SheetRead, check_fit, check_has_rows, check_values, for_sheet, without
from .profile import profile
from .tables import TableDraft, drafts

_MARKUP = re.compile(r"[\s\x01]*<(!doctype|\?xml|html|head|body|table|meta|div|!--)", re.IGNORECASE)


def ingest(
    source: str,
    name: str,
    target: str,
    options: dict[str, Any],
    limits: dict[str, int],
    lenient: bool = False,
) -> dict[str, Any]:
    """Read the file at `source` into a new database at `target`, and give back its manifest."""
    fitting, ignored = ReadOptions.from_json(options), list[str]()
    check_values(fitting)
    while True:
        try:
            return _ingest(source, name, target, fitting, limits, tuple(ignored) if lenient else None)
        except OptionsMisfit as error:
            if not lenient:
                raise InvalidRequest(str(error)) from None
            for misfit in error.misfits:
                fitting, phrase = without(fitting, misfit)
                ignored.append(phrase)
        for leftover in (target, f"{target}.wal"):
            Path(leftover).unlink(missing_ok=True)


def _ingest(
    source: str,
    name: str,
    target: str,
    options: ReadOptions,
    limits: dict[str, int],
    ignored: tuple[str, ...] | None,
) -> dict[str, Any]:
    """One attempt. `ignored` is None unless the reading is lenient."""
    with (
        TemporaryDirectory(dir=Path(target).parent) as scratch,
        connect(limits["memory_mb"], spill_folder=str(Path(scratch, "spill"))) as connection,
    ):
        lenient = ignored is not None
        context = IngestContext(
            connection, name, Path(scratch), options, IngestLimits(**limits), lenient=lenient
        )
        report_progress("Reading the file", 0.0)
        path = file_type.unpacked(context, Path(source))
        kind = file_type.format_of(context, path)
        connection.execute("SET TimeZone = 'UTC'")
        attach(connection, target, "stored", write=True)
        tables: list[Table] = []
        sheets: list[SheetRead] = []
        for grid in grids(context, kind, path):
            own, before = replace(context, options=for_sheet(options, grid.label)), len(tables)
            check_has_rows(own, grid)
            grid = delimited.split_single_column(own, grid)
            (height,) = context.row("SELECT count(*) FROM grid")
            for draft in drafts(own, grid):
                context.check_tables(len(tables) + 1)
                tables.append(_store(context, draft, f"t{len(tables)}"))
            sheets.append(SheetRead(grid, height, tables[before:]))
            connection.execute("DROP TABLE grid")
        if not tables:
            raise BadFile(f"{name} is empty: none of its cells holds anything.")
        check_fit(context, sheets)

        report_progress("Indexing words", 0.8)
        read = Manifest(tuple(tables), is_database=kind in ("sqlite", "duckdb"))
        manifest = asdict(
            replace(read, ignored_options=ignored or (), applied_options=options if lenient else None)
        )
        connection.execute("USE stored")
        word_index.build(connection, tables)
        connection.execute("CREATE TABLE manifest AS SELECT $1 AS json", [json.dumps(manifest)])
        # Closing the connection would do this too, but would not report a full disk.
        connection.execute("CHECKPOINT stored")
    return manifest


def grids(context: IngestContext, kind: file_type.Format, path: Path) -> Iterator[Grid]:
    if kind == "workbook":
        from .formats import sheets

        return sheets.load(context, path)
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
    columns = profile(context.connection, f"stored.{stored_as}", rows, draft.units)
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
