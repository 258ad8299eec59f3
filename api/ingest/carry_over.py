"""Options that were set for another file or reading: which are kept, and what the user is told."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from ..text.phrases import listing
from .manifest import ReadOptions

_UNSET = ReadOptions()
_ROWS = ("skip_rows", "keep_rows")
EVERY_OPTION = tuple(field.name for field in fields(ReadOptions))


@dataclass(frozen=True)
class Leeway:
    """Which options are dropped, and not refused, where they do not fit the file."""

    options: Sequence[str] = ()
    former_columns: Sequence[str] = ()
    """The columns of the last reading. An option that names one may be dropped, as a new header row renames it."""
    carried: Sequence[str] = ()
    """The options that were set on the file that this one replaces."""

    def notes(self, applied: ReadOptions, ignored: Sequence[str]) -> list[str]:
        notes = []
        if kept := [n for n in names_set(applied) if n in self.carried and n not in ("sheet", "sheets")]:
            notes.append(f"The corrections to the earlier file of this name were kept: {listing(kept, 10)}.")
        if rows := [name for name in _ROWS if name in self.carried]:
            notes.append(
                f"Row numbers do not carry over from the earlier file ({listing(rows)}), so take out or put "
                "back this file's rows anew."
            )
        if ignored:
            notes.append(f"These options do not fit this file, and were dropped: {listing(ignored, 10)}.")
        return notes


def names_set(options: ReadOptions) -> list[str]:
    """The options that are set, for the file or for any of its sheets."""
    every = [options, *options.sheets.values()]
    return [name for name in EVERY_OPTION if any(getattr(o, name) != getattr(_UNSET, name) for o in every)]


def carry_over(
    earlier: ReadOptions, given: ReadOptions, former_columns: Sequence[str]
) -> tuple[ReadOptions, Leeway]:
    """The options for a file that replaces another. One that is given takes the place of the earlier one."""
    explicit = set(names_set(given))
    if explicit & {"sheet", "header_row"}:
        explicit |= {"sheet", "header_row"}
    dropped: dict[str, Any] = {name: getattr(_UNSET, name) for name in (*explicit, *_ROWS)}
    sheets = {name: replace(own, **dropped) for name, own in earlier.sheets.items()}
    kept = replace(earlier, sheets={name: own for name, own in sheets.items() if own != _UNSET})
    options = replace(kept, **dropped | {name: getattr(given, name) for name in explicit})
    carried = [name for name in names_set(earlier) if name not in explicit]
    return options, Leeway(carried, former_columns, carried)
