"""The reading options on the command line. Every command that takes files has them all."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any

import typer

from .errors import InvalidRequest
from .ingest.manifest import ReadOptions


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


def _flag(help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="Reading options", **more)


def _read_options(
    header_row: Annotated[int | None, _flag("The header's row, from 1; 0 for no header.", min=0)] = None,
    date_order: Annotated[DateOrder | None, _flag("How to read a date such as 03/04/2025.")] = None,
    decimal_mark: Annotated[str | None, _flag("The decimal mark: a point or a comma.")] = None,
    encoding: Annotated[str | None, _flag("The encoding of text files, such as windows-1252.")] = None,
    delimiter: Annotated[str | None, _flag("The character between cells, or the word tab.")] = None,
    skip_rows: Annotated[list[str] | None, _flag("Rows to leave out, such as 3,7-9.", metavar="ROWS")] = None,
    keep_rows: Annotated[list[str] | None, _flag("Rows to keep as data.", metavar="ROWS")] = None,
    fill_down: Annotated[
        list[str] | None, _flag("A column whose empty cells take the value above.", metavar="COLUMN")
    ] = None,
    column_type: Annotated[
        list[str] | None, _flag("A column's type, such as zip=text.", metavar="COLUMN=TYPE")
    ] = None,
    hidden: Annotated[
        list[str] | None, _flag("A column that the model may not read; '' for none.", metavar="COLUMN")
    ] = None,
    visible: Annotated[
        list[str] | None, _flag("A column that it may read although it looks secret.", metavar="COLUMN")
    ] = None,
    sheet: Annotated[str | None, _flag("The one sheet that --header-row is for.")] = None,
    sheets: Annotated[
        str | None, _flag('Options by sheet, such as {"Jan": {"header_row": 3}}.', metavar="JSON")
    ] = None,
) -> ReadOptions:
    given = {name: value for name, value in locals().items() if value is not None}
    if not given:
        return ReadOptions()
    from .ingest.option_schema import options_from_text  # pydantic is slow to import

    if not all("=" in pair for pair in column_type or ()):
        raise typer.BadParameter("write it as COLUMN=TYPE", param_hint="--column-type")
    given["column_types"] = dict(pair.rsplit("=", 1) for pair in given.pop("column_type", ()))
    given |= {name: ",".join(given[name]) for name in given.keys() & {"skip_rows", "keep_rows"}}
    if hidden:
        given["hidden"] = list(filter(None, hidden))
    if delimiter in ("tab", "\\t"):
        given["delimiter"] = "\t"
    try:
        return options_from_text(given)
    except InvalidRequest as error:
        raise typer.BadParameter(str(error)) from None


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the flags in place of the command's parameter `options`, which gets them as one value."""
    flags = inspect.signature(_read_options).parameters
    own = [
        parameter for name, parameter in inspect.signature(command).parameters.items() if name != "options"
    ]

    @wraps(command)
    def run(**arguments: Any) -> None:
        options = _read_options(**{name: arguments.pop(name) for name in flags})
        command(options=options, **arguments)

    parameters = [*own, *flags.values()]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
