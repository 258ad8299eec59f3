"""Our own replies, as Markdown that also reads well as plain text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..analysis.search import Match
from ..analysis.search_rows import Trait
from .detector import Unclear
from .language import Language

_SHOWN_CHARS = 120
# Only what could be markup where it stands, so that snake_case and R&D stay readable in a terminal.
_MARKUP = re.compile(
    r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=-]|(?<=^\d)[.)](?= |$)|(?<=\d\d)[.)](?= |$)"
)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Wording:
    several: str
    several_close: str
    option: str
    often: str
    more: str
    which: str
    out_of_range: str
    shared: str
    unclear: str
    found: str
    close: str
    spellings: str
    first_rows: str
    none: str
    no_data: str
    gone: str
    cancelled: str
    row: str
    rows: str
    last_of_list: str


ENGLISH = Wording(
    several="I found {count} matches for “{term}”:",
    several_close="Nothing matches “{term}” exactly. These {count} are close:",
    option="{name}: {rows}, as {column} in {table}",
    often="often {value}",
    more="There are {more} more. Add a word to narrow the search.",
    which="Which one do you mean? Reply with its number or its name.",
    out_of_range="The list goes from 1 to {count}.",
    shared="That could be {numbers}.",
    unclear="I could not tell which one you mean.",
    found="{name}: {rows}, as {column} in {table}.",
    close="Nothing matches “{term}” exactly. This is the closest match.",
    spellings="That covers {count} spellings: {spellings}.",
    first_rows="Here are the first {count}.",
    none="I found no match for “{term}” in your data. If that was a question, ask it in a full sentence.",
    no_data="I found no match for “{term}”, as there is no data here yet. Add a file first.",
    gone="{name} is no longer in your data, as its file has changed. Please search again.",
    cancelled="Okay, never mind. What would you like to know?",
    row="1 row",
    rows="{count} rows",
    last_of_list=" or ",
)

TAGALOG = Wording(
    several="May nakita akong {count} tugma para sa “{term}”:",
    several_close="Walang eksaktong tugma sa “{term}”. Ito ang {count} pinakamalapit:",
    option="{name}: {rows}, bilang {column} sa {table}",
    often="madalas {value}",
    more="May {more} pang iba. Magdagdag ng salita para paliitin ang listahan.",
    which="Alin? Isagot ang numero o ang pangalan.",
    out_of_range="Mula 1 hanggang {count} lang ang nasa listahan.",
    shared="Puwedeng {numbers} iyon.",
    unclear="Hindi ko matukoy kung alin ang ibig mong sabihin.",
    found="{name}: may {rows}, bilang {column} sa {table}.",
    close="Walang eksaktong tugma sa “{term}”. Ito ang pinakamalapit.",
    spellings="Kasama rito ang {count} baybay: {spellings}.",
    first_rows="Narito ang unang {count}.",
    none="Wala akong nakitang tugma para sa “{term}” sa data mo. Kung tanong iyon, isulat ito nang buo.",
    no_data="Wala akong nakitang tugma para sa “{term}” dahil wala pang data rito. Magdagdag muna ng file.",
    gone="Wala na ang {name} sa data mo dahil nagbago ang file nito. Pakihanap ulit.",
    cancelled="Sige, huwag na. Ano ang gusto mong malaman?",
    row="1 row",
    rows="{count} row",
    last_of_list=" o ",
)


def wording(language: Language) -> Wording:
    return TAGALOG if language == "tl" else ENGLISH


def escape(value: str) -> str:
    """Someone's text on one line, with no power to format, link or move a terminal's cursor."""
    line = " ".join(_UNPRINTABLE.sub(" ", value).split())
    line = line if len(line) <= _SHOWN_CHARS else line[: _SHOWN_CHARS - 1] + "…"
    return _MARKUP.sub(lambda mark: "\\" + mark[0], line)


def heading(say: Wording, term: str, count: int, fuzzy: bool) -> str:
    return (say.several_close if fuzzy else say.several).format(count=f"{count:,}", term=escape(term))


def objection(say: Wording, reading: Unclear, count: int) -> str:
    if reading.out_of_range:
        return say.out_of_range.format(count=count)
    if len(reading.candidates) < 2:
        return say.unclear
    *others, last = (str(index + 1) for index in reading.candidates)
    return say.shared.format(numbers=", ".join(others) + say.last_of_list + last)


def numbered_list(
    say: Wording, matches: Sequence[Match], traits: Sequence[Sequence[Trait]], more: int
) -> str:
    lines = []
    for number, (match, own) in enumerate(zip(matches, traits, strict=True), 1):
        told = "; ".join(
            f"{escape(t.column)}: {escape(t.value) if t.always else say.often.format(value=escape(t.value))}"
            for t in own
        )
        lines.append(
            f"{number}. {_fill(say, say.option, match, match.count)}" + (f" ({told})" if told else "")
        )
    rest = [say.more.format(more=f"{more:,}").replace("are 1 ", "is 1 ")] if more else []
    return "\n\n".join(["\n".join(lines), *rest, say.which])


def rows_found(say: Wording, match: Match, count: int, shown: int) -> str:
    sentences = [_fill(say, say.found, match, count)]
    if len(match.spellings) > 1:
        spelt = ", ".join(dict.fromkeys(f"“{escape(spelling)}”" for spelling in match.spellings[:5]))
        sentences.append(say.spellings.format(count=len(match.spellings), spellings=spelt))
    if shown < count:
        sentences.append(say.first_rows.format(count=f"{shown:,}"))
    return " ".join(sentences)


def _fill(say: Wording, template: str, match: Match, count: int) -> str:
    rows = say.row if count == 1 else say.rows.format(count=f"{count:,}")
    return template.format(
        name=escape(match.name), rows=rows, column=escape(match.column), table=escape(match.table)
    )
