"""JSON Schema in the plainest form, for providers and MCP clients that take no more."""

from typing import Any

from ..events import JsonObject


def flatten(schema: JsonObject) -> JsonObject:
    """The schema without references, titles, null branches or `additionalProperties`."""
    flat: JsonObject = _flat(schema, schema.get("$defs", {}))
    return flat


def _flat(node: Any, definitions: JsonObject) -> Any:
    if isinstance(node, list):
        return [_flat(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    branches = [branch for branch in node.pop("anyOf", []) if branch != {"type": "null"}]
    if branches:
        node |= branches[0] if len(branches) == 1 else {"anyOf": branches}
    if reference := node.pop("$ref", None):
        node = definitions[reference.rpartition("/")[2]] | node
    return {
        key: {name: _flat(part, definitions) for name, part in value.items()}
        if key == "properties"
        else _flat(value, definitions)
        for key, value in node.items()
        if key not in ("$defs", "title", "additionalProperties") and value is not None
    }
