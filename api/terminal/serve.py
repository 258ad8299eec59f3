"""`tanong serve`."""

import asyncio
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core import Core
from ..errors import InvalidRequest, reason_of
from ..ingest.manifest import ReadOptions
from ..settings import Settings, load_settings
from ..stores.base import DiskFull
from . import databases, launch, piped, screen
from .databases import Inputs

if TYPE_CHECKING:
    from fastapi import FastAPI


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        reason = reason_of(error).split(" (")[0]
        raise InvalidRequest(
            f"Cannot listen on {host} port {port}: {reason}. Try another --port or --host."
        ) from None
    # Connections inherit this. Without it, each small event of a stream can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(settings: Settings) -> "FastAPI":
    from ..index import create_app

    return create_app(settings)


def _is_exiting() -> bool:
    from ..routes.stream import server_is_exiting

    return server_is_exiting()


async def run_server(inputs: Inputs, options: ReadOptions, host: str, port: int) -> int:
    settings, files = databases.add_to(load_settings(), inputs)
    with piped.as_files(files, settings) as real_files:
        return await _serve(settings, real_files, options, host, port)


async def _serve(
    settings: Settings, files: Sequence[Path], options: ReadOptions, host: str, port: int
) -> int:
    core = Core(settings, files, options, _is_exiting)
    core.warm(model=False)
    # A worker reads the files on one core while the web framework and the SDK load on another.
    reading = asyncio.create_task(launch.load_files(core))
    try:
        app = await asyncio.to_thread(_application, settings)
        app.state.core = core
        await core.load_model()
        try:
            await reading
        except DiskFull:  # only a running server lets anyone delete, and the next use reads them again
            screen.aside("The disk is full, so the shared files will be read once there is room.", "yellow")
        listener = _listen(host, port)
    except BaseException:
        reading.cancel()
        await asyncio.gather(reading, core.close(), return_exceptions=True)
        raise
    launch.finish_loading()
    shown = "127.0.0.1" if host == "0.0.0.0" else f"[{host}]" if ":" in host else host
    screen.aside(f"Tanong is at http://{shown}:{listener.getsockname()[1]}", "bold")
    if not (model := core.model_status()).name:
        screen.aside(f"Without {model.key_variable} ({model.key_page}), SQL, look-ups and plain totals work.")
        screen.aside(model.key_terms)
    if not (settings.tokens or settings.public or host in ("localhost", "::1") or host.startswith("127.")):
        screen.aside("Other machines get no data until TANONG_TOKENS or TANONG_PUBLIC is set.", "yellow")
    import uvicorn

    # The access log is off, since paths hold file and table names.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=5
    )
    connecting = asyncio.create_task(databases.connect(core, core.databases.names, required=False))
    await uvicorn.Server(config).serve([listener])
    connecting.cancel()
    return 0
