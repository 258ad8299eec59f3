"""`tanong mcp`."""

from collections.abc import Sequence
from pathlib import Path

from ..conversations.records import SessionRef
from ..core import Core
from ..ingest.manifest import ReadOptions
from ..mcp_server import serve_stdio
from ..owners import LOCAL_OWNER
from ..settings import load_settings
from . import launch


async def run_mcp(files: Sequence[Path], options: ReadOptions, session: str) -> int:
    ref = SessionRef(LOCAL_OWNER, session)
    core = Core(load_settings(), files, options)
    try:
        await launch.load_files(core)
        launch.finish_loading()
        await serve_stdio(core, ref)
    finally:
        await core.close()
    return 0
