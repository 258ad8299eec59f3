"""The adapter for every provider but Gemini. `pydantic_ai.direct` makes one request, and runs no agent."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from typing import Any, cast

from pydantic_ai import messages as theirs
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import AgentRunError, UserError
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from ...errors import ModelError
from ...settings import Settings
from ...text.json_safe import json_safe
from ..base import CutShort, ModelRequest, NotSetUp, Usage
from ..flat_schema import flatten
from ..messages import Message, Part, Text, ToolCall
from ..tokens import request_tokens, tokens_in
from . import failures as failures
from .connection import build_model, http_client
from .messages import from_part, to_messages, with_unique_ids
from .providers import Provider
from .written_calls import WrittenCalls
from .written_reasoning import WrittenReasoning

# A small model can repeat its calls until its window is full. Past this many repeats, it is not heard out.
_REPEATS = 6


class OtherModel:
    """The `LanguageModel` for `provider:name`."""

    def __init__(self, settings: Settings, provider: Provider) -> None:
        """This blocks."""
        self.provider = provider.title
        self.name = settings.model.partition(":")[2]
        identity = (settings.model, provider.key, provider.url)
        self.fingerprint = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
        self._settings = settings
        self._provider = provider
        self._client = http_client(provider)
        self._model = build_model(settings.model, provider, self._client)

    async def stream(self, request: ModelRequest) -> AsyncIterator[Part | Message | Usage]:
        written, said, is_looping = WrittenCalls([tool.name for tool in request.tools]), "", False
        reasoning, silence = WrittenReasoning(), self._settings.silence_seconds
        try:
            async with AsyncExitStack() as stack:
                async with asyncio.timeout(None if self._provider.may_be_local else silence):
                    stream = await self._open(request, stack)
                    event = await anext(events := aiter(stream), None)
                while event and not (is_looping := _is_looping(event, stream, written)):
                    if text := written.feed(reasoning.feed(_text_of(event))):
                        said += text
                        yield Text(text)
                    async with asyncio.timeout(silence):
                        event = await anext(events, None)
                response = stream.get()
        except TimeoutError:
            raise failures.of_silence(self._provider, silence) from None
        except UserError:
            raise NotSetUp(f"{self.name} cannot stream or call tools, so change TANONG_MODEL.") from None
        except AgentRunError as error:
            raise failures.of_error(error, self._provider, self.name) from None
        except (AttributeError, TypeError):  # the SDKs take an event of any shape on trust
            raise failures.unreadable(self._provider) from None

        if is_looping:  # a provider counts the tokens only at the end
            yield Usage(request_tokens(request), tokens_in([vars(part) for part in response.parts]))
        else:
            yield Usage(response.usage.input_tokens, response.usage.output_tokens)
        failure = None if is_looping else failures.of_finish(response, self._provider)
        if text := written.finish():
            yield Text(text)
        yield self._reply(response, written, said, failure, request.messages)

    async def _open(self, request: ModelRequest, stack: AsyncExitStack) -> StreamedResponse:
        tools = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=flatten(tool.parameters),
                strict=False,
            )
            for tool in request.tools
        ]
        # Retries are the loop's, which knows what the user has seen.
        options: dict[str, Any] = {"max_retries": 0, "timeout": self._settings.turn_seconds}
        options |= {} if request.allow_calls else {"tool_choice": "none"}
        options |= {} if self._settings.thinking == "auto" else {"thinking": self._settings.thinking}
        options |= {"openai": {"openai_store": False}, "anthropic": {"cache": True}}.get(
            self._provider.prefix, {}
        )
        return await stack.enter_async_context(
            model_request_stream(
                self._model,
                to_messages(request.system, request.messages, self._model.system),
                model_settings=cast(ModelSettings, options),
                model_request_parameters=ModelRequestParameters(function_tools=tools),
                instrument=False,
            )
        )

    def _reply(
        self,
        response: theirs.ModelResponse,
        written: WrittenCalls,
        said: str,
        failure: ModelError | None,
        history: Sequence[Message],
    ) -> Message:
        """The reply as it goes back to the provider. Raises if nothing of it can be used."""
        parts = [ours for part in response.parts for ours in from_part(part, written.tools)]
        if written.found:
            parts = [part for part in parts if not isinstance(part, Text) or part.thought]
            parts += [Text(said), *written.calls()]
        parts = [p for p in parts if not isinstance(p, Text) or p.text.strip() or (p.thought and p.signature)]
        reply = Message("model", tuple(with_unique_ids(parts, history)))
        # Calls that came whole before the length limit can still be run.
        if failure and not (isinstance(failure, CutShort) and reply.calls):
            raise failure
        if (written.found or response.tool_calls) and not reply.calls:
            raise failures.malformed(self.name)
        return reply

    async def close(self) -> None:
        async with self._model:  # on leaving, it closes a client that it made itself
            await self._client.aclose()


def _text_of(event: theirs.ModelResponseStreamEvent) -> str:
    match event:
        case theirs.PartStartEvent(part=theirs.TextPart(content=text)):
            return str(json_safe(text))
        case theirs.PartDeltaEvent(delta=theirs.TextPartDelta(content_delta=text)):
            return str(json_safe(text))
    return ""


def _is_looping(
    event: theirs.ModelResponseStreamEvent, stream: StreamedResponse, written: WrittenCalls
) -> bool:
    if isinstance(event, theirs.PartEndEvent):
        parts = [ours for part in stream.get().parts for ours in from_part(part, written.tools)]
        calls = [part for part in parts if isinstance(part, ToolCall)]
    else:
        calls = written.calls() if "}" in _text_of(event) else []
    return len(calls) - len({call.key for call in calls}) > _REPEATS
