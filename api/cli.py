"""The `tanong` command. This file declares its arguments; the work is in `terminal/`, which loads on demand."""

import gc
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from . import __version__
from .cli_options import with_reading_options
from .ingest.manifest import ReadOptions

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Files = Annotated[
    list[str] | None, typer.Argument(help="Data files, folders of them, semantic models, or databases' URLs.")
]
Sample = Annotated[bool, typer.Option("--sample", help="Add the made-up sample data.")]
Project = Annotated[str | None, typer.Option(help="Work in this project, by its name or id.", metavar="NAME")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tanong {__version__}")
        raise typer.Exit


@app.callback()
def tanong(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Chat with your data files and databases."""


@app.command()
@with_reading_options
def serve(
    options: ReadOptions,
    files: Files = None,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, set TANONG_TOKENS or TANONG_PUBLIC.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    sample: Sample = False,
) -> None:
    """Serve the chat page and the API. FILES are shared, read-only, with every conversation."""
    from .terminal import launch
    from .terminal.serve import run_server

    launch.run(run_server(launch.paths(files, sample), options, host, port))


@app.command()
@with_reading_options
def ask(
    options: ReadOptions,
    words: Annotated[
        list[str], typer.Argument(metavar="[FILES]... QUESTION", help="Files, then the question.")
    ],
    sample: Sample = False,
    project: Project = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole answer as JSON.")] = False,
) -> None:
    """Ask one question."""
    from .terminal import launch
    from .terminal.chat import run_ask, run_ask_as_json

    paths, question = launch.split(words, sample, "question")
    launch.run((run_ask_as_json if as_json else run_ask)(paths, options, question, project))


@app.command()
@with_reading_options
def chat(
    options: ReadOptions,
    files: Files = None,
    sample: Sample = False,
    project: Project = None,
) -> None:
    """Hold a conversation. Ctrl-C stops an answer; Ctrl-D or `exit` leaves."""
    from .terminal import launch
    from .terminal.chat import run_chat

    launch.run(run_chat(launch.paths(files, sample), options, project))


@app.command()
@with_reading_options
def sql(
    options: ReadOptions,
    words: Annotated[list[str], typer.Argument(metavar="[FILES]... SQL", help="Files, then one statement.")],
    format: Annotated[Format, typer.Option(help="csv and json give every row.")] = Format.table,
    source: Annotated[str | None, typer.Option(help="Where to run it: files, or a database's name.")] = None,
    sample: Sample = False,
    project: Project = None,
) -> None:
    """Run one read-only query. This needs no key."""
    from .terminal import launch
    from .terminal.sql import run_sql

    paths, statement = launch.split(words, sample, "SQL")
    launch.run(run_sql(paths, options, statement, format.value, source, project))


@app.command()
@with_reading_options
def mcp(
    options: ReadOptions,
    files: Files = None,
    session: Annotated[
        str | None,
        typer.Option(help="The conversation that its analyses are recorded in.", show_default="mcp"),
    ] = None,
    sample: Sample = False,
    project: Project = None,
) -> None:
    """Offer the tools to an MCP client, over standard input and output."""
    from .terminal import launch
    from .terminal.mcp import run_mcp

    launch.run(run_mcp(launch.paths(files, sample), options, session, project))


@app.command()
@with_reading_options
def report(
    options: ReadOptions,
    name: Annotated[str, typer.Argument(help="A project's name or id.")],
    files: Annotated[
        list[str] | None, typer.Argument(help="What `serve` was given, if the saved questions read it.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A file, a folder for NAME.html, or - for standard output.")
    ] = Path(),
    sample: Sample = False,
) -> None:
    """Run a project's saved questions, and write them as one HTML file. This needs no key."""
    from .terminal import launch
    from .terminal.report import run_report

    launch.run(run_report(name, launch.paths(files, sample), options, output))


@app.command("eval")
def evaluate(
    cases: Annotated[
        Path | None, typer.Argument(help="A YAML file of conversations and their right answers.")
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Run the cases that come with the sample data.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option(help="The JSON report. By default, CASES.report.json here.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the JSON report in place of the table.")
    ] = False,
    resume: Annotated[
        bool | None,
        typer.Option(help="Keep the report's scored cases. By default, only if it is unfinished."),
    ] = None,
    rpm: Annotated[
        int | None, typer.Option(min=1, help="Stay under this many requests to the model a minute.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(help="Ask this project's saved questions, without showing their SQL.", metavar="NAME"),
    ] = None,
) -> None:
    """Measure accuracy on your own questions. This spends quota."""
    from .terminal import launch
    from .terminal.eval import run_eval

    launch.run(run_eval(cases, sample, output, as_json, resume, rpm, project))


@app.command()
def doctor(
    urls: Annotated[
        list[str] | None, typer.Argument(help="Databases to check, besides those that are set.")
    ] = None,
) -> None:
    """Check databases, stores and a worker, then hold a short conversation with the model (three requests)."""
    from .terminal import launch
    from .terminal.doctor import run_doctor

    launch.run(run_doctor(urls or []))


def main() -> None:
    # Imports make many objects and free few, so until `launch.finish_loading` the collector runs seldom.
    gc.set_threshold(200_000)
    # httpx loads its own command line, with rich and pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    app(prog_name="tanong")
