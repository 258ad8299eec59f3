"""Doubts about a column that stays text, although much of it looks like numbers or dates."""

import re
from collections.abc import Collection

from ...text.months import month_number
from ...text.phrases import quoted
from . import name_hints
from .date_forms import date_form
from .identifiers import numbers_are_codes
from .number_forms import NumberForm, number_form, possible_form
from .shapes import ColumnValues, shape_of

_FIGURE = re.compile(r"[(+-]?([<>≤≥~≈±▲▼△▽=$€£¥₱₹]* ?|(?:USD|EUR|GBP|PHP) )[+-]?(\d+(?:[.,]\d+)*)(\D{0,16})")
_FRACTION = re.compile(r"(\d+ )?\d/\d\d?")
# Bands such as 25-34, sizes such as XL, and codes such as 12B or PC 17599.
_LABEL = re.compile(
    r"\d+ ?[-–] ?\d+|\d+\+|[A-Z]{1,2}|\d?X+[SL]|\d{1,3} ?[A-Fa-f]|\d+[A-Z]\d*|[A-Z][A-Z./]*[ -]?\d.*"
)
_NUMERIC_DATE = re.compile(r"(\d\d?([-/. ])\d\d?\2\d{4})\W?[\d:. ]*[A-Za-z]{0,4}")
_PART_OF_DATE = re.compile(
    r"(^| )(\d\d?\D+(\d\d?\D+)?(\d\d|\d{4})(?![\d./-])|\d\d?/\d$|\d{8}\D|\d{4}-\d\d-\d\d)"
)
_FEW_WORDS = 2


def doubt_about(values: ColumnValues, noun: str, odd: Collection[str] = ()) -> str:
    """`noun` is `number` or `date`, and `odd` holds the shapes that stood in the way."""
    cells = [cell for cell in values.sample if cell]
    example = next((cell for cell in cells if shape_of(cell) in odd), cells[0] if cells else "")
    return (
        f"{noun}s were left as text because of values such as {quoted(example)}, so they sort and compare as "
        f"text; set column_types to {noun} to convert those that fit, or to text if that is right"
    )


def doubts(values: ColumnValues) -> tuple[str, ...]:
    if (odd := _among_dates(values)) is not None:
        return (doubt_about(values, "date", odd),)
    if (odd := _among_numbers(values)) is not None:
        return (doubt_about(values, "number", odd),)
    return ()


def _among_numbers(values: ColumnValues) -> set[str] | None:
    """The shapes that are not plain numbers, if the column is one of numbers."""
    plain = {
        shape: form for shape in values.shapes if "9" in shape or "0" in shape if (form := number_form(shape))
    }
    odd = values.shapes.keys() - plain.keys()
    figures = {*plain, *(shape for shape in odd if _is_figure(shape, among_numbers=bool(plain)))}
    if not _prevail(values, figures):
        return None
    if name_hints.amount(values):
        return odd
    whole = bool(plain) and all(form.whole for form in plain.values())
    if whole and (name_hints.numbering(values) or any(map(_LABEL.fullmatch, odd))):
        return None
    return None if _only_codes(values, plain) else odd


def _only_codes(values: ColumnValues, plain: dict[str, NumberForm]) -> bool:
    if name_hints.numbering(values) or any(shape.count(".") > 2 for shape in plain):
        return numbers_are_codes(values, plain)
    return numbers_are_codes(values.only(plain), plain)


def _is_figure(shape: str, *, among_numbers: bool) -> bool:
    """Whether it is a number with something about it that is not read, such as `<0.5` or `$12 each`."""
    if (form := possible_form(shape)) and (form.power in (3, 6) or (form.unit and " " in shape)):
        return True
    if among_numbers and _FRACTION.fullmatch(shape):
        return True
    if not (found := _FIGURE.fullmatch(shape)):
        return False
    before, digits, after = found.groups()
    # A capital starts a street or a title, as in "1.2 Scope".
    worded = bool(re.search(r"[A-Z][a-z]{2}", after))
    return not worded and (among_numbers or bool(before) or len(re.findall("[.,]", digits)) == 1)


def _among_dates(values: ColumnValues) -> set[str] | None:
    """The shapes that are not dates, if the column is one of dates."""
    plain = {shape for shape in values.shapes if date_form(shape)}
    odd = values.shapes.keys() - plain
    named = name_hints.date(values)
    dates = plain | {shape for shape in odd if _is_date_like(shape, named=named or bool(plain))}
    coded = name_hints.numbering(values) or (not named and any(map(_LABEL.fullmatch, odd - dates)))
    return odd if _prevail(values, dates) and not coded else None


def _is_date_like(shape: str, *, named: bool) -> bool:
    numbers, words = re.findall(r"\d+", shape), re.findall(r"[^\W\d_]{3,}", shape)
    if not numbers or len(words) > 3 or re.match(r"\d{4}(\D|$)", shape):  # the year first sorts well as text
        return False
    if named:
        return bool(_PART_OF_DATE.search(shape) and not possible_form(shape)) or any(map(month_number, words))
    with_year = any(len(number) == 4 for number in numbers)
    return bool(_NUMERIC_DATE.fullmatch(shape)) or (
        with_year and ":" in shape and any(map(month_number, words))
    )


def _prevail(values: ColumnValues, shapes: Collection[str]) -> bool:
    """They are most of the column, or all of it but for a word or two that stand for no value."""
    count, total = values.count(shapes), values.count(values.shapes)
    rest = [shape for shape in values.shapes if shape not in shapes]
    stand_ins = len(rest) <= _FEW_WORDS and not any(re.search(r"\d", shape) for shape in rest)
    return 2 * count > total or (stand_ins and count > 1 and 5 * count >= total)
