from dataclasses import replace

import pytest

from api.datasets.naming import ReplacedFile, name_tables
from api.ingest.manifest import Column, Manifest, ReadOptions, Table
from tests.ingest.made_files import sqlite_file, workbook, zip_file

pytestmark = pytest.mark.anyio
CSV = "item,qty\nRope,2\n"


def names(workspace):
    return {table.stored.label: table.name for table in workspace.every_table if not table.members}


def book(*sheets):
    return {"book.xlsx": workbook({name: [("item", "qty"), ("Rope", 2)] for name in sheets})}


async def test_sheets_keep_their_names_as_others_come_and_go(upload):
    workspace = await upload(book("Jan"))
    assert names(await upload(book("Feb", "Jan"), workspace)) == {"Jan": "book", "Feb": "book_feb"}
    assert names(await upload(book("Feb"), workspace)) == {"Feb": "book_feb"}
    assert names(await upload(book("Mar"), workspace)) == {"Mar": "book"}


async def test_a_reread_keeps_the_names(upload, core):
    workspace = await upload(book("Jan", "Feb"), await upload(book("Jan")))
    await core._uploads.reread(workspace.dataset, "book.xlsx", ReadOptions(header_row=0))
    assert names(await upload({}, workspace)) == {"Jan": "book", "Feb": "book_feb"}


async def test_a_zips_tables_are_named_after_its_members(upload):
    members = {"Orders.csv": CSV, "2023/sales.csv": CSV, "2024/sales.csv": CSV, "costs.csv": CSV}
    members |= book("Jan", "Feb") | {"hr.db": sqlite_file("CREATE TABLE People (n)")}
    workspace = await upload(
        {"costs.csv": CSV, "all.zip": zip_file({f"top/{n}": c for n, c in members.items()})}
    )
    assert " ".join(table.name for table in workspace.every_table if not table.members) == (
        "costs 2023_sales 2024_sales orders book_jan book_feb all_costs People"
    )


async def test_a_member_keeps_its_name(upload):
    workspace = await upload({"all.zip": zip_file({"may/sales.csv": CSV})})
    assert names(await upload({"all.zip": zip_file({"june/sales.csv": CSV})}, workspace)) == {
        "june/sales.csv": "sales"
    }
    both = zip_file({"july/sales.csv": CSV, "june/sales.csv": CSV})
    assert names(await upload({"all.zip": both}, workspace)) == {
        "july/sales.csv": "july_sales",
        "june/sales.csv": "sales",
    }
    await upload({"all.zip": zip_file({"july/sales.csv": CSV})}, workspace)
    later = await upload({"all.zip": zip_file({"august/sales.csv": CSV})}, workspace)
    assert names(later) == {"august/sales.csv": "sales"}


def manifest(tables, older=False):
    """Each table is written `sheet/title:columns`, with a letter for each column."""
    made = []
    for place, text in enumerate(tables.split()):
        label, columns = text.split(":")
        table = Table(
            f"t{place}", label.replace("/", " ").strip() or None, 1, tuple(Column(c, "DATE") for c in columns)
        )
        made.append(table if older else replace(table, sheet=label.split("/")[0]))
    return Manifest(tuple(made))


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Jan:a Feb:a", "Feb:a Mar:a", "x_feb x_mar"),
        ("Jan:a Feb:a", "FEB:b", "x_feb"),
        ("Jan:a", "Feb:a Mar:a", "x_feb x_mar"),
        ("Jan:ab", "Feb:ac", "x"),
        ("Sales:a", "Costs:b", "x_costs"),
        ("Sheet1:a", "Costs:b Sales:a", "x_costs x"),
        ("S:a", "S/1:b S/2:a", "x_s_1 x"),
        (":a", ":b", "x"),
        (":a", "/1:a /2:b", "x x_2"),
        ("/1:a /2:b", "/1:c /2:a /3:b", "x_1_2 x_1 x_2"),
        ("/Jan:a /Feb:a", "/Feb:a /Mar:a", "x_feb x_mar"),
        ("A+:a A-:a", "A-:a A+:a", "x_a_2 x_a"),
    ],
)
def test_a_name_goes_only_to_the_table_that_continues(old, new, expected, older):
    before = manifest(old, older)
    replaced = ReplacedFile(before, name_tables("x.xlsx", before, []))
    assert " ".join(name_tables("x.xlsx", manifest(new), [], replaced).values()) == expected
