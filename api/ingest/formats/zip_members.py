"""The files in a zip, under readable names. A name is untrusted, so it is only ever a label, never a path."""

import posixpath
import re
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count

_NAME_CHARS = 200
_UTF8_FLAG = 0x800
_UNICODE_PATH = 0x7075
_SYSTEM_FILES = re.compile(r"(.*/)?(__MACOSX/.*|\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)", re.IGNORECASE)
_OTHER_SCRIPTS = ("cp932", "gb18030", "cp949", "big5hkscs", "cp866", "cp1251", "cp737", "cp850")


def named_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Each file by a unique name, in order. Folders and an operating system's own files are left out."""
    names = {member: _stated_name(member) for member in archive.infolist()}
    old = [member for member, name in names.items() if name is None]
    encoding = _encoding_of([_raw_name(member) for member in old])
    members, taken = {}, set[str]()
    for member, stated in names.items():
        name = _raw_name(member).decode(encoding, "replace") if stated is None else stated
        if not name.endswith(("/", "\\")) and not _SYSTEM_FILES.fullmatch(name := _tidy(name)):
            taken.add((name := _unique(name, taken)).lower())
            members[name] = member
    return dict(sorted(members.items()))


def _unique(name: str, taken: set[str]) -> str:
    stem, ending = posixpath.splitext(name)
    numbered = (f"{stem}_{number}{ending}" for number in count(2))
    return next(free for free in chain([name], numbered) if free.lower() not in taken)


def _tidy(name: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFC", name) if unicodedata.category(c)[0] != "C")
    parts = (part.strip() for part in re.split(r"[/\\]", plain))
    return "/".join(part for part in parts if part.strip("."))[-_NAME_CHARS:] or "file"


def _raw_name(member: zipfile.ZipInfo) -> bytes:
    return member.orig_filename.encode("cp437")


def _stated_name(member: zipfile.ZipInfo) -> str | None:
    """The name, where its encoding is sure. Many tools write UTF-8 without saying so."""
    if member.flag_bits & _UTF8_FLAG:
        return member.orig_filename
    raw, extra = _raw_name(member), member.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_PATH and extra[5:9] == struct.pack("<L", zlib.crc32(raw)):
            raw = extra[9 : 4 + size]
            break
        extra = extra[4 + size :]
    with suppress(UnicodeDecodeError):
        return raw.decode()
    return None


def _encoding_of(names: Sequence[bytes]) -> str:
    """Windows writes names in the code page of its language, and does not record which that was."""
    sample = b" ".join(name.rsplit(b".", 1)[0] for name in names)[:10_000]
    # A name is too short for chardet to tell a Western accent, which stands among plain letters.
    for encoding in ("cp850", "cp1252"):
        words = [
            word for word in re.split(r"[ -@_]", sample.decode(encoding, "replace")) if not word.isascii()
        ]
        if all(map(_is_western, words)):
            return encoding
    import chardet

    return chardet.detect(sample, include_encodings=_OTHER_SCRIPTS, compat_names=False)["encoding"] or "cp437"


def _is_western(word: str) -> bool:
    cased = word.islower() or word.isupper() or word.istitle()
    return word.isalpha() and cased and 2 * sum(map(str.isascii, word)) > len(word)
