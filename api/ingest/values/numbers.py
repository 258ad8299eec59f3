"""Reading a column as numbers."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from ...sql.quoting import literal
from ..context import IngestContext
from ..notes import listing, quoted
from .number_forms import FLAG, NumberForm, is_currency, number_form, possible_form
from .shapes import ColumnReading, ColumnValues

Forms = Mapping[str, NumberForm]

_NEVER_SUMMED = re.compile(
    r"(\w+ )*(phone|telephone|tel|mobile|cellphone|fax|telefon|telefono|zip|zipcode|postcode|postal|plz|iban"
    r"|isbn|ssn|ean|upc|barcode|version|ip)( (no|nr|num|number|code|address|#))?"
    r"|(\w+ )*(account|acct|card|contact) (no|nr|num|number|#)"
)
_KEY_WORDS = frozenset({"id", "code", "no", "nr", "number", "#", "sku", "ref", "reference", "key", "invoice"})
_QUANTITY = re.compile(
    r"\b(amount|budget|cost|price|revenue|sales|salary|income|value|total|population|views|likes|followers"
    r"|subscribers|downloads|users|volume)\b"
)
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w/-]+|\d+(-\d+){2,}")
_CASTABLE = re.compile(r"-?\d+(\.\d+)?")
_MAX_SCALE = 9
_MARK_NAMES = {".": "point", ",": "comma"}


def forms_of(values: ColumnValues) -> dict[str, NumberForm]:
    forms = {shape: form for shape in values.shapes if (form := possible_form(shape))}
    sure = {shape: form for shape, form in forms.items() if number_form(shape)}
    if not (_QUANTITY.search(" ".join(values.words)) or any(not form.whole for form in sure.values())):
        forms = sure
    if values.name.isascii() and any(shape[0] in "▲▼▽" for shape in values.shapes):
        # Outside Japan, triangles point the way that a figure moved.
        forms = {shape: form for shape, form in forms.items() if form.sign != "△"}
    if any(form.power for form in forms.values()):  # beside 500k, 1.2m is not in metres
        forms |= {s: replace(f, unit="", power=6) for s, f in forms.items() if f.unit in ("m", "mm", "MM")}
    if any(form.power == 5 for form in forms.values()):  # beside lakhs, Cr is crores
        forms |= {shape: replace(f, sign="", power=7) for shape, f in forms.items() if f.sign == "CR"}
    return forms


def proven_marks(values: ColumnValues, forms: Forms) -> Counter[str]:
    """For each decimal mark, how many values make sense with it alone."""
    marks: Counter[str] = Counter()
    for shape, form in forms.items():
        if len(form.marks) == 1:
            marks[form.marks] += values.shapes[shape]
    return marks


def are_codes(values: ColumnValues, forms: Forms) -> bool:
    """Whether the values are identifiers, such as phone numbers or zip codes, which must stay text."""
    others = values.shapes.keys() - forms.keys()
    keyed = values.words[-1] in _KEY_WORDS
    marked = any(form.unit or form.power or re.search("[.,]", form.body) for form in forms.values())
    if _NEVER_SUMMED.fullmatch(" ".join(values.words)):
        dotted = values.words[-1] in ("version", "ip", "address")
        # A "Phone" or "Mobile" column of small or priced figures is an expense or a count.
        short = all(len(form.body) < 7 for form in forms.values()) and not re.search(
            "zip|post|plz|no|nr|num|#", " ".join(values.words).replace("phone", "")
        )
        if dotted or not (marked or short):
            return True
    if keyed and (others or any(form.exponent or len(form.marks) == 1 for form in forms.values())):
        return values.words[-1] not in ("number", "invoice") or not marked
    if marked:
        return False
    for form in forms.values():
        padded = form.body[0] == "0" and len(form.body) > 1 and form.sign != "-"
        if padded or len(form.body) > 15 or (form.sign == "+" and len(form.body) > 8):
            return True
        if form.exponent[1:].isdigit() and (others or form.exponent[0] == "E"):
            return True
    return any(_CODE.fullmatch(shape) for shape in others)


def read_numbers(
    context: IngestContext, values: ColumnValues, forms: Forms, usual_mark: str, sure: bool
) -> ColumnReading:
    """`usual_mark` settles values like `1.234` when their own column cannot. Unless `sure`, it is a guess."""
    marks, remarks = _marks(context, values, forms, usual_mark, sure)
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
    if signs == {"CR"}:
        remarks.append("every amount is marked CR, for credit or crore, and that was taken off")
    if any(form.power for form in forms.values()):
        remarks.append("shortened numbers were multiplied out, as 1.5M is to 1500000, so they may be rounded")

    units = _units(forms)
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
    if flagged := [shape for shape, form in forms.items() if form.flagged]:
        beside += (("original", values.by_shape(dict.fromkeys(flagged, values.sql))),)
        remarks.append("footnote marks were taken off the numbers, and are kept in a column beside them")
    if kind == "BIGINT" and unit and is_currency(unit):
        kind = _type_for([*sizes, (1, 2)])
    fits = len(forms) == len(values.shapes) and not any(form.exponent for form in forms.values())
    sql = f"TRY_CAST({text} AS {kind})"
    if kind == "DOUBLE" and not fits:
        sql = f"nullif(nullif({sql}, 'inf'::DOUBLE), '-inf'::DOUBLE)"
    return ColumnReading(kind, sql, unit, tuple(remarks), fits, beside)


def why_text(values: ColumnValues, forms: Forms) -> tuple[str, ...]:
    """A remark for a column that stays text, although it looks like amounts."""
    possible = {shape: form for shape in values.shapes if (form := possible_form(shape))}
    if 2 * values.count(possible) < values.count(values.shapes) or (forms and are_codes(values, forms)):
        return ()
    seats = any(form.power == 9 for shape, form in possible.items() if shape not in forms)
    if seats or all(form.whole for form in possible.values()):
        return ()
    return ("many values look like numbers, but too many are not plainly so, and all were kept as text",)


def _marks(
    context: IngestContext, values: ColumnValues, forms: Forms, usual: str, sure: bool
) -> tuple[dict[str, str], list[str]]:
    """The decimal mark of each shape that can be read, and what was guessed on the way."""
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
        return marks, []
    remarks = []
    if len(proven) > 1:
        remarks.append("both a point and a comma were read as the decimal mark")
    elif "," in proven:
        remarks.append("the comma was read as the decimal mark")
    if doubtful and len(proven) != 1 and not (sure and mark == "." and "," not in "".join(doubtful)):
        example = re.sub(r"\d+([.,])\d+", r"1\g<1>234", doubtful[0])
        meaning = "a little over one" if mark in example else "over a thousand"
        remarks.append(
            f"a number such as {example} was read as {meaning}, with the {_MARK_NAMES[mark]} as the decimal "
            "mark; if that is wrong, read the file again with the other decimal mark"
        )
    return marks, remarks


def _plain(value: str, shape: str, form: NumberForm, mark: str, negative: bool) -> str:
    """SQL that rewrites the value as text that DuckDB can cast to a number."""
    if _CASTABLE.fullmatch(shape) and (mark == "." or "." not in shape):
        return value
    if form.flagged:
        value = f"regexp_replace({value}, {literal(FLAG)}, '')"
    if form.exponent:
        digits = f"regexp_extract({value}, '[\\d.,]+[eE][+-]?\\d+')"
    else:
        if "." in form.unit or form.power:
            value = f"regexp_replace({value}, '(\\pL)\\.', '\\1')"
        digits = f"regexp_replace({value}, '[^\\d{mark}]+', '', 'g')"
    digits = f"replace({digits}, ',', '.')" if mark == "," else digits
    digits += f" || 'e{form.power}'" if form.power else ""
    return f"'-' || {digits}" if negative else digits


def _units(forms: Forms) -> dict[str, str]:
    """Each shape's unit, with one spelling for `kg`, `KG` and `kgs`, or for `₱`, `P` and `PHP`."""
    same = {"p": "₱", "php": "₱", "eur": "€", "gbp": "£", "usd": "$", "us$": "$", "$ usd": "$", "℃": "°c"}
    same |= {"rs": "₹", "rs.": "₹", "inr": "₹", "円": "¥", "jpy": "¥", "￥": "¥", "\\": "¥"}
    spellings: dict[str, str] = {}
    units = {}
    for shape, form in forms.items():
        key = same.get(form.unit.lower(), form.unit.lower().rstrip("."))
        units[shape] = spellings.setdefault(key.removesuffix("s") if len(key) > 2 else key, form.unit)
    return units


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
    return "DOUBLE" if whole > 18 or scale > _MAX_SCALE else _type_for([(max(whole, 1), max(scale, 0))])
