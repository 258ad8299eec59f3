"""A request as the JSON that Gemini takes, which is the same on the Developer API and on Vertex AI."""

from collections.abc import Sequence

from ...events import JsonObject
from ..base import ModelRequest, ToolSpec
from ..flat_schema import flatten
from ..messages import Part, ToolCall, ToolResult
from .history_rules import without_ref_keys


def declaration(tool: ToolSpec) -> JsonObject:
    schema = flatten(tool.parameters)
    return {"name": tool.name, "description": tool.description, "parametersJsonSchema": schema}


def request_body(request: ModelRequest, declarations: Sequence[JsonObject], thinking: str) -> JsonObject:
    contents = [{"role": one.role, "parts": list(map(_part, one.parts))} for one in request.messages]
    thinking_config = {"thinkingConfig": {"thinkingLevel": thinking.upper()}}
    return _present(
        contents=contents,
        systemInstruction={"role": "user", "parts": [{"text": request.system}]} if request.system else None,
        tools=[{"functionDeclarations": list(declarations)}] if declarations else None,
        toolConfig=None if request.allow_calls else {"functionCallingConfig": {"mode": "NONE"}},
        generationConfig=None if thinking == "auto" else thinking_config,
    )


def _part(part: Part) -> JsonObject:
    if isinstance(part, ToolResult):
        response = without_ref_keys(part.response)
        return {"functionResponse": _present(id=part.id, name=part.name, response=response)}
    if isinstance(part, ToolCall):
        call = _present(id=part.id, name=part.name, args=part.arguments)
        return _present(functionCall=call, thoughtSignature=part.signature or None)
    return _present(text=part.text, thought=part.thought or None, thoughtSignature=part.signature or None)


def _present(**fields: object) -> JsonObject:
    return {name: value for name, value in fields.items() if value is not None}
