"""On a real PostgreSQL, the review warns from keys, types and statistics, and sends no query of its own."""

from contextlib import closing

import pytest

from api.settings import Settings
from api.sources.databases.database import Database
from tests.databases.shop import BY_CITY, open_shop
from tests.servers import ThreadServer, new_session
from tests.standin import KEY, calls, responses, say, sql

REPEATED = "SELECT sum(c.id) FROM customers c JOIN orders o ON o.customer_id = c.id"
UNMATCHED = 'SELECT count(*) FROM customers WHERE id NOT IN (SELECT "Guest" FROM desk."Visits")'


@pytest.fixture(scope="module")
def client(postgres, _standin, tmp_path_factory):
    shop = open_shop(postgres)
    shop.run(
        'CREATE SCHEMA desk; CREATE TABLE desk."Visits" ("Guest" integer, came timestamptz)',
        "INSERT INTO desk.\"Visits\" VALUES (1, '2025-01-01 09:00'), (NULL, '2025-01-31 15:00')",
    )
    options = {"gemini_api_key": KEY, "gemini_base_url": _standin.url, "databases": {"shop": shop.url}}
    with closing(ThreadServer(Settings(data_dir=tmp_path_factory.mktemp("review"), **options))) as running:
        yield running.client


@pytest.mark.parametrize(
    ("statement", "kinds"),
    [
        (REPEATED, ["fan_out"]),
        (BY_CITY + " LIMIT 1", []),
        ("SELECT count(*) / count(DISTINCT customer_id) FROM public.orders", ["integer_division"]),
        ("SELECT sum(amount) / count(*) FROM orders WHERE placed <= '2025-02-11'", []),
        ("SELECT count(*) FROM desk.\"Visits\" WHERE came <= '2025-01-31'", ["last_day_lost"]),
        ("SELECT name, count(*) FROM customers GROUP BY 1", ["split_groups"]),
    ],
)
def test_a_users_query_is_reviewed_with_no_other(client, monkeypatch, statement, kinds):
    sent, query = [], Database._query

    def recorded(database, text, *arguments, **options):
        sent.append(text)
        return query(database, text, *arguments, **options)

    monkeypatch.setattr(Database, "_query", recorded)
    result = client.post(
        f"/api/sessions/{new_session()}/sql", json={"sql": statement, "source": "shop"}
    ).json()
    assert ([warning["kind"] for warning in result["warnings"]], sent) == (kinds, [statement])


def test_the_model_gets_what_the_statistics_show(client, gemini):
    counted = "SELECT count(DISTINCT name) FROM customers"
    gemini.script(calls(*(sql(one, source="shop") for one in (UNMATCHED, counted))), say("None."))
    client.ask(new_session(), "Who never came?")
    told = responses(gemini.requests[-1])
    assert [[one["kind"] for one in said["warnings"]] for said in told] == [
        ["null_in_not_in"],
        ["split_groups"],
    ]
