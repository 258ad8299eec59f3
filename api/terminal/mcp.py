"""`tanong mcp`."""

from ..conversations.records import SessionRef
from ..core import Core
from ..errors import InvalidRequest
from ..ingest.manifest import ReadOptions
from ..mcp_server import DEFAULT_SESSION, serve_stdio
from ..owners import LOCAL_OWNER, digest
from ..settings import load_settings
from . import databases, launch, piped
from .databases import Inputs


async def run_mcp(files: Inputs, options: ReadOptions, session: str | None, project: str | None) -> int:
    if any(map(piped.is_stdin, files)):
        raise InvalidRequest("The MCP client speaks on standard input, so name a file in place of -.")
    settings, paths = databases.add_to(load_settings(), files)
    with piped.as_files(paths, settings) as real_files:
        core = Core(settings, real_files, options)
        try:
            # Each project has a conversation of its own, so that the plain one never sees a project's data.
            found = await launch.find_project(core, project)
            default = f"{DEFAULT_SESSION}-{digest(found.id)}" if found else DEFAULT_SESSION
            ref = SessionRef(LOCAL_OWNER, default if session is None else session)
            if found:
                await core.projects.add_conversation(found, ref.id)
            launch.warn_of_hidden(options, project)
            await launch.load_files(core)
            launch.finish_loading()
            await serve_stdio(core, ref)
        finally:
            await core.close()
    return 0
