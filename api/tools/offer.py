"""Which tools, and which of their arguments, a model is told of. A call to any of them is still run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..conversations.schema_only import READS_VALUES
from ..llm.base import ToolSpec
from .describe import DESCRIBE_TABLE
from .query import EXECUTE_QUERY, QUERY_MODEL_WITH_CHART
from .recall import RECALL_ANALYSES
from .registry import TOOLS
from .search_tables import SEARCH_TABLES
from .values import FIND_VALUES

# The prompt names one of these for a schema that is cut, and one for defined measures.
_ONLY_IF_NAMED = (DESCRIBE_TABLE.name, SEARCH_TABLES.name, QUERY_MODEL_WITH_CHART.name)
_ASKS_FOR_CHART = re.compile(
    r"(?i)chart|gr[aá](ph|f|p)|plot|diagram|histogram|visual|scatter|tsart|\b(draw|pie|bars?|lines?|area)\b"
)
_ASKS_TO_SAVE = re.compile(
    r"(?i)\b(save|keep|store|itabi|itago)|\b(new|as an?) (table|view)|table (called|named)"
)


@dataclass(frozen=True)
class Offer:
    """What one turn can use."""

    question: str
    sees_values: bool
    is_small: bool
    """A small model uses all that it is offered. Any other gets the same tools each turn, to be cached."""
    has_more_to_recall: bool

    def tools_for(self, prompt: str) -> list[ToolSpec]:
        left_out = {name for name in _ONLY_IF_NAMED if name not in prompt}
        if not self.sees_values:
            left_out.update(READS_VALUES)
        if self.is_small and not self.has_more_to_recall:
            left_out.add(RECALL_ANALYSES.name)
        # In files, the question's words have been looked up, and so is any filter that matches nothing.
        if self.is_small and not _has_databases(prompt):
            left_out.add(FIND_VALUES.name)
        query = _without(EXECUTE_QUERY.spec, set(self._needless_arguments(prompt)))
        return [
            query if tool is EXECUTE_QUERY else tool.spec
            for name, tool in TOOLS.items()
            if name not in left_out
        ]

    def _needless_arguments(self, prompt: str) -> Iterator[str]:
        has_databases = _has_databases(prompt)
        if not has_databases:
            yield "source"
        if self.is_small and not _ASKS_FOR_CHART.search(self.question):
            yield "chart"
        if self.is_small and not has_databases and not _ASKS_TO_SAVE.search(self.question):
            yield "save_as"


def _has_databases(prompt: str) -> bool:
    return "`source`" in prompt


def _without(spec: ToolSpec, arguments: set[str]) -> ToolSpec:
    kept = {name: schema for name, schema in spec.parameters["properties"].items() if name not in arguments}
    return replace(spec, parameters=spec.parameters | {"properties": kept})
