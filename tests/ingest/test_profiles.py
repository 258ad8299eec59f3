from dataclasses import replace

from api.ingest.joins import LikelyJoin, likely_joins


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def test_a_profile(read):
    rows = [(["Cebu", "cebu", "Ce bu", "Davao"][n % 4], f"p{n % 30}", n or "", "x" * 500) for n in range(100)]
    city, person, number, essay = read(csv("city,person,n,essay", rows)).table.columns
    assert dict(city.common) == {"Cebu": 25, "cebu": 25, "Ce bu": 25, "Davao": 25}
    assert [set(group) for group in city.spellings] == [{"Cebu", "cebu", "Ce bu"}]
    assert (person.distinct, len(person.common), person.common[0]) == (30, 5, ("p0", 4))
    assert (number.nulls, number.distinct, number.minimum, number.maximum) == (1, 99, "1", "99")
    assert len(essay.common[0][0]) == len(essay.maximum) == 80


def test_joins_across_files(read):
    tables = {
        "customers": csv("id,name,age", [(n, f"c{n}", 20 + n) for n in range(1, 41)]),
        "products": csv("id,sku,stock", [(n, f"S-{n}", n) for n in range(1, 21)]),
        "orders": csv(
            "id,CustomerID,item,stock", [(n, n % 30 + 1, f"S-{n % 9 + 1}", n % 5 + 1) for n in range(1, 200)]
        ),
    }
    assert set(likely_joins({name: read(text).table for name, text in tables.items()})) == {
        LikelyJoin("orders", "CustomerID", "customers", "id"),
        LikelyJoin("orders", "item", "products", "sku"),
    }


def test_a_small_table_joins_a_large_one(read):
    people = read(csv("person_id,n", [(n, 1) for n in range(60_000)])).table
    visits = read(csv("person_id,n", [(n % 10, 1) for n in range(30)])).table
    assert people.columns[0].distinct == 60_000
    assert likely_joins({"a": people, "b": visits}) == [LikelyJoin("b", "person_id", "a", "person_id")]


def test_keys_that_share_no_values_do_not_join(read):
    one, two = (read(csv("order_id,n", [(n + start, n) for n in range(20)])).table for start in (0, 500))
    assert likely_joins({"jan": one, "feb": two}) == []


def test_many_alike_tables_give_a_bounded_list(read):
    table = read(csv("code,n", [(f"k{n}", n) for n in range(70)])).table
    wide = replace(table, columns=tuple(replace(table.columns[0], name=f"c{n}") for n in range(500)))
    assert 0 < len(likely_joins({f"t{n}": wide for n in range(200)})) <= 200
