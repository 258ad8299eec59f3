"""Databases, workbooks and zips, as bytes."""

import io
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import duckdb
import openpyxl


def sqlite_file(script):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        return database.serialize()


def duckdb_file(script):
    with tempfile.TemporaryDirectory() as folder:
        with duckdb.connect(path := Path(folder, "made.duckdb")) as database:
            database.execute(script)
        return path.read_bytes()


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def zip_file(members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()
