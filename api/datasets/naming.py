"""What files and their tables are called."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..errors import InvalidRequest
from ..ingest.manifest import Manifest, Table
from .continuity import column_names, continued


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


def snake_case(text: str, limit: int | None = 80) -> str:
    # Marks are kept because many scripts write their vowels with them.
    kept = "".join(
        c if unicodedata.category(c)[0] in "LNM" else " " for c in unicodedata.normalize("NFKC", text)
    )
    return "_".join(kept.lower().split())[:limit].rstrip("_")


@dataclass(frozen=True)
class ReplacedFile:
    """The tables of a file that is being replaced or read again."""

    manifest: Manifest
    names: Mapping[str, str]
    series: Mapping[str, str] = field(default_factory=dict)
    """As in `StoredFile`."""


def name_tables(
    file_name: str, manifest: Manifest, taken: Collection[str], replaced: ReplacedFile | None = None
) -> dict[str, str]:
    """A name that is not `taken` for each table, by its name inside the stored database.

    A table that continues one of `replaced` keeps that name, and no other table gets one of those names.
    """
    used = {name.casefold() for name in taken}
    kept = _kept_names(_stem(file_name), manifest, replaced) if replaced else {}
    kept = {stored_as: name for stored_as, name in kept.items() if name.casefold() not in used}
    retired = (
        {name.casefold() for name in (*replaced.names.values(), *replaced.series.values())}
        if replaced
        else set()
    )
    used |= retired
    names = {}
    for position, table in enumerate(manifest.tables, 1):
        candidates = _candidate_names(_stem(file_name), manifest, table, position)
        if (
            table.label
            and not table.member
            and candidates[-1].casefold() in retired
            and len(manifest.tables) == 1
        ):
            candidates.append(f"{_stem(file_name)}_{snake_case(table.label) or position}")
        candidates += [f"{candidates[-1]}_{copy}" for copy in range(2, len(used) + 3)]
        free = next(candidate for candidate in candidates if candidate.casefold() not in used)
        names[table.stored_as] = kept.get(table.stored_as, free)
        used.add(names[table.stored_as].casefold())
    return names


def without_extension(file_name: str) -> str:
    return re.sub(r"(?<=.)\.\w{1,8}$", "", re.sub(r"(?i)\.gz$", "", file_name))


def _stem(file_name: str) -> str:
    return snake_case(without_extension(file_name)) or "data"


def _candidate_names(stem: str, manifest: Manifest, table: Table, position: int) -> list[str]:
    """The names that would suit a table, the best first. A zip's member is named as if it came alone."""
    own, siblings, outer = table.label or "", len(manifest.tables), stem
    if table.member:
        own = own.removeprefix(table.member).strip()
        siblings = sum(other.member == table.member for other in manifest.tables)
        stem = _member_stem(table.member, {other.member or "" for other in manifest.tables})
    label = snake_case(own) or str(position)
    in_database = manifest.is_database or table.kind is not None
    candidates = [f"{stem}_{label}"] if in_database or siblings > 1 else [stem]
    if in_database:
        candidates.insert(0, own if re.fullmatch(r"[^\W_]\w{0,79}", own) else label)
    if table.member and outer != stem:
        candidates.append(f"{outer}_{candidates[-1]}")
    return candidates


def _member_stem(member: str, members: Collection[str]) -> str:
    """Its file's name, after those of its folders that tell it from members of the same name."""
    *folders, name = member.split("/")
    alike = [parts[:-1] for other in members if _stem((parts := other.split("/"))[-1]) == _stem(name)]
    telling = [snake_case(folder) for folder in folders if not all(folder in others for others in alike)]
    return "_".join(filter(None, [*telling[-3:], _stem(name)]))


def _names_folder(name: str, table: Table) -> bool:
    """Such a name, as `2024_sales`, would be false of a member in another folder."""
    return any(f"_{snake_case(folder)}_" in f"_{name}" for folder in (table.member or "").split("/")[:-1])


def _kept_names(stem: str, manifest: Manifest, replaced: ReplacedFile) -> dict[str, str]:
    old = replaced.manifest.tables
    members = {table.stored_as: table.member for table in manifest.tables}
    kept = {
        new: replaced.names[table.stored_as]
        for new, table in continued(old, manifest.tables).items()
        if table.member == members[new] or not _names_folder(replaced.names[table.stored_as], table)
    }
    if kept or len(old) != 1 or old[0].member:
        return kept
    # A name that is the file's own says nothing of a sheet, so it outlasts the renaming of that sheet.
    (only,), name = old, replaced.names[old[0].stored_as]
    if (
        not re.fullmatch(rf"{re.escape(stem)}(_\d+)?", name)
        or name == f"{stem}_{snake_case(only.label or '')}"
    ):
        return {}
    if len(manifest.tables) == 1:
        heirs = [
            t for t in manifest.tables if not (t.label and only.label) or column_names(t) & column_names(only)
        ]
    else:
        heirs = [t for t in manifest.tables if (t.rows, t.columns) == (only.rows, only.columns)]
    return {heirs[0].stored_as: name} if len(heirs) == 1 else {}
