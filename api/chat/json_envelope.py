"""Recognising a reply that the model wrapped as `{"success": ..., "answer": ..., "error": ...}`."""

import json
import re
from dataclasses import dataclass
from typing import Any

from ..text.json_safe import json_safe

_STRING = r'"(?:[^"\\]++|\\.)*+'
_TOKEN = re.compile(rf'\s++|{_STRING}"|[\w.+-]++|[{{}}\[\]:,]', re.DOTALL)
_OPEN_STRING = re.compile(rf"{_STRING}\\?\Z", re.DOTALL)
_SCALAR = re.compile(r"true|false|null|NaN|-?Infinity|-?\d[\d.eE+-]*")
_COMPANIONS = {"success", "session_id", "error", "sql"}
_OPENING = re.compile(r"""\{\s*(["'])(?:success|answer|session_id)\1\s*:""")
_OPENING_SO_FAR = re.compile(r"\{\s*'\w{0,10}(?:'\s*)?")
# A text ends at the quote that the next key or the closing brace follows, whatever quotes it holds.
_LOOSE_FIELD = re.compile(
    r"""[{,]\s*(["'])(?P<key>success|answer|session_id|error)\1\s*:\s*
    (?:(["'])(?P<text>.*?)\3(?=\s*(?:,\s*["']\w+["']\s*:|,?\s*\}))|(?P<word>[\w.+-]+))""",
    re.DOTALL | re.VERBOSE,
)
_WORDS = {"true": True, "false": False, "null": None, "none": None}


@dataclass(frozen=True)
class Envelope:
    text: str
    failed: bool = False


def scan_object(text: str, start: int) -> int | None:
    """Where the JSON object at `start` ends. -1 if it is no such thing, None if the text runs out first."""
    depth, position = 0, start
    opening = True
    while position < len(text):
        token = _TOKEN.match(text, position)
        if not token:
            return None if _OPEN_STRING.match(text, position) else -1
        word, position = token[0], token.end()
        if word.isspace():
            continue
        if opening and depth:
            if word[0] not in '"}':
                return -1
            opening = False
        if word in "{[":
            depth += 1
        elif word in "}]":
            depth -= 1
            if depth == 0:
                return position
        elif word[0] not in '":,' and position < len(text) and not _SCALAR.fullmatch(word):
            return -1
    return None


def open_envelope(text: str) -> Envelope | None:
    """What this JSON object says, if it is an envelope."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return _read(value)


def is_broken_envelope(text: str, *, so_far: bool = False) -> bool:
    """Whether this opens as an envelope does, and is no JSON. With `so_far`, whether it may yet."""
    if not _OPENING.match(text):
        return so_far and _OPENING_SO_FAR.fullmatch(text) is not None
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return True
    return False


def open_broken_envelope(text: str) -> Envelope | None:
    """A model writes its JSON by hand: with bare quotes in a text, a last comma, or as Python would."""
    value: dict[str, Any] = {}
    for field in _LOOSE_FIELD.finditer(text):
        word = field["word"]
        value.setdefault(field["key"], _WORDS.get(word.lower(), word) if word else _unescaped(field["text"]))
    return _read(value) if len(value) > 1 else None


def _unescaped(text: str) -> str:
    """A backslash that JSON has no use for is Markdown's, and stays."""
    mended = {'"': '\\"', "\\'": "'"}
    text = re.sub(
        r"""(\\(?:["\\/nrt]|u[0-9a-fA-F]{4}))|\\'|["\\]""",
        lambda match: match[1] or mended.get(match[0], "\\\\"),
        text,
    )
    return str(json.loads(f'"{text}"', strict=False))


def _read(value: dict[str, Any]) -> Envelope | None:
    answer, error = value.get("answer"), value.get("error")
    companions = _COMPANIONS & value.keys()
    if not (companions or len(value) == 1 if "answer" in value else value.get("success") is False and error):
        return None
    if value.get("success") in (False, "false") or (error and not answer):
        reason = _prose(error.get("message", error) if isinstance(error, dict) else error) or _prose(answer)
        reason = reason.strip() or "The question could not be answered"
        return Envelope(reason if reason[-1] in ".!?" else f"{reason}.", failed=True)
    return Envelope(_prose(answer))


def open_cut_envelope(text: str) -> Envelope | None:
    """The same, for an object whose end never came: what it held so far."""
    if text.rstrip("` \n").endswith("}") and (envelope := open_broken_envelope(text)):
        return envelope
    text = re.sub(r"(?<!\\)((?:\\\\)*)(?:\\u[dD][89abAB]\w\w)?(?:\\(?:u\w{0,3})?)?\Z", r"\1", text.rstrip())
    commas = [comma.start() for comma in re.finditer(",", text)][:-20:-1]
    for attempt in (text + "}", text + '"}', *(text[:comma] + "}" for comma in commas)):
        if envelope := open_envelope(attempt):
            return envelope
    return Envelope("") if re.match(r'\{\s*"(success|answer)"', text) else None


def _prose(value: Any) -> str:
    if isinstance(value, dict):
        inner = open_envelope(json.dumps(value))
        return inner.text if inner else "\n".join(f"- {key}: {_prose(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(_prose, value))
    return "" if value is None else str(json_safe(value))
