import json
from dataclasses import dataclass
from itertools import count

import duckdb
import pytest

from api.ingest.formats import delimited
from api.ingest.job import ingest
from api.ingest.manifest import Table
from api.ingest.reader import MANIFEST

LIMITS = {
    "max_bytes": 50 << 20,
    "max_columns": 2000,
    "max_json_depth": 64,
    "max_tables": 200,
    "memory_mb": 1024,
}


@dataclass
class Read:
    """One table as it was stored."""

    table: Table
    rows: list[tuple]

    @property
    def names(self):
        return [column.name for column in self.table.columns]

    @property
    def types(self):
        return [column.type.split("(")[0] for column in self.table.columns]

    @property
    def notes(self):
        return "\n".join(self.table.notes)

    @property
    def warnings(self):
        return "\n".join(warning.message for warning in self.table.warnings)

    def __getitem__(self, name):
        return [row[self.names.index(name)] for row in self.rows]


@pytest.fixture
def read_all(tmp_path):
    """Read text, bytes or a path, and give every table."""
    serial = count()

    def read_all(content, name="data.csv", limits=None, **options):
        folder = tmp_path / f"read{next(serial)}"
        folder.mkdir()
        source, target = folder / "source", folder / "stored.duckdb"
        if hasattr(content, "read_bytes"):
            content = content.read_bytes()
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        returned = ingest(str(source), name, str(target), options, LIMITS | (limits or {}))
        manifest = MANIFEST.validate_json(json.dumps(returned))
        with duckdb.connect(target, read_only=True, config={"async_threads": 0, "threads": 1}) as stored:
            return [Read(t, stored.execute(f"FROM {t.stored_as}").fetchall()) for t in manifest.tables]

    return read_all


@pytest.fixture
def read(read_all):
    def read(*arguments, **options):
        (table,) = read_all(*arguments, **options)
        return table

    return read


@pytest.fixture(params=["small", "bulk"])
def either_reader(request, monkeypatch):
    """Run a test through both the reader for small files and the one for large files."""
    if request.param == "bulk":
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)
