"""Which language our own replies are in."""

from typing import Literal

from ..ingest.word_index import words_of
from .vocabulary import ENGLISH, TAGALOG, Vocabulary

Language = Literal["en", "tl"]


def _all_words(table: Vocabulary) -> frozenset[str]:
    return frozenset(" ".join(vars(table).values()).replace("/", " ").replace("-", " ").split())


# Names, and words of other languages, that would pass for Tagalog.
_MISLEADING = frozenset(
    words_of(
        "o di ho ko mo ni eh ay din rin dun ata yong lima uno dos tres mali este pili kay tama mismo baba jan"
    )
)
_SEARCHING = frozenset(words_of("hanapin hanap pakihanap pahanap maghanap"))
_TAGALOG = (_all_words(TAGALOG) - _all_words(ENGLISH) - _MISLEADING) | _SEARCHING
# Tagalog speakers borrow English nouns freely, so only the frame of a sentence counts as English.
_ENGLISH = frozenset(
    words_of(f"{ENGLISH.questions} {ENGLISH.grammar} find search look show please never mind")
) - _all_words(TAGALOG)


def language_of(text: str, setting: str = "auto", default: Language = "en") -> Language:
    """`setting` is TANONG_LANGUAGE. `default` is for text that gives nothing away, such as "2"."""
    if setting != "auto":
        return "tl" if setting == "tl" else "en"
    words = words_of(text[:2000])
    if words and words[0] in _SEARCHING:
        return "tl"
    if words[:1] in (["find"], ["search"]) and "po" not in words:
        return "en"
    lead = sum((word in _TAGALOG) - (word in _ENGLISH) for word in words)
    return "tl" if lead > 0 else "en" if lead < 0 else default
