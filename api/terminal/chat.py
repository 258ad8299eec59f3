"""`tanong ask` and `tanong chat`."""

import asyncio
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from ..analysis.suggestions import starters
from ..conversations.exchange import Question
from ..conversations.records import SessionRef
from ..core import Core
from ..errors import TanongError
from ..ingest.manifest import ReadOptions
from ..llm.gemini.failures import KEY_PAGE
from ..turns.task import STOPPED
from . import launch, screen
from .answer_view import AnswerView


async def _turn(core: Core, ref: SessionRef, text: str, suggest: bool) -> tuple[int, bool]:
    """Gives the exit code, and whether the reply was a "which one?"."""
    turn, loop = await core.turns.start(ref, Question(text)), asyncio.get_running_loop()
    before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(turn.interrupt, STOPPED))
    try:
        with screen.keys_unseen(), closing(AnswerView(suggest)) as view:
            async for batch in turn.log.read():
                for event in batch:
                    view.show(event)
    finally:
        signal.signal(signal.SIGINT, before)
    exchange = await turn.wait()
    if exchange.ending == "stopped":
        return launch.INTERRUPTED, False
    return 0 if exchange.success else launch.exit_code(turn.failure), bool(exchange.data("clarification"))


def _read_line() -> str:
    """Ctrl-C wipes what was typed, as in a shell. Only at an empty prompt does it end the conversation."""
    try:
        return input("\n> ").strip()
    except KeyboardInterrupt:
        editor = sys.modules.get("readline")
        if not (editor and editor.get_line_buffer().strip()):
            raise
        return ""


def _next_question() -> str | None:
    """None when the user leaves. It may block the loop, since nothing runs between two turns."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        while not (line := _read_line()):
            pass
    except (EOFError, KeyboardInterrupt):
        print()
        return None
    finally:
        signal.signal(signal.SIGINT, before)
    if not sys.stdin.isatty():
        print(screen.printable(line))
    return None if line.lower().lstrip("/") in ("exit", "quit") else line


async def run_ask(files: Sequence[Path], options: ReadOptions, question: str) -> int:
    async with launch.session(files, options, model=True) as (core, ref):
        code, asking = await _turn(core, ref, question, suggest=False)
        while asking and sys.stdin.isatty() and sys.stdout.isatty() and (reply := _next_question()):
            code, asking = await _turn(core, ref, reply, suggest=False)
        return code


async def run_chat(files: Sequence[Path], options: ReadOptions) -> int:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing and history)
    async with launch.session(files, options, model=True) as (core, ref):
        workspace = await core.library.workspace(ref)
        for table in workspace.tables:
            screen.aside(f"{table.name}: {table.stored.rows:,} rows, {len(table.stored.columns)} columns")
        if not core.models.name:
            screen.aside(
                f"Look-ups and plain totals work now. For the rest, set GEMINI_API_KEY ({KEY_PAGE})."
            )
        if examples := starters(workspace)[:3]:
            screen.aside("Try: " + "  |  ".join(examples))
        while question := _next_question():
            try:
                await _turn(core, ref, question, suggest=True)
            except TanongError as error:
                screen.error(str(error))
    return 0
