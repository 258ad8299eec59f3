"""What has been analysed in a conversation, and what that says about the person's interests."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from ..sql.result import FILES

_FADING = 0.9
"""The weight of an analysis in the interests, against the one after it."""
_INTERESTS = 20


@dataclass(frozen=True)
class AnalysisInteraction:
    """One recorded analysis: its question, what it queried, and what stood out in the result."""

    timestamp: str
    """ISO 8601, in UTC."""
    user_question: str
    model_used: str
    dimensions: list[str]
    measures: list[str]
    filters: dict[str, Any]
    result_summary: dict[str, Any]
    insights_generated: list[str]
    statistical_tests: dict[str, Any]
    execution_time_ms: float
    interaction_id: str
    sql: str = ""
    result_id: str = ""
    source: str = FILES
    reads_hidden: bool = False
    """Its SQL and its insights may hold values of a column that is hidden from the model."""


class ConversationMemory:
    """A conversation's latest analyses, bounded in number and in age."""

    def __init__(
        self,
        max_interactions: int = 100,
        max_age: timedelta = timedelta(days=90),
        interactions: Iterable[AnalysisInteraction] = (),
    ) -> None:
        self.max_interactions = max_interactions
        self.max_age = max_age
        self.interactions = list(interactions)
        """Oldest first."""

    def add_interaction(
        self,
        model_used: str | None = None,
        dimensions: Sequence[str] | None = None,
        measures: Sequence[str] | None = None,
        filters: Mapping[str, Any] | None = None,
        execution_time_ms: float | None = None,
        insights_generated: Sequence[str] | None = None,
        user_question: str | None = None,
        query_info: Mapping[str, Any] | None = None,
        result: Mapping[str, Any] | None = None,
        insights: Sequence[str] | None = None,
        statistical_analysis: Mapping[str, Any] | None = None,
    ) -> str:
        """Remember an analysis, and return its id.

        The simple pattern gives `model_used` and the five after it. The full one gives `user_question` or
        `query_info`, and the rest. With `model_used`, the full pattern's arguments are ignored.
        """
        is_full = user_question is not None or query_info is not None
        if model_used or (model_used is not None and not is_full):
            query_info = {"model": model_used, "dimensions": dimensions, "measures": measures}
            query_info["filters"] = filters
            user_question, insights, statistical_analysis = "", insights_generated, None
            result = {"execution_time_ms": execution_time_ms}
        elif not is_full:
            raise ValueError("Must provide either model_used or user_question")
        query_info, result = query_info or {}, result or {}
        now = datetime.now(UTC)
        interaction = AnalysisInteraction(
            timestamp=now.isoformat(timespec="milliseconds"),
            user_question=user_question or "",
            model_used=query_info.get("model") or "",
            dimensions=_texts(query_info.get("dimensions")),
            measures=_texts(query_info.get("measures")),
            filters=_copy(query_info.get("filters") or {}),
            result_summary=_summary(result),
            insights_generated=_texts(insights),
            statistical_tests=_copy(statistical_analysis or {}),
            execution_time_ms=result.get("execution_time_ms") or 0,
            interaction_id=self._new_id(),
            sql=query_info.get("sql") or "",
            result_id=result.get("result_id") or "",
            source=query_info.get("source") or FILES,
            reads_hidden=bool(query_info.get("reads_hidden")),
        )
        oldest = (now - self.max_age).isoformat(timespec="milliseconds")
        kept = [earlier for earlier in self.interactions if earlier.timestamp >= oldest] + [interaction]
        self.interactions = kept[max(len(kept) - self.max_interactions, 0) :]
        return interaction.interaction_id

    def _new_id(self) -> str:
        taken = {interaction.interaction_id for interaction in self.interactions}
        while (new := secrets.token_hex(4)) in taken:
            pass
        return new

    @property
    def usage_patterns(self) -> dict[str, Counter[str]]:
        """How often each model, dimension and measure occurs in the interactions that are kept."""
        return {
            "models": Counter(each.model_used for each in self.interactions if each.model_used),
            "dimensions": Counter(name for each in self.interactions for name in each.dimensions),
            "measures": Counter(name for each in self.interactions for name in each.measures),
        }

    @property
    def interests(self) -> dict[str, float]:
        """Models, dimensions and measures by weight, the heaviest first. Recent analyses weigh more."""
        weights: dict[str, float] = {}
        for age, each in enumerate(reversed(self.interactions)):
            for topic in filter(None, dict.fromkeys([each.model_used, *each.dimensions, *each.measures])):
                weights[topic] = weights.get(topic, 0) + _FADING**age
        ranked = sorted(weights.items(), key=lambda pair: -pair[1])[:_INTERESTS]
        return {topic: round(weight, 6) for topic, weight in ranked}


def _texts(given: Sequence[str] | None) -> list[str]:
    """The names as strings, since `interests` uses them as keys."""
    listed = [given] if isinstance(given, str) and given else given or ()
    return [str(each) for each in listed if each is not None]


def _copy(value: Any) -> Any:
    """A deep copy, so that a caller's later changes to its lists do not alter the record."""
    if isinstance(value, Mapping):
        return {key: _copy(part) for key, part in value.items()}
    return [_copy(part) for part in value] if isinstance(value, list) else value


def _summary(result: Mapping[str, Any]) -> dict[str, Any]:
    """The shape of a result. Its rows are not kept."""
    data = result.get("data")
    if data is None:
        return {}
    first = data[0] if isinstance(data, Sequence) and data else None
    columns = result.get("columns") or (first if isinstance(first, Mapping) else ())
    summary = {"row_count": len(data) if isinstance(data, Sized) else 1, "columns": list(columns)}
    return summary | {key: result[key] for key in ("truncated", "leader") if result.get(key)}
