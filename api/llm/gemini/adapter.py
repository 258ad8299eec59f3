"""The adapter for Gemini: the only module that sees `google.genai`.

It calls `generate_content_stream` and keeps no history. The SDK's chats and automatic function calling
store one model content for each chunk, which the service then rejects.
"""

import asyncio
import base64
import hashlib
import json
import logging
import warnings
from collections.abc import AsyncIterator
from typing import Any

import httpx
from google import genai
from google.auth.exceptions import GoogleAuthError
from google.genai import errors, types

from ...errors import ModelError
from ...events import JsonObject
from ...settings import Settings
from ...text.json_safe import json_safe
from ..base import ModelRequest, NotSetUp, Refused, ToolSpec, Transient, Usage
from ..messages import Part, Text, ToolCall
from . import failures as failures
from .connection import Connection, unreachable
from .history_rules import first_broken_rule
from .key import PROVIDER
from .request_body import declaration, request_body

logger = logging.getLogger("tanong")


def _from_part(part: types.Part) -> Part:
    signature = base64.b64encode(part.thought_signature).decode() if part.thought_signature else None
    if call := part.function_call:
        return ToolCall(call.name or "unnamed", call.args or {}, call.id or None, signature)
    return Text(json_safe(part.text or ""), signature, bool(part.thought))


def _from_usage(usage: types.GenerateContentResponseUsageMetadata) -> Usage:
    written = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
    return Usage(usage.prompt_token_count or 0, written)


def _to_config(body: JsonObject) -> types.GenerateContentConfigDict:
    """The SDK lays `extra_body` over the request that it has built, in place of the `contents` it was given.

    As the SDK's own types, the history and tools would be validated and converted anew for each round, which
    costs more than all else that the server does in a turn.
    """
    return {"http_options": {"extra_body": body}, "automatic_function_calling": {"disable": True}}


class Gemini:
    """The `LanguageModel` for Gemini, on the Developer API or on Vertex AI."""

    provider = PROVIDER

    def __init__(self, settings: Settings, key: str | None) -> None:
        """This blocks. `key` may be None only with Vertex AI."""
        self.name = settings.model
        identity = (settings.model, key, settings.use_vertex and settings.vertex_project)
        self.fingerprint = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
        self._settings = settings
        self._declarations: dict[tuple[str, ...], JsonObject] = {}
        # New finish reasons appear all the time, and the SDK warns of each one that it does not know.
        warnings.filterwarnings("ignore", r".* is not a valid \w+$", module=r"google\.genai\..*")
        self._key, self._key_is_pasted = key, not (settings.gemini_api_key or settings.use_vertex)
        self._connection = connection = Connection()
        vertex: dict[str, Any] = {"project": settings.vertex_project, "location": settings.vertex_location}
        try:
            self._client = genai.Client(
                vertexai=bool(settings.use_vertex),
                api_key=None if settings.use_vertex and settings.vertex_project else key,
                **(vertex if settings.use_vertex and (settings.vertex_project or not key) else {}),
                http_options=types.HttpOptions(
                    base_url=None if settings.use_vertex else settings.gemini_base_url,
                    api_version=None if settings.use_vertex else "v1beta",
                    httpx_client=connection.blocking,
                    httpx_async_client=connection.client,
                    async_client_args={"ssl": connection.certificates},
                ),
            )
        except (GoogleAuthError, ValueError):
            raise NotSetUp(_VERTEX) from None

    async def stream(self, request: ModelRequest) -> AsyncIterator[Part | Usage]:
        if rule := first_broken_rule(request.messages):
            logger.error("a history broke the rule that %s, and was not sent", rule)
            raise Refused(failures.BAD_HISTORY)
        declarations = list(map(self._declaration, request.tools))
        finish, usage = None, None
        try:
            chunks = await self._client.aio.models.generate_content_stream(
                model=self.name,
                contents=types.Content(),
                config=_to_config(request_body(request, declarations, self._settings.thinking)),
            )
            # Old streams put STOP on every chunk, so only the end of the body ends the reply.
            while chunk := await self._next(chunks):
                if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
                    raise failures.of_block(chunk.prompt_feedback.block_reason.value)
                usage = chunk.usage_metadata or usage
                for candidate in (chunk.candidates or [])[:1]:
                    finish = candidate.finish_reason or finish
                    for part in (candidate.content and candidate.content.parts) or []:
                        yield _from_part(part)
        except errors.APIError as error:
            raise self._refusal(error.code or 500, error.details) from None
        except (httpx.ConnectError, httpx.ProxyError, httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
            raise unreachable(error) from None
        except (httpx.LocalProtocolError, UnicodeEncodeError):  # a key that cannot go in a header
            raise self._refusal(401, None) from None
        except (httpx.HTTPError, ValueError):  # the SDK's ValueErrors: half an event, or not JSON at all
            raise Transient(failures.CUT) from None
        except GoogleAuthError:
            raise NotSetUp(_VERTEX) from None
        if usage:
            yield _from_usage(usage)
        if failure := failures.of_finish(finish and finish.value):
            raise failure

    def _refusal(self, status: int, body: Any) -> ModelError:
        text = json.dumps(body, default=str)
        text = text.replace(self._key, "[the key]") if self._key else text
        return failures.of_status(status, text, self.name, self._key_is_pasted)

    def _declaration(self, tool: ToolSpec) -> JsonObject:
        key = (tool.name, *tool.parameters.get("properties", ()))  # a tool may be offered without an argument
        if key not in self._declarations:
            self._declarations[key] = declaration(tool)
        return self._declarations[key]

    async def _next(
        self, chunks: AsyncIterator[types.GenerateContentResponse]
    ) -> types.GenerateContentResponse | None:
        try:
            async with asyncio.timeout(self._settings.silence_seconds):
                return await anext(chunks, None)
        except TimeoutError:
            raise failures.of_silence(self._settings.silence_seconds) from None

    async def close(self) -> None:
        await self._connection.close()


_VERTEX = "Vertex AI needs Google credentials and GOOGLE_CLOUD_PROJECT, and these are missing or refused."
