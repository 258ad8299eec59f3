"""One order for a result, however many rows it has and wherever they go."""

import pytest

from tests.results.test_exports import EVERY_TYPE, csv_rows, parquet_of, sheet_of
from tests.servers import new_session

ASCENDING = {
    "words": ["abad", "Álvarez", "Bato", " cruz", "Lot 9", "lot 10", "Nuñez", "Ñuño", "Ocampo", "Zamora"],
    "numbers": [
        "-10",
        "-2.5",
        ".5",
        "1.25",
        "1.5",
        "007",
        "9",
        "10",
        "10A",
        "₱950",
        "1,200.50",
        "2e4",
        "n/a",
    ],
    "long ids": ["9", "12345678901234567890123", "12345678901234567890124"],
    "versions": ["1.2", "1.9.0", "1.9.12", "1.10.0", "2"],
    "periods": ["2024-12-31", "2025-2-1", "2025-10-01", "2025-Q1"],
}


def stored(client, statement):
    session = new_session()
    result = client.sql(session, statement).raise_for_status().json()
    return f"/api/sessions/{session}/results/{result['result_id']}"


def column(client, url, at=0, **params):
    return [row[at] for row in client.get(url, params=params).raise_for_status().json()["rows"]]


@pytest.mark.parametrize("copies", [1, 40])
def test_text_sorts_as_people_read_it_in_a_small_result_and_a_large_one(client, copies):
    lists = ", ".join(f"unnest({[None, *values[1::2], *values[::2]]!r})" for values in ASCENDING.values())
    url = stored(client, f"SELECT {lists.replace('None', 'NULL')} FROM range({copies})")

    for at, values in enumerate(ASCENDING.values()):
        for descending in (False, True):
            cells = column(client, url, at, sort=at, descending=descending)
            assert list(dict.fromkeys(cells)) == [*(values[::-1] if descending else values), None]


def test_other_types_sort_by_value_with_blanks_last_and_ties_as_they_came(client):
    url = stored(
        client,
        """FROM (VALUES
            ('a', 9007199254740993, DATE '2025-01-02', INTERVAL 10 DAY, ''),
            ('b', NULL, DATE '0987-01-01', INTERVAL 9 DAY, 'x'),
            ('c', 9007199254740992, NULL, INTERVAL 1 MONTH, NULL),
            ('d', 9007199254740993, DATE '2024-12-31', NULL, 'x'))""",
    )
    orders = ["".join(column(client, url, sort=at, descending=down)) for at in range(1, 5) for down in (0, 1)]

    assert orders == ["cadb", "adcb", "bdac", "adbc", "bacd", "cabd", "bdac", "bdac"]


def test_exports_have_the_order_of_the_pages(client, tmp_path):
    # The names are those of the snapshot's own columns, which the order must not take them for.
    url = stored(client, "SELECT range AS c2, 'Lot ' || (range * 7 % 50) AS rowid FROM range(250)")
    order = {"sort": 1, "descending": True}
    expected = sorted(range(250), key=lambda n: -(n * 7 % 50))

    assert client.get(f"{url}/count").json() == {"total_rows": 250}
    assert [
        n for start in (0, 125) for n in column(client, url, offset=start, limit=125, **order)
    ] == expected
    assert [int(row[0]) for row in csv_rows(client.get(f"{url}.csv", params=order))[1:]] == expected
    assert [row[0] for row in sheet_of(client.get(f"{url}.xlsx", params=order)).values][1:] == expected
    assert [row[0] for row in parquet_of(client.get(f"{url}.parquet", params=order), tmp_path)[1]] == expected
    assert client.get(f"{url}/count").json() == {"total_rows": 250}  # now from its snapshot
    assert "no column 2" in client.get(f"{url}.csv", params={"sort": 2}).json()["error"]


def test_every_type_can_be_sorted(client):
    url = stored(client, f"SELECT {EVERY_TYPE} FROM range(2)")
    rows = client.get(url).json()["rows"]

    for at in range(len(rows[0])):
        assert len(column(client, url, sort=at)) == 2


def test_a_count_gives_up_early(serve):
    client = serve(query_seconds=0.5).client
    url = stored(client, "SELECT * FROM range(1000000000000)")

    assert "Counting the rows took more than 0.5 seconds" in client.get(f"{url}/count").json()["error"]
