from dataclasses import astuple

import pytest

from api.ingest.joins import likely_joins
from tests.ingest.made_files import sqlite_file

SURNAMES = ["Cruz", "Reyes", "Santos", "Dela Cruz", "Garcia", "Lim"]
FULL_NAMES = [f"Ana {surname}" for surname in SURNAMES]
CODES = [f"S-{n}" for n in range(6)]


@pytest.fixture
def joins(read):
    def joins(**tables):
        texts = {
            name: "\n".join(
                ",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]
            )
            for name, columns in tables.items()
        }
        return [
            astuple(join) for join in likely_joins({name: read(text).table for name, text in texts.items()})
        ]

    return joins


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("last_name", "last_name"),
        ("Surname", "Surname"),
        ("name", "name"),
        ("driver", "name"),
        ("owner", "author"),
    ],
)
@pytest.mark.parametrize("times", [1, 3])
def test_shared_surnames_are_no_join(joins, ours, theirs, times):
    assert joins(trips={ours: SURNAMES * times}, pupils={theirs: SURNAMES}) == []


def test_words_that_are_unique_by_chance_are_no_key(joins):
    assert joins(trips={"contact": SURNAMES * 2}, shops={"id": range(6), "contact": SURNAMES}) == []


@pytest.mark.parametrize(
    ("ours", "theirs", "values"),
    [
        ("agent", "name", SURNAMES),
        ("agent", "agent", SURNAMES),
        ("sold_by", "name", FULL_NAMES),
        ("seller", "badge", CODES),
    ],
)
def test_names_and_codes_that_identify_rows_join(joins, ours, theirs, values):
    found = joins(sales={ours: values * 2}, agents={"n": range(6), theirs: values})
    assert found == [("sales", ours, "agents", theirs)]


def test_a_reference_that_is_unique_by_chance_is_no_key(joins):
    ids = list(range(6))
    coupons = {"cid": ids, "merchant_id": ids}
    assert joins(merchants={"mid": ids}, coupons=coupons, balances={"merchant_id": ids * 2}) == []


def test_a_nearly_unique_column_is_no_key(joins):
    ids = list(range(100))
    assert joins(sales={"shop_id": ids * 2}, shops={"shop_id": [*ids, 7]}) == []


def test_no_guess_is_made_where_a_key_is_declared(read_all):
    content = sqlite_file(
        """
        CREATE TABLE shops (id INT PRIMARY KEY); CREATE TABLE agents (id INT PRIMARY KEY, device_id TEXT);
        CREATE TABLE branches (id INT PRIMARY KEY); CREATE TABLE logins (device_id TEXT);
        CREATE TABLE sales (shop_id INT REFERENCES branches, agent_id INT); CREATE VIEW recent AS SELECT * FROM sales;
        INSERT INTO shops VALUES (1), (2); INSERT INTO branches VALUES (1), (2);
        INSERT INTO agents VALUES (1, 'd1'), (2, 'd2'); INSERT INTO logins VALUES ('d1'), ('d1'), ('d2');
        INSERT INTO sales VALUES (1, 1), (2, 2), (2, 2);
        """
    )
    found = likely_joins({read.table.label: read.table for read in read_all(content)})
    assert list(map(astuple, found)) == [("sales", "agent_id", "agents", "id")]
