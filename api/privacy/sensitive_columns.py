"""Which columns hold secrets, contact details or ids, judged from their names and the values in their profiles."""

import re
from collections.abc import Sequence

from ..ingest.manifest import Column, Table
from ..sql.types import is_integer
from ..text.names import name_in_words

_STORED_AS = r"( (hash|hashed|digest|salt|enc|encrypted|plain|plaintext|text|value|md5|sha|bcrypt|\d+))*"
_SECRET_NAME = re.compile(
    rf"""(?!(has|is|needs|uses|requires)\ )(.*\ )?
    (
        pass\ ?(word|phrase|code)s? | passwd | (pass|pwd?)\ ?hash | (password|passwd)(hash|digest|salt)
        | secret | (api|access|private|secret|signing|encryption|auth|license|ssh)\ ?keys?
        | (api|access|auth|refresh|session|bearer|reset|verification|csrf|oauth|remember)\ ?token
        | (recovery|backup|security)\ (code|answer)s? | connection\ string | totp | otp | m?pin | cv[vc] | ssn
        | (credit\ card|card|cc|social\ security)\ (number|num|no)
    ){_STORED_AS.replace(" ", "[ ]")}""",
    re.VERBOSE,
)
# These also name coins, nutrients, tickets, degrees and persons with disabilities, so the values decide.
_DOUBTFUL_NAME = re.compile(rf"(.* )?(token|salt|pwd?|pass|cookie|credentials?){_STORED_AS}")
_SURE_SECRET = re.compile(
    r"""^\$(2[abxy]?|argon2\w*|scrypt|pbkdf2[\w-]*|[156yPH])\$\S{8} | ^(pbkdf2|scrypt|argon2|bcrypt)[\w:-]*[$(]
    | ^\{S?SHA\d*\} | \b[sr]k[_-](live|test|proj|ant)[_-][\w-]{8} | \bsk-\w{20}
    | \bA[KS]IA[0-9A-Z]{16} | \bAIza[\w-]{30}
    | \b(gh[pousr]|github_pat|whsec)_\w{20} | \bglpat-[\w-]{16} | \bxox[abprs]-\w | \beyJ[\w-]{10,}(\.|…$)
    | -----BEGIN\ [A-Z\ ]*PRIVATE | ://[^\s/:@]+:[^\s/@]+@""",
    re.VERBOSE,
)
_RANDOM = re.compile(
    r"(?=.*\d)(?=.*[a-f])[0-9a-f]{32,}…?|(?=.*\d.*\d)(?=(.*[a-z]){4})(?=(.*[A-Z]){4})[A-Za-z0-9+/_-]{32,}=*…?"
)
_CARD = re.compile(r"(4|5[1-5]|2[2-7]|3[47]|6[05])\d{12,17}")
_SOCIAL_SECURITY = re.compile(r"\d{3}-\d\d-\d{4}")
_ID_NAME = re.compile(r"(.* )?(\w*id|ids|ref|reference|serial|number|num|no|sku|key)")
_CHECKSUM_NAME = re.compile(
    r"\b(commit|sha|checksum|etag|tx|transaction|block|file|row|content|path|name|slug|url)\b"
)
_FLAG = re.compile("(?i)y|n|yes|no|true|false|oo|hindi")
_OPAQUE = re.compile(r"\S{6,}")

_BY_LOOK = {
    "emails": re.compile(r"[^\s@]+@[^\s@]+\.\w{2,}"),
    "URLs": re.compile(r"([a-z][a-z0-9+.-]*://|www\.)\S+"),
    "IP addresses": re.compile(r"\d{1,3}(\.\d{1,3}){3}(/\d+)?|([0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}"),
    "phone numbers": re.compile(
        r"\+\d[\d ().-]{7,18}|\(\d{2,4}\) ?[\d -]{6,12}|\d{3}[ .-]\d{3}[ .-]\d{4}|09\d\d[ -]?\d{3}[ -]?\d{4}"
    ),
    "ids": re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(0x)?[0-9a-f]{24,}…?"),
    "addresses": re.compile(
        r"(?i)\W?\d[\w/-]*,? .*\b(st|street|rd|road|ave|avenue|blvd|boulevard|dr|drive|ln|lane|hwy|brgy|barangay)\b.*"
    ),
}
_BY_NAME = {
    "emails": re.compile(r"(.* )?e ?mail( address)?( \d)?"),
    "URLs": re.compile(r"(.* )?(url|uri)"),
    "phone numbers": re.compile(
        r"(.* )?((tele|cell)?phone|mobile|tel|fax|telepono|contact)( (number|num|no))?( \d)?"
    ),
    "addresses": re.compile(
        r"(.* )?(address|addr|street|tirahan)( (line ?)?\d| billing| shipping| delivery| home)?"
    ),
}


def _words(name: str) -> str:
    """An acronym and a number are words too, as in `APIKey` and `address2`."""
    return name_in_words(re.sub(r"(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)", " ", name))


def _profiled_values(column: Column) -> list[str]:
    values = (column.minimum, column.maximum, *(value for value, _ in column.common))
    return [value for value in dict.fromkeys(values) if value]


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    return 2 * sum(pattern.fullmatch(value) is not None for value in values) > len(values)


def _is_card_number(text: str) -> bool:
    digits = re.sub("[ -]", "", text)
    if not _CARD.fullmatch(digits):
        return False
    luhn = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return sum(luhn) % 10 == 0


def is_secret(column: Column, table: Table) -> bool:
    """Whether it seems to hold passwords, keys, tokens, or the numbers of cards."""
    if not (column.type in ("VARCHAR", "UUID", "BLOB", "JSON") or is_integer(column.type)):
        return False
    name, seen = _words(column.name), _profiled_values(column)
    if _SECRET_NAME.fullmatch(name):
        # A flag, a pin's number on a chip or a percentage of trips on time is too short to be one.
        is_short = all(
            _FLAG.fullmatch(value) or (len(value) < 3 and is_integer(column.type)) for value in seen
        )
        return not (seen and is_short)
    if _DOUBTFUL_NAME.fullmatch(name) and not is_integer(column.type):
        is_varied = 2 * column.distinct > table.rows - column.nulls or column.distinct > 100
        if not seen or (is_varied and _mostly(_OPAQUE, seen)):
            return True
    if any(map(_SURE_SECRET.search, seen)) or _mostly(_SOCIAL_SECURITY, seen):
        return True
    if len(seen) > 2 and all(map(_is_card_number, seen)):
        return True
    keys = {*table.primary_key, *(own for key in table.foreign_keys for own in key.columns)}
    names_a_thing = (
        column.name in keys or _CHECKSUM_NAME.search(name) or (_ID_NAME.fullmatch(name) and name != "key")
    )
    return _mostly(_RANDOM, seen) and not names_a_thing


def contact_or_id(column: Column) -> str | None:
    """`emails`, `ids` and so on, if its values only tell rows apart, so that listing them helps no query."""
    name, seen = _words(column.name), _profiled_values(column)
    if is_integer(column.type):
        is_long = bool(seen) and all(len(value) >= 7 for value in seen)
        if is_long and _BY_NAME["phone numbers"].fullmatch(name):
            return "phone numbers"
        return "ids" if re.fullmatch(r"(.* )?(id|ids)", name) else None
    if column.type not in ("VARCHAR", "UUID") or not seen:
        return None
    if kind := next((kind for kind, pattern in _BY_LOOK.items() if _mostly(pattern, seen)), None):
        return kind
    # Under such a name, "Yes" and "No" or "Android" and "iPhone" are still categories.
    has_digits = _mostly(re.compile(r"(?s).*\d.*"), seen)
    for kind, pattern in _BY_NAME.items():
        if pattern.fullmatch(name) and (
            has_digits or (kind != "phone numbers" and _mostly(re.compile("(?s).{12,}"), seen))
        ):
            return kind
    is_code = has_digits and _mostly(re.compile(r"\S{5,}"), seen)
    return "ids" if is_code and _ID_NAME.fullmatch(name) else None
