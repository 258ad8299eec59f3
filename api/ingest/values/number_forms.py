"""The ways in which people write a number: its signs, its separators, its currency or unit."""

import re
from dataclasses import dataclass, replace

_CURRENCY_CODES = (
    "USD EUR GBP PHP JPY CNY RMB INR AUD CAD NZD SGD HKD CHF SEK NOK DKK PLN CZK HUF RON BRL MXN ZAR KRW IDR "
    "MYR THB VND TWD AED SAR TRY RUB ILS NGN KES Php php PhP Rs Rs. Rp Rp. RM kr kr. Kr zł Kč Ft "
    "lei Fr. 円 元 원 peso pesos Pesos dollars euros"
)
_UNITS = (
    "% ‰ ° °c °f ℃ ℉ mg g kg kgs t lb lbs oz mm cm m km in ft yd mi ml cl l gal m² m³ km² ㎡ ha sqm sqft "
    "ms s sec secs min mins h hr hrs hour hours day days week weeks month months yr yrs year years km/h kph "
    "mph m/s w kw mw wh kwh mwh v hz khz mhz ghz kb mb gb tb pa hpa kpa bar psi kcal cal pc pcs unit units "
    "pts ppm µm µg mg/l mg/dl bpm rpm db"
)
CURRENCIES = frozenset(_CURRENCY_CODES.split())
UNITS = frozenset(_UNITS.split())

_SAME_UNIT = {"p": "₱", "php": "₱", "eur": "€", "gbp": "£", "usd": "$", "us$": "$", "$ usd": "$", "℃": "°c"}
_SAME_UNIT |= {"rs": "₹", "rs.": "₹", "inr": "₹", "円": "¥", "jpy": "¥", "￥": "¥", "\\": "¥", "zar": "r"}
_SAME_UNIT |= {"p.": "₱", "peso": "₱", "pesos": "₱", "dollars": "$", "euros": "€"}
_CURRENCY_SIGN = re.compile(r"(?:[A-Z]{1,2})?\$|[¢-¥฿₠-₿￥＄￡\\]")  # Shift JIS has ¥ in place of \
_GAPS = " \u00a0\u202f\u2009"
_MINUS = "−–—‐‑-"  # the hyphen is last, where a character class takes it literally
_PARTS = re.compile(
    rf"(\D*?)(\d(?:[\d.,'’{_GAPS}]*\d)?|(?<![^\W\d])[.,]\d+)([eE][+-]?\d{{1,3}})?(\D*)", re.DOTALL
)
_WITH_POINT = re.compile(
    rf"(\d*|[1-9]\d{{0,2}}([,'’{_GAPS}])\d{{3}}(\2\d{{3}})*|[1-9]\d?(,\d\d)+,\d{{3}})(\.\d+)?"
)
_WITH_COMMA = re.compile(rf"(\d*|[1-9]\d{{0,2}}([.'’{_GAPS}])\d{{3}}(\2\d{{3}})*)(,\d+)?")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")  # a digit to Python, but not to DuckDB
_SIDE = re.compile(r"\s*\b(CR|DR)\.?$|(?<=\d)(CR|DR)$", re.IGNORECASE)
_POWERS = {
    **dict.fromkeys(("k", "K", "thousand", "千"), 3),
    "万": 4,
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 5),
    **dict.fromkeys(("M", "mn", "mio", "mio.", "million", "百万"), 6),
    **dict.fromkeys(("crore", "crores"), 7),
    **dict.fromkeys(("億", "亿"), 8),
    **dict.fromkeys(("B", "bn", "mrd", "mrd.", "billion"), 9),
    "trillion": 12,
}
_MULTIPLE = re.compile(r"(.*\d) ?([A-Za-z]+\.?|百万|[千万億亿])(\W*|円|元)")
_FLAG = re.compile(r" ?(\*{1,3}|[†‡]|\[\w\]|\(([efprEFPR]|(?i:est|prov|prelim|rev|approx)[a-z]*\.?)\))$")
# Statistical offices mark a figure as provisional, estimated, revised and so on.
_LETTER_FLAG = re.compile(r"(?<=[\d%])( [bcdefnprsuz]{1,3}|[bd]?[epru]{1,2}| ?[EPR])$")
_GLUED_CURRENCY = re.compile(r"([(-]?)([A-Za-z]{1,3}|P\.)(?: |(?=\d\d))([1-9][\d., ]*\)?)")


@dataclass(frozen=True)
class NumberForm:
    """The format of a number, as parsed from a shape such as `$9,999.99`."""

    body: str
    """The digits with their separators."""
    marks: str
    """The decimal marks under which the body makes sense: `.`, `,` or both."""
    sign: str
    """As written: nothing, `+`, `-`, `()`, `△`, `CR` or `DR`."""
    unit: str
    exponent: str
    power: int = 0
    """The power of ten that a word such as `million` stands for."""
    flag: str = ""
    """The mark of a footnote that follows it, with any space before that."""
    tentative: bool = False
    """By itself it could be something else: 12B a seat, P100 a part, 4* a hotel and 720p a screen."""

    @property
    def whole(self) -> bool:
        """It is digits alone, as an id could be."""
        return self.body.isdigit() and not (self.unit or self.exponent or self.power)

    @property
    def ambiguous(self) -> bool:
        return len(self.marks) == 2 and ("." in self.body or "," in self.body)

    def digits(self, mark: str) -> tuple[int, int]:
        """How many digits stand before and after the decimal mark."""
        before, _, after = self.body.partition(mark)
        return sum(map(str.isdigit, before)) + self.power, max(len(after) - self.power, 0)


def is_currency(text: str) -> bool:
    return text in CURRENCIES or bool(_CURRENCY_SIGN.fullmatch(text))


def number_form(shape: str) -> NumberForm | None:
    form = possible_form(shape)
    return None if not form or form.tentative else form


def possible_form(shape: str) -> NumberForm | None:
    """Like `number_form`, but also accepts the forms that are numbers only among other numbers."""
    if form := _plain_form(shape):
        return form
    if shape.startswith(("'", "’")):  # an export's guard against formulas, or a year as in '98
        form = _plain_form(shape[1:])
        return form and replace(form, tentative=form.whole and not form.sign)
    if flag := _FLAG.search(shape):
        form = _plain_form(shape[: flag.start()])
        return form and replace(form, flag=flag[0], tentative=form.whole and len(flag[0].strip()) < 4)
    if shape.startswith(("△", "▲")):
        form = _plain_form(shape[1:])
        return replace(form, sign="△") if form and not form.sign else None
    if flag := _LETTER_FLAG.search(shape):
        form = _plain_form(shape[: flag.start()])
        return form and replace(form, flag=flag[0], tentative=True)
    if (found := _GLUED_CURRENCY.fullmatch(shape)) and found[2].upper() in {"P", "P.", "R", *CURRENCIES}:
        form = _plain_form(found[1] + found[3])
        return form and replace(form, unit=found[2], tentative=True)
    if found := _MULTIPLE.fullmatch(shape):
        form = _plain_form(found[1] + found[3])
        power = _POWERS.get(found[2]) or _POWERS.get(found[2].lower())
        if form and found[2] == "m" and is_currency(form.unit):
            power = _POWERS["M"]
        if form and power and not form.exponent:
            # 3M is a company, and 293.1 K a temperature.
            tentative = not form.unit and bool(re.fullmatch(r"\d+[kKMB]|.* [KM]", shape))
            return replace(form, power=power, tentative=tentative)
    return None


def unit_key(unit: str) -> str:
    """One spelling for `kg`, `KG` and `kgs`, or for `₱`, `P` and `PHP`."""
    key = _SAME_UNIT.get(unit.lower(), unit.lower().rstrip("."))
    return key.removesuffix("s") if len(key) > 2 else key


def _plain_form(shape: str) -> NumberForm | None:
    side = _SIDE.search(shape)
    parts = _PARTS.fullmatch(shape[: side.start()] if side else shape)
    if not parts or _FOREIGN_DIGIT.search(shape):
        return None
    before, body, exponent, after = parts.groups("")
    marks = "." * bool(_WITH_POINT.fullmatch(body)) + "," * bool(_WITH_COMMA.fullmatch(body))
    after = re.sub(r"^([,.]| ?/)[-–]+", "", after)  # 12,- and 12/- are round prices
    around = f"{before}\0{after}"
    signs = re.sub(rf"[^()+{_MINUS}]", "", around)
    if signs == "()" and "(" in before and ")" in after:
        sign = "()"
    elif signs in ("", "+") and "+" not in after:
        sign = signs
    elif len(signs) == 1 and signs in _MINUS and not re.search(rf"[A-Za-z][{_MINUS}]\0", around):
        sign = "-"
    else:
        return None
    prefix, suffix = (part.strip(f"()+{_MINUS}{_GAPS}") for part in (before, after))
    if not marks or (side and sign) or not _is_unit(prefix, suffix, body, spaced=before + after):
        return None
    if side:
        sign = (side[1] or side[2]).upper()
    return NumberForm(body, marks, sign, f"{prefix} {suffix}".strip(), exponent)


def _is_unit(prefix: str, suffix: str, body: str, spaced: str) -> bool:
    apart = any(gap in spaced for gap in _GAPS)
    if prefix and suffix:
        return is_currency(prefix) and is_currency(suffix)
    if prefix.isascii() and prefix.isalpha():
        # P1,250.00 is pesos and CAD 200 is dollars, but P001 and CAD200 are codes.
        if prefix in ("P", "R"):
            return bool(re.search(r"[.,]\d\d", body))
        return prefix in CURRENCIES and (apart or not body.isdigit())
    if prefix:
        return is_currency(prefix) or prefix == "%"
    # 12L is a seat and 1990s a decade, and 5 M may be millions.
    if len(suffix) == 1 and suffix.isascii() and suffix.isalpha():
        return suffix in "gmh" or (apart and suffix in "tslLWV")
    return not suffix or is_currency(suffix) or suffix.lower() in UNITS
