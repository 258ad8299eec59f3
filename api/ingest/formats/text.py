"""Bytes to text: a copy of the file in UTF-8, with one kind of line end and no code fence."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import BadFile
from ..grid import BLANK_LINE
from ..task import Task
from .file_type import not_a_table

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHUNK = 1 << 20
_EVIDENCE_BYTES = 100_000
_DOUBLE_BYTE = ("cp932", "shift_jis", "euc-jp", "gb18030", "big5", "cp949", "euc-kr", "johab")
_WESTERN = ("cp1252", "iso8859-1", "iso8859-15")
_NO_CONFIDENCE = 0.003
_OPENING_FENCE = re.compile(r"\A\s*(```+|~~~+)[\w -]*\n")
_CLOSING_FENCE = re.compile(r"(?<=\n)(```+|~~~+)\s*\Z")
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")
# What other encodings look like in Windows-1252: signs in the middle of words.
_GARBLED = re.compile(r"[^\W\d][£¥¹¾¿¯±¶‹ƒ]|[^\W\dm]³|[³¹¾¯¶‹•ƒ][^\W\d]|[£¥][^\W\d]{2}")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Text:
    path: Path
    start: str
    """Its first megabyte or so."""
    lines: int
    notes: tuple[str, ...]


def decoded(task: Task, source: Path) -> Text:
    with source.open("rb") as file:
        start = file.read(4096)
    wide = next((name for bom, name in _BOMS if start.startswith(bom)), None) or _utf16_without_bom(start)
    if not wide and len(_CONTROLS.findall(start.decode("latin-1"))) > max(len(start) // 20, 2):
        raise not_a_table(task, "encrypted, or in a binary format that is not a table")
    target = task.scratch / "text"
    notes: tuple[str, ...] = ()
    try:
        text, lines = _copy(source, target, wide or "utf-8-sig", "strict")
    except UnicodeError:
        if wide:
            raise task.damaged("a text file") from None
        encoding = _legacy_encoding(source)
        text, lines = _copy(source, target, encoding or "utf-8-sig", "surrogateescape")
        name = re.sub(r"^cp(?=125)", "Windows-", encoding or "a mix of UTF-8 and Windows-1252")
        notes = (f"The file is not plain UTF-8, so its text was read as {name}.",)
    if not text.replace(BLANK_LINE, "").strip():
        raise BadFile(f"{task.name} is empty.")
    return Text(target, text, lines, notes)


def _copy(source: Path, target: Path, encoding: str, errors: str) -> tuple[str, int]:
    """Write the copy, and give its start and its number of lines."""
    start, count = "", 0
    with source.open(encoding=encoding, errors=errors) as lines, target.open("wb") as copy:
        fenced = False
        chunk = lines.read(_CHUNK) + lines.readline()
        if opening := _OPENING_FENCE.match(chunk):
            fenced, chunk = True, chunk[opening.end() :]
        while chunk:
            following = lines.read(_CHUNK) + lines.readline()
            if not following:
                chunk = chunk.rstrip("\x1a")  # the end-of-file mark of DOS programs
                chunk = _CLOSING_FENCE.sub("", "\n" + chunk)[1:] if fenced else chunk
            if errors != "strict":
                chunk = _ESCAPED_BYTE.sub(_as_windows_1252, chunk)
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


def _as_windows_1252(escaped: re.Match[str]) -> str:
    return bytes([ord(escaped[0]) - 0xDC00]).decode("cp1252", "replace")


def _utf16_without_bom(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _legacy_encoding(source: Path) -> str | None:
    """The encoding of a file that is not UTF-8, or None if only some of its lines are not."""
    import chardet

    # The only accent of a long file may be on its last line, so all of it is searched for evidence.
    evidence: dict[bytes, None] = {}
    size = 0
    with source.open("rb") as file:
        while size < _EVIDENCE_BYTES and (chunk := file.read(_CHUNK) + file.readline(_CHUNK)):
            for line in () if chunk.isascii() else chunk.splitlines():
                if size < _EVIDENCE_BYTES and not line.isascii() and line not in evidence:
                    evidence[line] = None
                    size += len(line)
    if 3 * sum(line.decode(errors="ignore").encode() == line for line in evidence) >= len(evidence):
        return None
    cells = (cell for line in evidence for cell in re.split(rb'[,;\t"]', line) if not cell.isascii())
    sample = b"\n".join(dict.fromkeys(cells))
    # Words with an accent or two are Latin, however well a pair of such bytes fits Japanese.
    words = b"".join(word for word in sample.split() if not word.isascii())
    latin = sum(byte > 127 for byte in words) < 0.42 * len(words) and not re.search(rb"[\x80-\xff]{4}", words)
    western = [word for word in sample.decode("cp1252", "replace").split() if not word.isascii()]
    garbled = 3 * sum(bool(_GARBLED.search(word)) for word in western) >= max(len(western), 4)
    unlikely = _WESTERN if garbled else _DOUBLE_BYTE if latin else None
    for era in (chardet.EncodingEra.MODERN_WEB, chardet.EncodingEra.ALL):
        guesses = chardet.detect_all(
            sample,
            ignore_threshold=True,
            encoding_era=era,
            exclude_encodings=unlikely,
            prefer_superset=True,
            compat_names=False,
        )
        best = guesses[0]
        # A few accents prove little, and Windows-1252 is by far the commonest, so a rival must win clearly.
        bar = best["confidence"] / 2 - _NO_CONFIDENCE
        if any(guess["encoding"] == "cp1252" and guess["confidence"] >= bar for guess in guesses):
            return "cp1252"
        if best["encoding"] and best["confidence"] > _NO_CONFIDENCE:
            return codecs.lookup(best["encoding"]).name
    return "cp1252"
