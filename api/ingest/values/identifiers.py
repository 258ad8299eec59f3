"""Telling identifiers, such as phone numbers and part codes, from numbers and dates. They stay text."""

import re
from collections import Counter
from collections.abc import Mapping

from . import name_hints
from .date_forms import DateForm
from .number_forms import NumberForm
from .shapes import ColumnValues

_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w/-]+|\d+(-\d+){2,}")
_GROUPS = re.compile(r"\d+([./-]\d+)+")
_ADDRESS = re.compile(r"\d+(\.\d+){3}")
_NUMBER = r"(no|nr|num|number|code|#)"
# The end of a name, and the shape that every number under it must have.
_KINDS = (
    (rf"(phone|telephone|tel|cellphone|fax|telefon|telefono)( {_NUMBER})?", r"\+?(\d ?){7,15}"),
    (rf"(mobile|contact) {_NUMBER}", r"\+?(\d ?){7,15}"),
    ("mobile", r"\+?(\d ?){10,15}"),
    (rf"(zip|zipcode|postcode|plz)( {_NUMBER})?|postal {_NUMBER}", r"(\d ?){4,9}"),
    (rf"(isbn|ssn|ean|upc|barcode)( {_NUMBER})?", r"\d{8,}"),
    (rf"(account|acct|card) {_NUMBER}", r"(\d ?){4,}"),
    ("ip( address)?", _ADDRESS.pattern),
)


def numbers_are_codes(values: ColumnValues, forms: Mapping[str, NumberForm]) -> bool:
    others = values.shapes.keys() - forms.keys()
    if forms and (_of_a_named_kind(values, forms) or _number_things(values, forms, others)):
        return True
    if any(map(_ADDRESS.fullmatch, others)) and all(map(_ADDRESS.fullmatch, forms)):
        return True
    if any(form.unit or form.power or re.search("[.,]", form.body) for form in forms.values()):
        return False
    for form in forms.values():
        padded = form.body[0] == "0" and len(form.body) > 1 and form.sign != "-"
        if padded or len(form.body) > 15 or (form.sign == "+" and len(form.body) > 8):
            return True
        if form.exponent[1:].isdigit() and (others or form.exponent[0] == "E"):
            return True
    return any(_CODE.fullmatch(shape) for shape in others)


def _of_a_named_kind(values: ColumnValues, forms: Mapping[str, NumberForm]) -> bool:
    name = " ".join(values.words)
    return any(
        re.search(rf"\b({ending})$", name) and all(re.fullmatch(pattern, shape) for shape in forms)
        for ending, pattern in _KINDS
    )


def _number_things(values: ColumnValues, forms: Mapping[str, NumberForm], others: set[str]) -> bool:
    """Whether a column that is named as a key also has a key's values."""
    if not name_hints.numbering(values) or any(f.unit or f.power or f.sign for f in forms.values()):
        return False
    if any(form.exponent == "E+99" for form in forms.values()):  # a long id that a spreadsheet cut short
        return True
    if any(_GROUPS.fullmatch(shape) or _CODE.fullmatch(shape) for shape in others):
        return True
    if all(form.whole for form in forms.values()):
        # Serial numbers are of one length, and begin alike.
        starts = {(len(cell), cell[0]) for cell in values.sample if cell and cell.isdigit()}
        return bool(others) and (name_hints.key(values) or (len(starts) == 1 and min(starts)[0] > 3))
    # Amounts have their decimals all padded or all trimmed, but section 1.10 follows 1.9.
    ragged = len({form.digits(".")[1] for form in forms.values() if "." in form.body}) > 1
    padded = any(re.search(r"\.\d+0$", cell) for cell in values.sample if cell)
    return ragged and (padded or values.words[-1] == "version")


def dates_may_be_codes(values: ColumnValues, forms: Mapping[str, DateForm]) -> bool:
    """Whether nothing but three small numbers, as in `1-2-19`, says that these are dates."""
    bare = all(form.short_year and form.separator and not form.clock for form in forms.values())
    return bool(forms) and bare and not name_hints.event(values)


def dates_are_codes(values: ColumnValues, forms: Mapping[str, DateForm], proofs: Counter[str]) -> bool:
    if values.words[-1] == "version" and any(form.separator == "." for form in forms.values()):
        return not all(len(shape) >= 10 for shape in forms)
    if not dates_may_be_codes(values, forms):
        return False
    slashed = all(form.separator == "/" for form in forms.values())
    return 10 * proofs["none"] > values.count(forms) or (name_hints.key(values) and not slashed)
