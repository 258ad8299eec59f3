"""Telling which character encoding a file is in."""

from itertools import islice
from pathlib import Path

# chardet gives Windows-1252 no weight for being the commonest. Offered its near neighbours (Windows-1250 and 1257,
# ISO 8859, DOS, Mac), it reads Peña as Peńa in many Western files, so those are read only when named.
_CANDIDATES = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le "
    "cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 koi8-r cp932 euc_jis_2004 cp949 gb18030 big5hkscs"
)
_BLOCK_BYTES = 4096
_SAMPLE_BLOCKS = 64


def detect_encoding(path: Path) -> str:
    """The name of a Python codec. Decode strictly with it, as only a sample of the file is examined."""
    import chardet

    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES), b"")
        # A long file's only accent may be on its last line, so the sample skips the blocks of plain ASCII.
        sample = b"".join(islice((b for b in blocks if not b.isascii() or b"\0" in b), _SAMPLE_BLOCKS))
    name = chardet.detect(sample, include_encodings=_CANDIDATES.split(), compat_names=False)["encoding"]
    return "utf-8" if name is None or name == "ascii" else name
