"""What people and spreadsheets write in place of a value."""

import re

_MISSING = frozenset(
    {"n/a", "na", "n.a.", "n.a", "n/d", "n.d.", "k.a.", "nan", "nat", "null", "(null)", "none", "nil", "\\n"}
    | {"<na>", "(blank)", "missing", "wala"}
)
_ERROR = re.compile(
    r"#(n/a|nv|name\?|(div/[09]|value|ref|num|null|spill|calc|error|wert|bezug|zahl|¡\w+|valeur)!)|###+|err:\d{3}",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"[$€£¥₱]?\s*[-–—−]+\s*€?|[.…?]+|##|:( ?[a-z]{1,2})?|\[[cuxz]\]|\((D|NA|X)\)")


def is_missing(text: str) -> bool:
    """Whether the text stands for no value, when it is found among numbers or dates."""
    return text.lower() in _MISSING or bool(_PLACEHOLDER.fullmatch(text)) or is_error(text)


def is_error(text: str) -> bool:
    """Whether it is what a spreadsheet shows in place of a value that it failed to work out."""
    return bool(_ERROR.fullmatch(text))
