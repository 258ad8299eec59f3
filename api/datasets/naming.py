"""What files and their tables are called."""

import re
import unicodedata
from collections.abc import Collection

from ..errors import InvalidRequest
from ..ingest.manifest import Manifest


def clean_file_name(name: str) -> str:
    """The name without folders or control characters. It is only ever a label, never a path."""
    last = unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1])
    cleaned = "".join(c for c in last if unicodedata.category(c) not in ("Cc", "Cf", "Cs")).strip()
    if not cleaned.strip("."):
        raise InvalidRequest("The file needs a name.")
    if len(cleaned) > 255:
        raise InvalidRequest("A file's name can be 255 characters long at most.")
    return cleaned


def is_semantic(file_name: str) -> bool:
    return file_name.lower().endswith((".yaml", ".yml"))


def snake_case(text: str) -> str:
    # Marks are kept because many scripts write their vowels with them.
    kept = "".join(
        c if unicodedata.category(c)[0] in "LNM" else " " for c in unicodedata.normalize("NFKC", text)
    )
    return "_".join(kept.lower().split())[:80].rstrip("_")


def name_tables(file_name: str, manifest: Manifest, taken: Collection[str]) -> dict[str, str]:
    """A name that is not `taken` for each table, by its name inside the stored database."""
    stem = snake_case(re.sub(r"(?<=.)\.\w{1,8}$", "", re.sub(r"(?i)\.gz$", "", file_name))) or "data"
    used = {name.casefold() for name in taken}
    names = {}
    for position, table in enumerate(manifest.tables, 1):
        label = snake_case(table.label or "") or str(position)
        wishes = [f"{stem}_{label}"] if manifest.is_database or len(manifest.tables) > 1 else [stem]
        if manifest.is_database:
            own = table.label or ""
            wishes.insert(0, own if re.fullmatch(r"[^\W_]\w{0,79}", own) else label)
        wishes += [f"{wishes[-1]}_{copy}" for copy in range(2, len(used) + 3)]
        names[table.stored_as] = next(wish for wish in wishes if wish.casefold() not in used)
        used.add(names[table.stored_as].casefold())
    return names
