"""The word index: each distinct text value of a file, split into folded words."""

from collections.abc import Sequence

from ..utils.engine import Connection
from ..utils.sql import quote_name
from .manifest import Table


def build(connection: Connection, tables: Sequence[Table]) -> None:
    """Index the text columns of `tables`, which are in the connection's current database."""
    connection.execute("CREATE TABLE words (tbl VARCHAR, col VARCHAR, value VARCHAR, n BIGINT, word VARCHAR)")
    for table in tables:
        for column in table.columns:
            if column.type == "VARCHAR":
                name = quote_name(column.name)
                connection.execute(
                    f"INSERT INTO words SELECT $1, $2, v, n, unnest(split(lower(strip_accents(v)), ' ')) "
                    f"FROM (SELECT {name} AS v, count(*) AS n FROM {table.stored_as} GROUP BY 1)",
                    [table.stored_as, column.name],
                )
