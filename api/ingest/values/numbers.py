"""Reading a column as numbers."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from ...sql.quoting import literal
from ...text.phrases import listing, quoted
from ..context import IngestContext
from . import name_hints
from .number_forms import NumberForm, is_currency, possible_form, unit_key
from .shapes import ColumnReading, ColumnValues

Forms = Mapping[str, NumberForm]

_CASTABLE = re.compile(r"-?\d+(\.\d+)?")
_MAX_SCALE = 9
_MARK_NAMES = {".": "point", ",": "comma"}


def forms_of(values: ColumnValues) -> dict[str, NumberForm]:
    forms = {shape: form for shape in values.shapes if (form := possible_form(shape))}
    forms = _borne_out(values, forms)
    if values.name.isascii() and any(shape.startswith(("▲", "▼", "▽")) for shape in values.shapes):
        # Outside Japan, triangles point the way that a figure moved.
        forms = {shape: form for shape, form in forms.items() if form.sign != "△"}
    if any(form.power for form in forms.values()):  # beside 500k, 1.2m is not in metres
        forms |= {s: replace(f, unit="", power=6) for s, f in forms.items() if f.unit in ("m", "mm", "MM")}
    if any(form.power == 5 for form in forms.values()):  # beside lakhs, Cr is crores
        forms |= {shape: replace(f, sign="", power=7) for shape, f in forms.items() if f.sign == "CR"}
    return forms


def _borne_out(values: ColumnValues, forms: Forms) -> dict[str, NumberForm]:
    """Without the tentative forms that the rest of the column does not make numbers of."""
    sure = {shape: form for shape, form in forms.items() if not form.tentative}
    named = name_hints.amount(values)
    marked = any(not form.whole for form in sure.values())
    units = {unit_key(form.unit) for form in sure.values()}
    # Amounts differ in length, and codes seldom do.
    lengths = {len(form.body) for form in forms.values()}
    varied = len(lengths) > 1 and max(lengths) > 2
    # Beside £1.20, 50p is pence. Beside 1.5M, 2 b is billions.
    scaled = any(form.power or is_currency(form.unit) for form in sure.values())
    letters = {form.flag.strip() for form in forms.values() if form.flag[-1:].isalpha()}
    flags = 3 * values.count(sure) >= values.count(forms) or len(letters) > 1

    def holds(shape: str, form: NumberForm) -> bool:
        if form.flag[-1:].isalpha():
            seat = form.whole and len(form.body) < 4 and form.flag.isupper()
            evident = form.flag[0] == " " or (flags and not (form.whole and name_hints.numbering(values)))
            return not scaled and (named or (evident and not seat))
        if form.unit and not form.flag:
            return named or unit_key(form.unit) in units or (varied and " " in shape)
        if shape[0] in "'’":
            return named or bool(sure)
        return marked or name_hints.quantity(values)

    return {shape: form for shape, form in forms.items() if shape in sure or holds(shape, form)}


def proven_marks(values: ColumnValues, forms: Forms) -> Counter[str]:
    """For each decimal mark, how many values make sense with it alone."""
    marks: Counter[str] = Counter()
    for shape, form in forms.items():
        if len(form.marks) == 1:
            marks[form.marks] += values.shapes[shape]
    return marks


def read_numbers(
    context: IngestContext, values: ColumnValues, forms: Forms, usual_mark: str, sure: bool
) -> ColumnReading:
    """`usual_mark` settles values like `1.234` when their own column cannot. Unless `sure`, it is a guess."""
    marks, remarks, doubts = _marks(context, values, forms, usual_mark, sure)
    forms = {shape: forms[shape] for shape in marks}
    signs = {form.sign for form in forms.values()}
    # A card statement marks only its credits, and a bank statement its debits or both.
    side = "DR" if "DR" in signs else "CR"
    negative = set() if signs == {"CR"} else {"-", "()", "△", side}
    texts = {
        shape: _plain(values.sql, shape, form, marks[shape], form.sign in negative)
        for shape, form in forms.items()
    }
    text = values.by_shape(texts)
    sizes = [form.digits(marks[shape]) for shape, form in forms.items()]
    kind = _type_for(sizes)
    if any(form.exponent for form in forms.values()):
        kind = _type_with_exponents(context, values, text)
    if "()" in signs:
        remarks.append("numbers in brackets were read as negative")
    remarks += [
        f"amounts marked {sign} were read as negative" for sign in (side, "△") if sign in signs & negative
    ]
    if side == "CR" and side in signs and signs & {"-", "()"} and not values.forced:
        doubts.append(
            "amounts marked CR were read as negative, though others have a sign of their own, so they may be "
            "positive; set column_types to number if negative is right"
        )
    if signs == {"CR"}:
        remarks.append("every amount is marked CR, for credit or crore, and that was taken off")
    if any(form.power for form in forms.values()):
        remarks.append("shortened numbers were multiplied out, as 1.5M is to 1500000, so they may be rounded")

    units = _units(forms, values.hint.unit)
    beside: tuple[tuple[str, str], ...] = ()
    named = sorted(set(units.values()) - {""})
    if len(named) > 1 or (named == ["%"] and any(not units[s] and s != "0" for s in units)):
        beside = (("unit", values.by_shape({s: literal(unit) for s, unit in units.items() if unit})),)
        remarks.append(
            f"the numbers are not all in one unit ({listing(map(quoted, named))}), so do not add them up "
            "without the unit, which is in a column beside them"
        )
    elif named == ["%"]:
        remarks.append("the % sign was taken off, so 12.5 means 12.5%")
    elif named:
        remarks.append(f"{quoted(named[0])} was taken off the numbers")
    unit = named[0] if named and not beside else None
    if flagged := [shape for shape, form in forms.items() if form.flag]:
        beside += (("original", values.by_shape(dict.fromkeys(flagged, values.sql))),)
        remarks.append("footnote marks were taken off the numbers, and are kept in a column beside them")
    if kind == "BIGINT" and unit and (is_currency(unit) or unit_key(unit) in "₱r"):
        kind = _type_for([*sizes, (1, 2)])
    fits = len(forms) == len(values.shapes) and not any(form.exponent for form in forms.values())
    sql = f"TRY_CAST({text} AS {kind})"
    if kind == "DOUBLE" and not fits:
        sql = f"nullif(nullif({sql}, 'inf'::DOUBLE), '-inf'::DOUBLE)"
    return ColumnReading(kind, sql, unit, tuple(remarks), fits, beside, doubts=doubts)


def _marks(
    context: IngestContext, values: ColumnValues, forms: Forms, usual: str, sure: bool
) -> tuple[dict[str, str], list[str], list[str]]:
    """The decimal mark of each shape that can be read, with the remarks and the doubts about it."""
    proven, chosen = proven_marks(values, forms), context.options.decimal_mark
    mark = chosen or (proven.most_common(1)[0][0] if proven else usual)
    marks, doubtful = {}, []
    for shape, form in forms.items():
        if values.hint.native and _CASTABLE.fullmatch(form.body):
            marks[shape] = "."
        elif mark in form.marks:
            marks[shape] = mark
            doubtful += [form.body] if form.ambiguous else []
        elif not chosen:
            marks[shape] = form.marks
    if chosen:
        return marks, [], []
    correction = "set decimal_mark to say which is right"
    if len(proven) > 1:
        return marks, [], [f"both a point and a comma were read as the decimal mark; {correction}"]
    if proven or not doubtful:
        return marks, ["the comma was read as the decimal mark"] * ("," in proven), []
    example = re.sub(r"\d+([.,])\d+", r"1\g<1>234", doubtful[0])
    told = (
        f"a number such as {example} was read as {'a little over one' if mark in example else 'over a thousand'}"
        f", with the {_MARK_NAMES[mark]} as the decimal mark; {correction}"
    )
    # Money seldom has three decimals, and 950 belongs beside 1,234 only if that is over a thousand.
    money = any(is_currency(unit_key(form.unit)) or is_currency(form.unit) for form in forms.values())
    bare = {len(form.body) for form in forms.values() if form.body.isdigit()}
    if mark in example:
        backed = sure and not (3 in bare or (money and bare))
    else:
        backed = sure or (mark == "." and (money or min(bare, default=4) < 4))
    if not backed:
        return marks, [], [told]
    return marks, [told] * (mark == "," or "," in "".join(doubtful)), []


def _plain(value: str, shape: str, form: NumberForm, mark: str, negative: bool) -> str:
    """SQL that rewrites the value as text that DuckDB can cast to a number."""
    if _CASTABLE.fullmatch(shape) and (mark == "." or "." not in shape):
        return value
    if form.flag:
        value = f"left({value}, {len(shape) - len(form.flag)})"
    if form.exponent:
        digits = f"regexp_extract({value}, '[\\d.,]+[eE][+-]?\\d+')"
    else:
        if "." in form.unit or form.power:
            value = f"regexp_replace({value}, '(\\pL)\\.', '\\1')"
        digits = f"regexp_replace({value}, '[^\\d{mark}]+', '', 'g')"
    digits = f"replace({digits}, ',', '.')" if mark == "," else digits
    digits += f" || 'e{form.power}'" if form.power else ""
    return f"'-' || {digits}" if negative else digits


def _units(forms: Forms, shown: str | None) -> dict[str, str]:
    """Each shape's unit, in one spelling. Beside written units, a bare number has the one that its cell shows."""
    bare = shown if shown and any(form.unit for form in forms.values()) else ""
    spellings: dict[str, str] = {}
    return {s: spellings.setdefault(unit_key(f.unit or bare), f.unit or bare) for s, f in forms.items()}


def _type_for(sizes: list[tuple[int, int]]) -> str:
    whole = max((before for before, _ in sizes), default=1)
    scale = max((after for _, after in sizes), default=0)
    if not scale and whole <= 18:
        return "BIGINT"
    # A long fraction is some program's double, unless it has more digits than a double can hold.
    beyond_double = any(before > 1 and before + after > 18 for before, after in sizes)
    if whole + scale > 36 or (scale > _MAX_SCALE and not beyond_double):
        return "DOUBLE"
    # DuckDB does not widen the product of two 18-digit decimals, so those are only for short numbers.
    return f"DECIMAL({18 if whole + scale <= 9 and scale <= 4 else 38},{scale})"


def _type_with_exponents(context: IngestContext, values: ColumnValues, text: str) -> str:
    """A shape does not show how far an exponent moves the point, so the values are queried."""
    whole, scale = context.row(
        rf"""
        SELECT max(length(regexp_extract(t, '\d+')) + e),
            max(length(rtrim(regexp_extract(t, '\.(\d+)', 1), '0')) - e)
        FROM (
            SELECT {text} AS t, coalesce(TRY_CAST(regexp_extract(t, '[eE](.+)', 1) AS INTEGER), 0) AS e
            FROM {values.rows}
        )
        """
    )
    return (
        "DOUBLE"
        if whole is None or whole > 18 or scale > _MAX_SCALE
        else _type_for([(max(whole, 1), max(scale, 0))])
    )
