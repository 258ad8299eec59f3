"""Checking reading options against a file, and working out those of one sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from ..errors import InvalidRequest
from ..text.phrases import listing, quoted
from .carry_over import Leeway
from .context import IngestContext, Misfit, OptionsMisfit
from .formats.decoding import check_encoding
from .grid import Grid
from .manifest import ReadOptions, Table
from .values.columns import TYPES

_UNSET = ReadOptions()
_COLUMN_OPTIONS = ("column_types", "fill_down", "hidden", "visible")


@dataclass(frozen=True)
class SheetRead:
    """What one grid turned out to hold, which is what its options must fit."""

    grid: Grid
    height: int
    tables: Sequence[Table]


def check_values(options: ReadOptions) -> None:
    """Refuse options that could fit no file."""
    if options.header_row is not None and options.header_row < 0:
        raise InvalidRequest("The header row is a row number from 1, or 0 if there is no header.")
    if options.date_order not in (None, "dmy", "mdy", "ymd"):
        raise InvalidRequest(f"The date order is dmy, mdy or ymd, not {quoted(str(options.date_order))}.")
    if options.decimal_mark not in (None, ".", ","):
        raise InvalidRequest(
            f"The decimal mark is a point or a comma, not {quoted(str(options.decimal_mark))}."
        )
    if options.encoding is not None:
        check_encoding(options.encoding)
    if (mark := options.delimiter) is not None and (len(mark) != 1 or mark in '"\r\n\0'):
        raise InvalidRequest(
            f"The delimiter is one character, other than a quotation mark or a line end, not {mark[:20]!r}."
        )
    for kind in options.column_types.values():
        if kind not in TYPES:
            raise InvalidRequest(f"{quoted(kind)} is not a column type; the types are {listing(TYPES, 10)}.")
    for option, numbers in _row_options(options):
        if min(numbers, default=1) < 1:
            raise InvalidRequest(f"Rows are numbered from 1, so {option} cannot hold {min(numbers)}.")
        if options.header_row in numbers:
            raise InvalidRequest(f"Row {options.header_row} cannot be both the header_row and in {option}.")
    if both := set(options.skip_rows) & set(options.keep_rows):
        raise InvalidRequest(f"Row {min(both)} cannot be in both skip_rows and keep_rows.")
    for name, own in options.sheets.items():
        if own.sheets:
            raise InvalidRequest(f"The options of the sheet {quoted(name)} cannot have sheets of their own.")
        check_values(own)


def for_sheet(options: ReadOptions, label: str | None) -> ReadOptions:
    """The sheet's own options, over those of the file."""
    if label is not None and options.sheet not in (None, label):
        options = replace(options, skip_rows=(), keep_rows=())
    if label is None or label not in options.sheets:
        return options
    own = options.sheets[label]
    settled = {own.header_row, *own.skip_rows, *own.keep_rows}
    given = {field.name: getattr(own, field.name) for field in fields(own)}
    changes: dict[str, Any] = {
        option: tuple(number for number in numbers if number not in settled)
        for option, numbers in _row_options(options)
    }
    if own.header_row is not None or options.header_row in settled:
        changes |= {"header_row": None, "sheet": None}
    changes |= {name: value for name, value in given.items() if value != getattr(_UNSET, name)}
    changes["column_types"] = options.column_types | own.column_types
    return replace(options, **changes)


def check_has_rows(context: IngestContext, grid: Grid) -> None:
    if grid.names is not None and context.options.header_row is not None and not grid.member:
        message = f"{context.name} names its own columns, so it has no header row to choose."
        raise OptionsMisfit(Misfit(message, "header_row", sheet=grid.label))


def check_carried_header(context: IngestContext, sheet: SheetRead) -> None:
    """A header's row number carries over from an earlier file only if that row has most of the same names."""
    if not context.options.header_row or "header_row" not in context.leeway.carried:
        return
    former = set(context.leeway.former_columns)
    for table in sheet.tables:
        meant = context.options.sheet in (None, sheet.grid.label, table.label)
        if meant and 2 * sum(column.name in former for column in table.columns) <= len(table.columns):
            raise OptionsMisfit(Misfit("The header has moved.", "header_row", sheet=sheet.grid.label))


def may_drop(misfit: Misfit, leeway: Leeway) -> bool:
    renamed = misfit.option in _COLUMN_OPTIONS and not leeway.carried
    former = {name.strip().lower() for name in leeway.former_columns}
    return misfit.option in leeway.options or (renamed and str(misfit.item).strip().lower() in former)


def check_fit(context: IngestContext, sheets: Sequence[SheetRead]) -> list[str]:
    """Refuse options that name what the file lacks. One for the whole file need only fit one of its sheets.

    A missing column stays in `hidden`, since it may come back. Gives a note on those.
    """
    misfits = list(_misfits(context.name, context.options, sheets, None))
    for name, own in context.options.sheets.items():
        if named := [sheet for sheet in sheets if sheet.grid.label == name]:
            misfits += _misfits(f"The sheet {quoted(name)} of {context.name}", own, named, name)
        else:
            message = no_sheet(context.name, name, [sheet.grid.label for sheet in sheets])
            misfits.append(Misfit(message, "sheets", name))
    absent = [one for one in misfits if one.option == "hidden" and may_drop(one, context.leeway)]
    if misfits := [one for one in misfits if one not in absent]:
        raise OptionsMisfit(*misfits)
    names = listing(dict.fromkeys(quoted(str(one.item)) for one in absent), 10)
    return (
        [f"There is no column {names} to hide. If it has another name now, the model can read it."]
        if names
        else []
    )


def no_sheet(file: str, name: str, labels: Sequence[str | None]) -> str:
    names = [quoted(label) for label in dict.fromkeys(labels) if label]
    known = f"it has {listing(names, 20)}" if names else "it holds a single table"
    return f"{file} has no sheet {quoted(name)}; {known}."


def without(options: ReadOptions, misfit: Misfit) -> tuple[ReadOptions, str]:
    """The options that are left without one that does not fit, and a phrase that names it."""
    own = options.sheets.get(misfit.sheet or "", _UNSET)
    held = getattr(own, misfit.option)
    if misfit.sheet and (held is not None if misfit.item is None else misfit.item in (held or ())):
        own, phrase = without(own, misfit)
        sheets = {name: o for name, o in (options.sheets | {misfit.sheet: own}).items() if o != _UNSET}
        return replace(options, sheets=sheets), f"{phrase} in the sheet {quoted(misfit.sheet)}"
    value = getattr(options, misfit.option)
    changes: dict[str, Any] = {misfit.option: None}
    if isinstance(value, dict):
        changes[misfit.option] = {key: item for key, item in value.items() if key != misfit.item}
        if misfit.option == "sheets" and (hidden := getattr(value.get(misfit.item), "hidden", None)):
            # The sheet may only have another name.
            changes["hidden"] = tuple(dict.fromkeys([*(options.hidden or ()), *hidden]))
    elif isinstance(value, tuple | list):
        changes[misfit.option] = tuple(item for item in value if item != misfit.item)
    elif misfit.option == "sheet":
        # Row numbers that were meant for one sheet must not spread to the others.
        changes |= {"header_row": None, "skip_rows": (), "keep_rows": ()}
    return replace(options, **changes), f"{misfit.option} {value if misfit.item is None else misfit.item!r}"


def _row_options(options: ReadOptions) -> list[tuple[str, Sequence[int]]]:
    return [("skip_rows", options.skip_rows), ("keep_rows", options.keep_rows)]


def _misfits(
    place: str, options: ReadOptions, sheets: Sequence[SheetRead], own: str | None
) -> Iterator[Misfit]:
    tables = [table for sheet in sheets for table in sheet.tables]
    names = {column.name.lower(): column.name for table in tables for column in table.columns}
    known = listing(map(quoted, names.values()), 20)
    for option in _COLUMN_OPTIONS:
        for name in dict.fromkeys(getattr(options, option) or ()):
            if name.strip().lower() not in names:
                message = f"{place} has no column {quoted(name)}; its columns are {known}. Correct {option}."
                yield Misfit(message, option, name, own)
    if options.delimiter is not None and not any(sheet.grid.delimiter for sheet in sheets):
        yield Misfit(f"{place} is not delimited text, so it takes no delimiter.", "delimiter", sheet=own)
    labels = [*(sheet.grid.label for sheet in sheets), *(table.label for table in tables)]
    if options.sheet is not None and options.sheet not in labels:
        yield Misfit(no_sheet(place, options.sheet, labels), "sheet", sheet=own)
        return
    meant = [
        sheet for sheet in sheets if own or not options.sheet or sheet.grid.label in (None, options.sheet)
    ]
    height = max((sheet.height for sheet in meant if sheet.grid.names is None), default=0)
    for option, numbers in _row_options(options):
        for number in sorted({number for number in numbers if number > height}):
            if height:
                message = f"{place} ends at row {height:,}, so {option} cannot hold row {number}."
            elif meant:
                message = f"{place} has records and no numbered rows, so it takes no {option}."
            else:
                message = f"Rows are numbered by sheet, so give {option} under the sheet's name in sheets."
            yield Misfit(message, option, number, own)
