"""A hint for a query that was sent to one source, and reads a table of another."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ..errors import QueryError
from .base import Source

_AFTER_FROM = re.compile(r"""(?i)\b(?:from|join)\s+((?:[\w.]|"[^"]{1,200}"|`[^`]{1,200}`)+)""")
_ONE_SOURCE = "A query reads one source. To join across them, first save a database's rows as a table."


@contextmanager
def with_source_hint(
    sql: str, source: Source, sources: Collection[Source], remedy: str = _ONE_SOURCE
) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        names = dict.fromkeys(_AFTER_FROM.findall(sql)) if type(error) is QueryError else {}
        for name in list(names)[:50]:
            owners = [one for one in sources if one.table(name) or one.table(name.strip('"'))]
            if owners and source not in owners:
                raise QueryError(
                    f"{error} The table {name} is in the source {owners[0].name}, "
                    f"and this ran on {source.name}. {remedy}"
                ) from None
        raise
