"""One way to read a question, which the grammar builds up a clause at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..semantic.compiler import Condition, Grouping, Query
from ..semantic.model import Dimension
from .conditions import LOOK_UP, may_say_none
from .figures import Figure
from .rows import Rows

_MOST_GROUPINGS = 4


@dataclass(frozen=True)
class Reading:
    query: Query
    names_model: bool = False
    is_sure: bool = True
    """False if the words leave something open, so that it is only offered, even where there is no other."""

    def measuring(self, figure: Figure) -> "Reading":
        """The same rows or groups, with one more figure."""
        query = self.query
        groupings = () if isinstance(query, Rows) else query.groupings
        return Reading(
            Query(query.model, groupings, (*query.measures, figure.measure), query.conditions),
            self.names_model or figure.names_model,
            self.is_sure and figure.is_sure,
        )

    def grouped(self, grouping: Grouping, how: str) -> "Reading | None":
        query = self.query
        # "Top 5 payees by total amount by month" may mean five in all, or five a month.
        if query.order_by or isinstance(query, Rows):
            return None
        if grouping in query.groupings or len(query.groupings) == _MOST_GROUPINGS:
            return None
        # "Average hours per month" may mean the average of the monthly totals.
        of_totals = how == "per" and grouping.grain and not all(one.additive for one in query.measures)
        longer = replace(query, groupings=(*query.groupings, grouping))
        return replace(self, query=longer, is_sure=self.is_sure and not of_totals)

    def narrowed(self, conditions: Iterable[tuple[int, Condition]]) -> Iterator[tuple[int, "Reading"]]:
        """With each of these filters that it can take, and the position where that ends."""
        return ((end, reading) for end, one in conditions if (reading := self._with(one)))

    def _with(self, condition: Condition) -> "Reading | None":
        for earlier in self.query.conditions:
            # "In 2024 and in 2025" asks for both or for each, never for the rows that are in both.
            is_range = {earlier.op[0], condition.op[0]} == {"<", ">"}
            if earlier.on is condition.on and not is_range and LOOK_UP not in (earlier.op, condition.op):
                return None
        is_open = (
            condition.op == "is null" and isinstance(condition.on, Dimension) and may_say_none(condition.on)
        )
        query = replace(self.query, conditions=(*self.query.conditions, condition))
        return replace(self, query=query, is_sure=self.is_sure and not is_open)

    def ranked(self, by: Grouping | None, side: str, limit: int | None) -> "Reading":
        """By that column, or else by its figure."""
        order_by = by or self.query.measures[0]
        query = replace(self.query, order_by=order_by, descending=side == "top", limit=limit)
        return replace(self, query=query)

    @property
    def unsure(self) -> "Reading":
        return replace(self, is_sure=False)
