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
# What a cut leaves of an escape, or of a surrogate pair.
_CUT_ESCAPE = re.compile(r"(?<!\\)((?:\\\\)*)(?:\\u[dD][89abAB]\w\w)?(?:\\(?:u\w{0,3})?)?\Z")


@dataclass(frozen=True)
class Envelope:
    """What a reply's JSON wrapper held: the answer, or the error."""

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
    value = _repaired(text)
    # A quoted word and a colon inside the answer can be taken for a key, which would cut the answer short.
    real_keys = all(re.search(rf"""[{{,]\s*["']?{re.escape(key)}""", text) for key in value)
    return _read(value) if len(value) > 1 and real_keys else None


def _repaired(text: str) -> dict[str, Any]:
    import json_repair

    try:
        value = json_repair.loads(text)
    except (ValueError, RecursionError):
        return {}
    first = value[0] if isinstance(value, list) and value else value  # several objects come as a list
    return first if isinstance(first, dict) else {}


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
    if envelope := _read(_repaired(_CUT_ESCAPE.sub(r"\1", text.rstrip()))):
        return envelope
    return Envelope("") if re.match(r'\{\s*"(success|answer)"', text) else None


def _prose(value: Any) -> str:
    if isinstance(value, dict):
        inner = open_envelope(json.dumps(value))
        return inner.text if inner else "\n".join(f"- {key}: {_prose(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(_prose, value))
    return "" if value is None else str(json_safe(value))
