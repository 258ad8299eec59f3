"""The ASGI application, and its streaming chat route."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from . import __version__
from .chat import extract_clean_response
from .core import Core
from .errors import TanongError
from .ingest.manifest import ReadOptions
from .lru import LruCache
from .mcp_server import HttpEndpoint
from .routes import (
    chat,
    databases,
    exports,
    files,
    instructions,
    page,
    projects,
    reports,
    results,
    sessions,
    status,
)
from .routes.access import Access
from .routes.depends import in_a_project
from .routes.middleware import RequestMiddleware, on_error
from .routes.schemas import ChatBody, Refusal
from .routes.stream import TurnStream, server_is_exiting
from .settings import Settings, load_settings

__all__ = ["app", "create_app", "extract_clean_response", "stream_text"]


async def stream_text(body: ChatBody, request: Request, html: bool = False) -> Response:
    """Ask a question, and get the answer as it is written. The turn goes on if the client drops."""
    turn = await chat.start_turn(request, body.id, body.question())
    return TurnStream(turn.events(), html, outlive=turn.wait)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    cleanup = None
    with suppress(TanongError):  # each request then meets the same failure, and tells it
        core = app.state.core = app.state.core or app.state.open_core()
        core.warm()
        cleanup = asyncio.create_task(core.run_cleanup_loop())
    try:
        yield
    finally:
        if cleanup:
            cleanup.cancel()
        if core_in_use := app.state.core:
            app.state.core = None
            await core_in_use.close()


def _log_turns() -> None:
    """Each turn's line is written to standard error, unless the host has set up logging of its own."""
    logger = logging.getLogger("tanong")
    if logger.level == logging.NOTSET:
        logger.setLevel(logging.INFO)
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())


def create_app(
    settings: Settings | None = None, *, shared: Sequence[Path] = (), options: ReadOptions | None = None
) -> FastAPI:
    """An application. `shared` files are read with `options`, and every session sees them."""
    settings = settings or load_settings()
    refusals: dict[int | str, dict[str, Any]] = {
        kind: {"model": Refusal, "description": "One plain sentence."} for kind in ("4XX", "5XX")
    }
    # The interactive docs pages load their scripts from a CDN, so only the schema is served.
    app = FastAPI(
        title="Tanong",
        version=__version__,
        lifespan=_lifespan,
        docs_url=None,
        redoc_url=None,
        responses=refusals,
    )
    app.state.settings = settings
    app.state.access = access = Access(settings)
    app.state.page_assets = LruCache(2)  # the page's own files, and Plotly
    app.state.core = None
    app.state.open_core = lambda: Core(settings, shared, options, server_is_exiting)

    app.add_api_route(
        "/api/chat",
        stream_text,
        methods=["POST"],
        tags=["chat"],
        response_class=Response,
        responses=chat.STREAM,
    )
    for module in (chat, sessions, projects, reports, databases, status, page):
        app.include_router(module.router)
    # Exports come before results, whose id would otherwise swallow the `.csv`.
    for module in (files, instructions, exports, results):
        app.include_router(module.router, prefix="/api/sessions/{id}")
        app.include_router(module.router, prefix="/api/projects/{id}", dependencies=[Depends(in_a_project)])
    app.router.routes.append(Route("/mcp", HttpEndpoint(), methods=["POST"]))
    for kind in (TanongError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, on_error)
    app.add_middleware(RequestMiddleware, settings=settings, access=access)
    if access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_credentials=True,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[
                "x-vercel-ai-ui-message-stream",
                "x-request-id",
                "retry-after",
                "content-disposition",
                "x-tanong-as-of",
                "x-tanong-notice",
            ],
        )
    _log_turns()
    return app


app = create_app()
