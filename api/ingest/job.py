"""The worker's entry point for reading a file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..data_warnings import DataWarning
from ..engine.connect import SMALL_BYTES, attach, connect
from ..errors import BadFile, InvalidRequest
from ..sql.quoting import literal
from ..text.phrases import listing, quoted
from ..workers.child import report_progress
from . import word_index
from .carry_over import Leeway
from .context import IngestContext, IngestLimits, OptionsMisfit
from .formats import archives, databases, decoding, delimited, file_type, json_records, web_page
from .grid import Grid
from .manifest import Manifest, ReadOptions, Table
from .notes import doubt
from .options import (
    SheetRead,
    check_carried_header,
    check_fit,
    check_has_rows,
    check_values,
    for_sheet,
    may_drop,
    without,
)
from .origins import with_origins
from .profile import profile, with_date_order
from .tables import TableDraft, drafts

_MARKUP = re.compile(r"[\s\x01]*<(!doctype|\?xml|html|head|body|table|meta|div|!--)", re.IGNORECASE)


def ingest(
    source: str,
    name: str,
    target: str,
    options: dict[str, Any],
    limits: dict[str, int],
    leeway: dict[str, Any] | None = None,
    timezone: str | None = None,
) -> dict[str, Any]:
    """Read the file at `source` into a new database at `target`, and give back its manifest."""
    fitting, ignored = ReadOptions.from_json(options), list[str]()
    check_values(fitting)
    while True:
        with opened(Path(target).parent, name, fitting, limits, timezone) as context:
            context = replace(context, leeway=Leeway(**leeway or {}))
            try:
                return _ingest(context, Path(source), target, ignored)
            except OptionsMisfit as error:
                for misfit in error.misfits:
                    if not may_drop(misfit, context.leeway):
                        raise InvalidRequest(misfit.message) from None
                    fitting, phrase = without(fitting, misfit)
                    ignored.append(phrase)
        for leftover in (target, f"{target}.wal"):
            Path(leftover).unlink(missing_ok=True)


@contextmanager
def opened(
    folder: Path, name: str, options: ReadOptions, limits: dict[str, int], timezone: str | None
) -> Iterator[IngestContext]:
    with (
        TemporaryDirectory(dir=folder) as scratch,
        connect(limits["memory_mb"], spill_folder=str(Path(scratch, "spill"))) as connection,
    ):
        connection.execute(f"SET TimeZone = {literal(timezone or 'UTC')}")
        yield IngestContext(
            connection, name, Path(scratch), options, IngestLimits(**limits), timezone=timezone
        )


def _ingest(context: IngestContext, source: Path, target: str, ignored: list[str]) -> dict[str, Any]:
    """One attempt, with the options that are left without the `ignored` ones."""
    connection = context.connection
    report_progress("Reading the file", 0.0)
    path = file_type.unpacked(context, source)
    kind = file_type.format_of(context, path)
    attach(connection, target, "stored", write=True, small=path.stat().st_size <= SMALL_BYTES)
    tables: list[Table] = []
    origins: list[Grid] = []
    sheets: list[SheetRead] = []
    for grid in grids(context, kind, path):
        own, before = replace(context, options=for_sheet(context.options, grid.label)), len(tables)
        check_has_rows(own, grid)
        split = delimited.split_single_column(own, grid)
        (height,) = context.row("SELECT count(*) FROM grid")
        for draft in drafts(own, split):
            context.check_tables(len(tables) + 1)
            tables.append(store(context, draft, f"t{len(tables)}"))
            origins.append(grid)
        sheets.append(SheetRead(split, height, tables[before:]))
        check_carried_header(own, sheets[-1])
        connection.execute("DROP TABLE grid")
    if not tables:
        raise BadFile(f"{context.name} is empty: none of its cells holds anything.")
    context.tally.notes += check_fit(context, sheets)
    context.tally.notes += context.leeway.notes(context.options, ignored)
    tables = with_origins(context, tables, origins)

    applied = context.options if ignored else None
    return finish(context, Manifest(tuple(tables), kind in ("sqlite", "duckdb"), applied_options=applied))


def finish(context: IngestContext, manifest: Manifest) -> dict[str, Any]:
    """Add the word index and the manifest to the stored tables, and give the manifest as JSON."""
    connection, described = context.connection, asdict(manifest)
    report_progress("Indexing words", 0.8)
    connection.execute("USE stored")
    word_index.build(connection, manifest.tables)
    connection.execute("CREATE TABLE manifest AS SELECT $1 AS json", [json.dumps(described)])
    # Closing the connection would do this too, but would not report a full disk.
    connection.execute("CHECKPOINT stored")
    return described


def grids(context: IngestContext, kind: file_type.Format, path: Path) -> Iterator[Grid]:
    if kind == "workbook":
        from .formats import sheets

        return sheets.load(context, path)
    if kind == "zip":
        return archives.load(context, path, grids)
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


def store(context: IngestContext, draft: TableDraft, stored_as: str) -> Table:
    report_progress("Storing rows", 0.5)
    (rows,) = context.row(f"CREATE TABLE stored.{stored_as} AS {draft.select}")
    report_progress("Profiling columns", 0.7)
    columns = profile(context.connection, f"stored.{stored_as}", rows, draft.units, draft.unit_columns)
    columns = tuple(
        with_date_order(context.connection, f"stored.{stored_as}", column, draft.readings.get(column.name))
        for column in columns
    )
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
