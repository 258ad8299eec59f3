"""A system prompt cut to a number of tokens. It goes by headings and lines, whatever the sections are about."""

import re
from dataclasses import dataclass

from ..llm.tokens import tokens_in

LEFT_OUT = (
    "Some of the above is left out for lack of room. Call describe_table for a table's columns and values."
)
LINES_LEFT_OUT = f"{LEFT_OUT} Call search_tables for a table that is not listed."
_STRING = r'"(?:[^"\\]|\\.)*"'
_LONG_LIST = re.compile(rf"( \{{(?:{_STRING},){{3}})(?:{_STRING},)+{_STRING}(?=[;}}])")
_OBJECT = re.compile(rf'(?<=[\w)\]]) \{{(?:{_STRING}|[^"{{}}])*}}')


@dataclass(frozen=True)
class ShortPrompt:
    text: str
    lost: tuple[str, ...] = ()
    """The headings of the sections that lost whole lines, and not just detail."""


def shortened(prompt: str, room: int, remark: str = LEFT_OUT) -> ShortPrompt:
    """The longest sections give way, and a section within its even share of the room stays whole."""
    if tokens_in(prompt) <= room:
        return ShortPrompt(prompt)
    # The last paragraph changes with each day, so it is no part of the section above it.
    body, _, closing = prompt.rpartition("\n\n")
    sections = re.split(r"\n+(?=# )", body)
    room -= tokens_in(f"\n\n{remark}\n\n{closing}") + len(sections)
    lost = []
    for done, position in enumerate(sorted(range(len(sections)), key=lambda n: tokens_in(sections[n]))):
        share = room // (len(sections) - done)
        section = _with_less_detail(sections[position], share)
        if tokens_in(section) > share:
            lost.append(section.partition("\n")[0].removeprefix("# ")[:60])
            section = _with_fewer_lines(section, share)
        sections[position] = section
        room -= tokens_in(section)
    return ShortPrompt("\n\n".join([*filter(None, sections), remark, closing]), tuple(lost))


def _with_less_detail(section: str, room: int) -> str:
    """Detail is what a line holds in braces. Its lists are cut first, and then all of it goes."""
    for pattern, replacement in ((_LONG_LIST, r"\1…"), (_OBJECT, "")):
        lines, excess = section.split("\n"), tokens_in(section) - room
        for position in sorted(range(len(lines)), key=lambda n: -len(lines[n])):
            if excess <= 0:
                break
            shorter = pattern.sub(replacement, lines[position])
            excess -= tokens_in(lines[position]) - tokens_in(shorter)
            lines[position] = shorter
        section = "\n".join(lines)
    return section


def _with_fewer_lines(section: str, room: int) -> str:
    """Its opening is kept first. Each subsection then keeps its first lines, and an earlier one keeps more."""
    lines, ranks, subsection, depth = [line for line in section.split("\n") if line], [], 0, 0
    for line in lines:
        subsection, depth = (subsection + 1, 0) if line.startswith("## ") else (subsection, depth + 1)
        ranks.append(subsection and 2 * subsection + depth)
    order = sorted(range(len(lines)), key=ranks.__getitem__)
    kept = sorted(n for n in order if (room := room - tokens_in(lines[n]) - 1) >= 0)
    return "\n".join(lines[position] for position in kept)
