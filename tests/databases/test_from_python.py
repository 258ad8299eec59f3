from decimal import Decimal

import polars
import pytest

from api import connect
from api.errors import DatabaseUnavailable
from api.settings import Settings
from tests.standin import KEY, call, calls, say

BY_SITE = "SELECT site, sum(amount) AS total FROM costs GROUP BY 1 ORDER BY 1"


def test_connect_takes_a_databases_url(postgres, gemini, tmp_path):
    shop = postgres.fresh()
    shop.run("CREATE TABLE costs AS SELECT 'North'::text AS site, 10.50 AS amount")
    settings = Settings(data_dir=tmp_path, gemini_api_key=KEY, gemini_base_url=gemini.url)
    gemini.script(calls(call("execute_analytical_query", sql=BY_SITE)), say("North cost 10.50."))

    with connect(shop.url, settings=settings) as data:
        answer = data.ask("What did each site cost?")
        assert (answer.result.source, answer.result.rows) == (shop.name, [["North", 10.5]])
        assert answer.result.to_polars().rows() == [("North", Decimal("10.50"))]

    with connect(books=shop.url, sites=polars.DataFrame({"site": ["South"]}), settings=settings) as data:
        assert data.sql(BY_SITE, source="books").rows == [["North", 10.5]]
        assert data.sql("FROM sites", source="files").rows == [["South"]]

    with pytest.raises(DatabaseUnavailable, match="password") as refused:
        connect(shop.as_user("boss", "mistyped"), settings=settings)
    assert "mistyped" not in str(refused.value)
