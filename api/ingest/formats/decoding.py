"""Decoding a text file into a UTF-8 copy, with LF line ends and no Markdown code fence."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...errors import BadFile, InvalidRequest
from ...text.encoding import detect_encoding
from ...text.phrases import quoted
from ..context import IngestContext, Misfit, OptionsMisfit
from ..grid import BLANK_LINE
from .file_type import not_a_table

_CHUNK = 1 << 20
_OPENING_FENCE = re.compile(r"\A\s*(```+|~~~+)[\w -]*\n")
_CLOSING_FENCE = re.compile(r"(?<=\n)(```+|~~~+)\s*\Z")
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")
# Python counts these as text encodings, but no file is saved in them.
_NOT_CHARSETS = ("charmap", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape")


@dataclass(frozen=True)
class DecodedText:
    """A text file after decoding: the path of its UTF-8 copy, and a note if it had another encoding."""

    path: Path
    start: str
    """Its first megabyte or so."""
    lines: int
    notes: tuple[str, ...]


def check_encoding(name: str) -> None:
    with suppress(LookupError, ValueError):
        if codecs.lookup(name).name not in _NOT_CHARSETS:
            "".encode(name)  # fails for a codec such as base64
            return
    raise InvalidRequest(
        f"{quoted(name)} is not a text encoding; give one such as utf-8, windows-1252 or shift_jis."
    )


def decoded(context: IngestContext, source: Path) -> DecodedText:
    encoding = context.options.encoding or detect_encoding(source)
    codec = codecs.lookup(encoding).name
    name = re.sub(r"^CP(?=125)", "Windows-", codec.removesuffix("-sig").upper())
    is_borrowed = bool(context.options.encoding) and "encoding" in context.leeway.options
    if is_borrowed and _is_other_unicode(source, codec):
        raise OptionsMisfit(Misfit(f"{context.name} is not in {name}.", "encoding"))
    with source.open("rb") as file:
        head = file.read(4096).decode(encoding, "replace")
    if len(_CONTROLS.findall(head)) > max(len(head) // 20, 2) and not context.options.encoding:
        raise not_a_table(context, "encrypted, or in a binary format that is not a table")
    target = context.scratch / "text"
    try:
        start, lines = _copy(source, target, encoding)
    except UnicodeError:
        if is_borrowed:
            raise OptionsMisfit(Misfit(f"{context.name} is not valid {name}.", "encoding")) from None
        raise BadFile(
            f"{context.name} is not valid {name}{_error_location(source, encoding)}, so set the reading option "
            "encoding to the one that it was saved in, or export it again as UTF-8."
        ) from None
    if not start.replace(BLANK_LINE, "").strip():
        raise BadFile(f"{context.name} is empty.")
    note = (
        f"The text was read as {name}; if letters look wrong, read the file again with the option encoding."
    )
    return DecodedText(target, start, lines, () if name == "UTF-8" else (note,))


def _is_other_unicode(source: Path, codec: str) -> bool:
    """Most legacy encodings decode any bytes, so one that was set for another file would garble this one."""
    detected = detect_encoding(source)
    if not detected.startswith("utf") or detected[:6].rstrip("-") == codec[:6].rstrip("-"):
        return False
    with suppress(UnicodeError), source.open(encoding=detected) as file:
        if codec.startswith(("utf-16", "utf-32")):
            return "\0" not in file.read(4096)
        return detected != "utf-8" or not all(line.isascii() for line in file)
    return False


def _error_location(source: Path, encoding: str) -> str:
    """` in line 7`, for the first bytes that do not decode. A UnicodeError has only an offset in a buffer."""
    with (
        suppress(UnicodeError),  # UTF-16 without its byte order mark fails whatever the error handler
        source.open(encoding=encoding, errors="replace") as replaced,
        source.open(encoding=encoding, errors="ignore") as dropped,
    ):
        for number, line in enumerate(replaced, 1):
            if line != dropped.readline():
                return f" in line {number:,}"
    return ""


def _copy(source: Path, target: Path, encoding: str) -> tuple[str, int]:
    """Write the copy, and give its start and its number of lines."""
    start, count = "", 0
    with source.open(encoding=encoding) as lines, target.open("wb") as copy:
        fenced = False
        chunk = lines.read(_CHUNK).removeprefix("\ufeff") + lines.readline()
        if opening := _OPENING_FENCE.match(chunk):
            fenced, chunk = True, chunk[opening.end() :]
        while chunk:
            following = lines.read(_CHUNK) + lines.readline()
            if not following:
                chunk = chunk.rstrip("\x1a")  # the end-of-file mark of DOS programs
                chunk = _CLOSING_FENCE.sub("", "\n" + chunk)[1:] if fenced else chunk
            chunk = _marked(chunk.replace("\0", ""))
            copy.write(chunk.encode())
            count += chunk.count("\n") + (not chunk.endswith("\n"))
            start, chunk = start or chunk, following
    return start, count


def _marked(lines: str) -> str:
    if lines.startswith("\n") or "\n\n" in lines:
        marked = f"\n{BLANK_LINE}\n"
        return f"\n{lines}".replace("\n\n", marked).replace("\n\n", marked)[1:]
    return lines
