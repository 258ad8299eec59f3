"""`tanong mcp`."""

from ..conversations.records import SessionRef
from ..core import Core
from ..errors import InvalidRequest
from ..ingest.manifest import ReadOptions
from ..mcp_server import serve_stdio
from ..owners import LOCAL_OWNER
from ..settings import load_settings
from . import databases, launch, piped
from .databases import Inputs


async def run_mcp(files: Inputs, options: ReadOptions, session: str) -> int:
    if any(map(piped.is_stdin, files)):
        raise InvalidRequest("The MCP client speaks on standard input, so name a file in place of -.")
    ref, (settings, paths) = SessionRef(LOCAL_OWNER, session), databases.add_to(load_settings(), files)
    with piped.as_files(paths, settings) as real_files:
        core = Core(settings, real_files, options)
        try:
            await launch.load_files(core)
            launch.finish_loading()
            await serve_stdio(core, ref)
        finally:
            await core.close()
    return 0
