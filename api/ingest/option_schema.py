"""Reading options as they come from outside: as JSON, as a form's fields, or from the command line."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from ..errors import InvalidRequest
from ..text.json_safe import json_safe
from .manifest import ReadOptions

_MAX_ROWS = 10_000
_COLUMN_LISTS = ("fill_down", "hidden", "visible")
_Name = Annotated[str, AfterValidator(json_safe)]
_Rows = Annotated[list[Annotated[int, Field(ge=1, le=10**9)]], Field(max_length=_MAX_ROWS)]
_ROW_RANGE = re.compile(r"\s*(\d{1,10})\s*(?:-\s*(\d{1,10})\s*)?", re.ASCII)


class _Common(BaseModel):
    header_row: int | None = Field(None, ge=0, le=10**9, description="From 1; 0 for a file with no header.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    column_types: dict[_Name, _Name] = {}
    sheet: _Name | None = Field(None, description="The one table that `header_row` is for, by its label.")
    skip_rows: _Rows = Field([], description="Rows to leave out, numbered as `header_row` is.")
    keep_rows: _Rows = Field([], description="Rows to keep as data, whatever they look like.")
    fill_down: list[_Name] = Field([], description="Columns in which an empty cell takes the value above it.")
    hidden: list[_Name] | None = Field(
        None, description="Columns that no model may read, besides those that look secret. `[]` hides none."
    )
    visible: list[_Name] = Field([], description="Columns that a model may read although they look secret.")
    encoding: _Name | None = Field(None, max_length=100, description="Of a text file, such as windows-1252.")
    delimiter: _Name | None = Field(
        None, max_length=10, description="The character between a text file's cells."
    )


class SheetOptions(_Common):
    """One sheet's own options."""

    model_config = ConfigDict(extra="forbid")


class ReadingOptions(_Common):
    """A person's corrections to our guesses about a file."""

    sheets: dict[_Name, SheetOptions] = Field({}, description="Options for one sheet, by its name.")

    def options(self) -> ReadOptions:
        return ReadOptions.from_json(self.model_dump(include=set(ReadingOptions.model_fields)))

    @classmethod
    def of(cls, options: ReadOptions) -> "ReadingOptions":
        stored = asdict(options)
        own = SheetOptions.model_fields
        sheets = {name: {key: sheet[key] for key in own} for name, sheet in stored["sheets"].items()}
        return cls.model_validate(stored | {"sheets": sheets})


def options_from_text(given: Mapping[str, Any]) -> ReadOptions:
    """Options whose lists and objects are JSON text. Rows may also be written `3,7-9`, and one column by its name."""
    values = {name: value for name, value in given.items() if value not in ("", None)}
    for name in values.keys() & {"column_types", "sheets", "skip_rows", "keep_rows", *_COLUMN_LISTS}:
        if isinstance(text := values[name], str):
            values[name] = (
                _rows(text) if name.endswith("_rows") else [text] if name in _COLUMN_LISTS else text
            )
            with suppress(ValueError, RecursionError):
                if text.lstrip().startswith(("[", "{")):
                    values[name] = json.loads(text)
    try:
        return ReadingOptions.model_validate(values).options()
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(str(part) for part in problem["loc"] if not isinstance(part, int))
        raise InvalidRequest(f"The option {where[:100]} is not valid: {problem['msg'].lower()}.") from None


def _rows(text: str) -> list[int | str]:
    """A piece that is no row or range stays as it is, for the validator to name."""
    rows: list[int | str] = []
    for piece in text.split(","):
        span = _ROW_RANGE.fullmatch(piece)
        numbers = range(int(span[1]), int(span[2] or span[1]) + 1)[: _MAX_ROWS + 1] if span else ()
        rows += numbers or [piece]
        if len(rows) > _MAX_ROWS:
            break
    return rows
