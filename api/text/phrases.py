"""Quotations, lists and counts for a note or a warning. These go into the prompt, so they are kept short."""

from collections.abc import Iterable

from .formatting import shorten


def quoted(text: str, limit: int = 60) -> str:
    return f'"{shorten(" ".join(text.split()), limit)}"'


def listing(items: Iterable[str], limit: int = 5) -> str:
    """`a, b and c`, or past the limit `a, b and 7 more`."""
    names = list(items)
    if len(names) > limit:
        names = [*names[:limit], f"{len(names) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
