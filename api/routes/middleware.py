"""What every request passes through: its caller is identified, its body capped, and its failure put in words."""

import asyncio
import logging
import re
import secrets
from collections.abc import Mapping
from dataclasses import replace

from fastapi.exceptions import RequestValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import (
    InvalidRequest,
    RateLimited,
    StoreError,
    TanongError,
    Unauthorized,
    Unavailable,
    error_location,
)
from ..settings import MB, Settings
from ..text.json_safe import json_safe
from .access import VISITOR_COOKIE, Access, Caller
from .depends import core_of
from .stream import server_is_exiting

logger = logging.getLogger("tanong")
# Data lives under these paths, and all of it needs an owner unless it is listed as open.
_GUARDED = ("/api/", "/chat/", "/mcp")
_OPEN = ("/api/health", "/api/sign-in")
_UPLOAD = re.compile(r"/api/(sessions|projects)/[^/]+/files")


def _error_response(
    request: Request, sentence: str, status: int, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    caller: Caller | None = getattr(request.state, "caller", None)
    sentence = caller.worded(sentence) if caller else sentence
    return JSONResponse({"error": json_safe(sentence)}, status, headers)


def refusal(request: Request, error: TanongError) -> JSONResponse:
    headers = {}
    if error.status == 429:
        headers["Retry-After"] = str(error.retry_after if isinstance(error, RateLimited) else 60)
    if isinstance(error, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    return _error_response(request, str(error), error.status, headers)


async def on_error(request: Request, error: Exception) -> Response:
    """The handler for the framework's own exceptions, and ours."""
    if isinstance(error, HTTPException):
        sentence = {
            400: "The request's body could not be read as JSON.",
            404: "There is nothing at this address; /openapi.json lists the routes.",
            405: f"This route does not take {request.method} requests.",
        }.get(error.status_code, error.detail)
        return _error_response(request, sentence, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"][1:]))
        if problem["type"] == "json_invalid" or not where:
            return refusal(
                request, InvalidRequest("The body must be a JSON object, sent as application/json.")
            )
        reason = problem["msg"].removeprefix("Value error, ")
        return refusal(
            request, InvalidRequest(f"{where[:100]} is not valid: {reason[:1].lower()}{reason[1:]}.")
        )
    assert isinstance(error, TanongError)
    return refusal(request, error)


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response.set_cookie(name, value, max_age=seconds, secure=secure, httponly=True, samesite="lax")


class RequestMiddleware:
    """Wraps the whole application, so that no route can be added without these checks."""

    def __init__(self, app: ASGIApp, settings: Settings, access: Access) -> None:
        self._app = app
        self._settings = settings
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        request.state.request_id = request_id = secrets.token_hex(8)
        path = "/" + scope["path"].removeprefix(scope.get("root_path", "") + "/").lstrip("/")
        caller: Caller | None = None
        started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                headers.update({"X-Request-Id": request_id, "X-Content-Type-Options": "nosniff"})
                headers.setdefault("Cache-Control", "no-store")
                # The cookie goes only on uncached responses, or a cache could give two visitors the same one.
                if caller and caller.visitor_cookie and "no-store" in headers["Cache-Control"]:
                    seconds = int(self._settings.visitor_idle_days * 86400) + 86400
                    set_cookie(request, carrier := Response(), VISITOR_COOKIE, caller.visitor_cookie, seconds)
                    headers.append("Set-Cookie", carrier.headers["Set-Cookie"])
            await send(message)

        try:
            request.state.caller = caller = await self._identify(request, path)
            if path.startswith(_GUARDED) and path not in _OPEN:
                if caller.refusal:
                    raise caller.refusal
                caller.check_identity(request)
            await self._app(
                scope,
                receive if _UPLOAD.fullmatch(path) else self._capped(request, receive),
                send_with_headers,
            )
        except ClientDisconnect:
            return
        except asyncio.CancelledError:
            if not server_is_exiting():
                raise
            # uvicorn's shutdown timeout has passed. It would answer with a bare 500 and log a stack trace.
            if not started:
                closing = Unavailable("The server is shutting down, so try again in a moment.")
                await refusal(request, closing)(scope, receive, send_with_headers)
        except Exception as error:
            if not isinstance(error, TanongError):
                logger.error("request=%s failed with %s", request_id, error_location(error))
                error = TanongError(f"Something went wrong on our side (request {request_id}).")
            if not started:
                await refusal(request, error)(scope, receive, send_with_headers)

    async def _identify(self, request: Request, path: str) -> Caller:
        """The page's files are the same for everyone, so a sign-in is neither looked up nor counted for them."""
        sign_in = self._access.sign_in_of(request) if path.startswith(_GUARDED) else None
        caller = self._access.identify(request, sign_in)
        try:
            if sign_in and await (await core_of(request)).is_signed_out(sign_in.id):
                return self._access.identify(request, None)
        except StoreError as error:
            return replace(caller, refusal=error)
        return caller

    def _capped(self, request: Request, receive: Receive) -> Receive:
        limit, received = self._settings.max_body_mb * MB, 0
        declared = request.headers.get("content-length", "")

        async def receive_within_limit() -> Message:
            nonlocal received
            if not (declared.isdecimal() and int(declared) > limit):
                message = await receive()
                if (received := received + len(message.get("body", b""))) <= limit:
                    return message
            # FastAPI turns any other exception here into a 400.
            raise HTTPException(
                413, f"A request can be {self._settings.max_body_mb:g} MB at most (TANONG_MAX_BODY_MB)."
            )

        return receive_within_limit
