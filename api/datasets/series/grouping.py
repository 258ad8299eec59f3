"""Which tables form a series, and what their combined table is called."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import chain, count

from .members import Member, are_alike
from .names import parse_name

Words = tuple[str, ...]
# `sale` and `sales` are at least this similar, and `sales north` and `sales south` are not.
_TYPO_SIMILARITY = 0.85


@dataclass(frozen=True)
class Series:
    """Tables with like columns, whose names differ only by a date, a month or a number."""

    name: str
    key: str
    """What the names of its files share."""
    members: tuple[Member, ...]
    """In the order in which they were added, so that the first one's spellings last."""
    left_out: tuple[Member, ...]
    """Tables that their names would lead one to expect in it."""
    misnamed: tuple[Member, ...]
    """Tables that would carry it on, but for a word or a letter in their names."""


def find_series(members: Sequence[Member], taken: Collection[str], kept: Mapping[str, str]) -> list[Series]:
    """No series gets a name that is `taken`. `kept` has the name that a member's combined table had so far."""
    stems = _stems(members)
    by_stem: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        by_stem["".join(stems[member])].append(member)
    groups = [(key, group) for key, related in by_stem.items() for group in _groups(related)]
    used = {name.casefold() for name in taken}
    found = []
    # A name stays with most of its members, if one was replaced by a file with other columns.
    for key, group in sorted(groups, key=lambda pair: -sum(m.table.name in kept for m in pair[1])):
        earlier = [kept[m.table.name] for m in group if m.table.name in kept]
        earlier = [name for name in earlier if name.casefold() not in used]
        if earlier or (len(group) > 1 and any(member.is_numbered for member in group)):
            names = chain(earlier, _candidate_names(stems[group[0]], group[0]))
            name = next(candidate for candidate in names if candidate.casefold() not in used)
            used.add(name.casefold())
            others = (related for other, related in by_stem.items() if other != key)
            misnamed = tuple(member for related in others for member in _misnamed(group, related, stems))
            found.append(Series(name, key, tuple(group), _left_out(group, by_stem[key]), misnamed))
    return found


def _stems(members: Sequence[Member]) -> dict[Member, Words]:
    """The words of each one's file name. In a zip, those around it count where they tell files apart."""
    folders: dict[tuple[str, str], set[str]] = defaultdict(set)
    zips: dict[str, set[str]] = defaultdict(set)
    zipped = [(member, path) for member in members if (path := member.table.stored.member)]
    for member, path in zipped:
        folders[member.table.file, member.stem.key].add(member.folders.key)
        zips[path].add(member.names[0].key)
    clashing = {member.table.file for member, path in zipped if len(zips[path]) > 1}
    stems = {member: member.stem.words for member in members}
    for member, _ in zipped:
        if not stems[member] or len(folders[member.table.file, member.stem.key]) > 1:
            stems[member] = member.folders.words + stems[member]
        if not stems[member] or member.table.file in clashing:
            stems[member] = member.names[0].words + stems[member]
    return stems


def _groups(related: Sequence[Member]) -> list[list[Member]]:
    """Those of one file name, parted by the names of their sheets and by their columns."""
    sheets: dict[str, set[frozenset[str]]] = defaultdict(set)
    neighbours: dict[object, list[Member]] = defaultdict(list)
    for member in related:
        neighbours[member.origin, member.sheet].append(member)
        if not member.alone:
            sheets[member.sheet.key].add(member.header)
    groups: dict[tuple[str, str], list[tuple[set[frozenset[str]], list[Member]]]] = defaultdict(list)
    for member in related:
        # A workbook's only sheet goes by its file's name, unless other workbooks have that sheet among several.
        named = _fits(member, sheets.get(member.sheet.key, ()))
        sheet = member.sheet.key if named and member.sheet.key != member.stem.key else ""
        beside = [other.header for other in neighbours[member.origin, member.sheet] if other is not member]
        title = member.title if member.title.isdigit() else parse_name(member.title).key
        candidates = groups[sheet, title if _fits(member, beside) else ""]
        if not (found := next((one for one in candidates if _fits(member, one[0])), None)):
            candidates.append(found := (set(), []))
        found[0].add(member.header)
        found[1].append(member)
    return [group for candidates in groups.values() for _, group in candidates]


def _fits(member: Member, headers: Collection[frozenset[str]]) -> bool:
    return any(are_alike(member.header, header) for header in headers)


def _candidate_names(stem: Words, first: Member) -> Iterator[str]:
    inner = () if first.alone else (first.sheet.words, parse_name(first.title).words)
    words = chain(stem, *(part for part in inner if part != stem))
    name = "_".join(words)[:72].rstrip("_") or "combined"
    return chain([name, f"{name}_all"], (f"{name}_all_{number}" for number in count(2)))


def _left_out(group: Sequence[Member], related: Sequence[Member]) -> tuple[Member, ...]:
    """One table for each dated file or sheet of the same name that has no part in the group."""
    files = {member.origin for member in group}
    sheets = {(member.origin, member.sheet) for member in group}
    sheet_keys = {member.sheet.key for member in group}

    def is_expected(other: Member) -> bool:
        if other.origin not in files:
            like = other.alone or other.sheet.key in sheet_keys or _fits(other, [group[0].header])
            return like and any(name.is_dated for name in other.names)
        is_new = (other.origin, other.sheet) not in sheets
        return is_new and other.sheet.is_dated and other.sheet.key in sheet_keys

    expected = {
        (other.origin, other.sheet if other.origin in files else None): other
        for other in reversed(related)
        if is_expected(other)
    }
    return tuple(reversed(expected.values()))


def _misnamed(
    group: Sequence[Member], related: Sequence[Member], stems: Mapping[Member, Words]
) -> list[Member]:
    """Such as `sales_mar_final`. Files that share a period with the group, as a budget would, are another thing."""
    headers = {member.header for member in group}
    alike = [other for other in related if other.header in headers and (other.year or other.months)]
    if not alike:
        return []
    ours, theirs = stems[group[0]], stems[alike[0]]
    is_near = (
        set(ours) <= set(theirs)
        or set(theirs) <= set(ours)
        or SequenceMatcher(None, "".join(ours), "".join(theirs)).ratio() >= _TYPO_SIMILARITY
    )
    periods = {(member.year, member.months) for member in group if member.year or member.months}
    if not is_near or any((other.year, other.months) in periods for other in alike):
        return []
    lengths = {len(months) for _, months in periods}
    return [other for other in alike if len(other.months) in lengths]
