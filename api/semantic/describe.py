"""The semantic models, described for the system prompt and for an MCP client."""

from ..events import JsonObject
from ..text.formatting import shorten
from ..workspace import Workspace
from .compiler import Writer
from .layer import layer_of
from .model import GRAINS, Dimension, Measure, SemanticModel

_PROMPT_CHARS = 8000
_LISTED = 200
_AUTOMATIC = (
    "Each table is a model for query_model. Its dimensions are its columns, and <date column>:day, :week, "
    ":month, :quarter or :year. Its measures are count, and total_, average_, median_, min_, max_ or "
    "distinct_<column>."
)
_DEFINED = "The user's own definitions follow. A word defined here means exactly this, also in your own SQL."


def measures_of(model: SemanticModel) -> list[Measure]:
    """The defined measures, then the usual automatic ones."""
    quantities = [dimension for dimension in model.dimensions if dimension.kind == "quantity"][:_LISTED]
    automatic = [model.automatic(aggregate, of) for of in quantities for aggregate in ("total", "average")]
    return list(dict.fromkeys([*model.measures, model.count, *filter(None, automatic)]))


def prompt_text(workspace: Workspace) -> str:
    """The system prompt's part on semantic models. It names their tool only if measures are defined. This blocks."""
    if not (workspace.tables and workspace.semantic_files):
        return ""
    layer = layer_of(workspace)
    has_measures = any(model.measures for model in layer.models)
    problems = [shorten(f"Not in force: {problem}", 300) for problem in layer.problems[:5]]
    room = _PROMPT_CHARS - sum(map(len, [_AUTOMATIC, _DEFINED, *problems])) - 150
    # Shorten the descriptions, and then drop them, before dropping any definition.
    for detail in (300, 80, 0):
        lines = [line for model in layer.models for line in _lines(model, detail)]
        if sum(len(line) + 1 for line in lines) <= room:
            break
    kept = [line for line in lines if (room := room - len(line) - 1) >= 0]
    if len(kept) < len(lines):
        known = ", and query_model knows them by name" if has_measures else ""
        kept.append(f"{len(lines) - len(kept)} more do not fit here{known}.")
    return "\n".join(
        [*([_AUTOMATIC] if has_measures else []), *([_DEFINED] if kept else []), *kept, *problems]
    )


def _lines(model: SemanticModel, detail: int) -> list[str]:
    def about(member: SemanticModel | Dimension | Measure) -> str:
        also = f" (also: {shorten(', '.join(member.synonyms), 200)})" if member.synonyms else ""
        said = " ".join(member.description.split())
        return also + (f": {shorten(said, detail)}" if said and detail else "")

    writer = Writer(model, [])
    lines = [f"- measure {m.name} = {writer.expression(m)}{about(m)}" for m in model.measures]
    lines += [
        f"- join {join.name}, many-to-one: {(join.parent.name if join.parent else model.table)}."
        f"{join.column.name} = {join.table}.{join.key.name}; dimensions are {join.name}.<column>"
        for join in model.joins
    ]
    for dimension in model.dimensions:
        if dimension.place:
            source = _source(dimension)
            meaning = "" if source == dimension.name else f" = {source}"
            lines.append(f"- dimension {dimension.name}{meaning}{about(dimension)}")
    if lines or about(model) or model.name != model.table:
        lines.insert(0, f"Model {model.name}, on the table {model.table}{about(model)}")
    return lines


def _source(dimension: Dimension) -> str:
    if not dimension.column:
        return dimension.sql
    return f"{dimension.join.name}.{dimension.column.name}" if dimension.join else dimension.column.name


def listing(workspace: Workspace) -> list[JsonObject]:
    """Every model with its dimensions, measures and joins. This blocks."""
    return [_listed(model) for model in layer_of(workspace).models]


def _listed(model: SemanticModel) -> JsonObject:
    def about(member: SemanticModel | Dimension | Measure) -> JsonObject:
        told = {"description": member.description, "synonyms": list(member.synonyms)}
        return {"name": member.name} | {key: value for key, value in told.items() if value}

    writer = Writer(model, [])
    dimensions = [d for d in model.dimensions if d.kind != "quantity" or d.place][:_LISTED]
    return about(model) | {
        "table": model.table,
        "dimensions": [
            about(d) | {"kind": d.kind} | ({"grains": list(GRAINS)} if d.kind == "date" else {})
            for d in dimensions
        ],
        "measures": [about(m) | {"sql": writer.expression(m)} for m in measures_of(model)],
        "joins": [
            {"name": join.name, "table": join.table, "column": join.column.name, "key": join.key.name}
            for join in model.joins
        ],
    }
