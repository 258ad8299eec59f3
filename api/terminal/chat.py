"""`tanong ask` and `tanong chat`."""

import asyncio
import json
import signal
import sys
from contextlib import closing, suppress

from ..conversations.exchange import Question
from ..conversations.records import SessionRef
from ..core import Core
from ..errors import KeyMissing, TanongError
from ..events import coalesce
from ..ingest.manifest import ReadOptions
from ..sql.result import FILES
from . import databases, launch, piped, screen
from .answer_view import AnswerView
from .databases import Inputs


async def _turn(core: Core, ref: SessionRef, text: str, suggest: bool) -> tuple[int, bool]:
    """Gives the exit code, and whether the reply was a "which one?"."""
    turn, loop = await core.ask(ref, Question(text)), asyncio.get_running_loop()
    before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(turn.stop))
    try:
        with screen.keys_unseen(), closing(AnswerView(suggest)) as view:
            async for batch in turn.events():
                for event in coalesce(batch):
                    view.show(event)
    finally:
        signal.signal(signal.SIGINT, before)
    outcome = await turn.wait()
    exchange = outcome.exchange
    if isinstance(outcome.failure, KeyMissing) and not suggest:  # `chat` has said so at its start
        screen.aside(core.model_status().key_terms)
    if exchange.ending == "stopped":
        return launch.INTERRUPTED, False
    return 0 if exchange.success else launch.exit_code(outcome.failure), bool(exchange.data("clarification"))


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


async def run_ask_as_json(files: Inputs, options: ReadOptions, question: str, project: str | None) -> int:
    from ..client.answer import answer_json

    async with (
        launch.open_core(files, options, model=True, project=project) as core,
        launch.conversation(core, project) as ref,
    ):
        outcome = await (await core.ask(ref, Question(question))).wait()
    print(json.dumps(answer_json(outcome.exchange), ensure_ascii=False))
    return 0 if outcome.exchange.success else launch.exit_code(outcome.failure)


async def run_ask(files: Inputs, options: ReadOptions, question: str, project: str | None) -> int:
    async with (
        launch.open_core(files, options, model=True, project=project) as core,
        launch.conversation(core, project) as ref,
    ):
        if any(map(piped.is_stdin, files)):
            piped.listen_to_the_terminal()
        code, asking = await _turn(core, ref, question, suggest=False)
        while asking and sys.stdin.isatty() and sys.stdout.isatty() and (reply := _next_question()):
            code, asking = await _turn(core, ref, reply, suggest=False)
        return code


async def run_chat(files: Inputs, options: ReadOptions, project: str | None) -> int:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing and history)
    async with (
        launch.open_core(files, options, model=True, project=project) as core,
        launch.conversation(core, project) as ref,
    ):
        if any(map(piped.is_stdin, files)):
            piped.listen_to_the_terminal()
        listing = await core.files.tables(await core.dataset(ref))
        for name, source in core.databases.sources.items():
            screen.aside(f"{name}: {source.language.title}, {databases.size(core, name)}")
        for table in (table for table in listing.tables if table.source == FILES):
            screen.aside(f"{table.name}: {table.stored.rows:,} rows, {len(table.stored.columns)} columns")
        if not (model := core.model_status()).name:
            screen.aside(
                f"Type help for what works now. For the rest, set {model.key_variable} ({model.key_page})."
            )
            screen.aside(model.key_terms)
        if listing.suggestions:
            screen.aside("Try: " + "  |  ".join(listing.suggestions))
        while question := _next_question():
            try:
                await _turn(core, ref, question, suggest=True)
            except TanongError as error:
                screen.error(str(error))
    return 0
