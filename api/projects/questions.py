"""A project's saved questions: changing their list, and finding the ones like a question."""

import re
import unicodedata
from dataclasses import replace

from ..errors import Conflict, InvalidRequest, LimitExceeded, NeedsTitle, NotFound
from ..ingest.word_index import words_of
from ..text.formatting import one_line
from .records import Questions, SavedQuestion

MAX_COUNT = 100
MAX_QUESTION_CHARS = 500
MAX_SQL_CHARS = 20_000

_THAT = r"(it|that|this|them|those|these)"
_FOLLOW_UP = re.compile(
    rf"""
    ^((ok|okay|thanks|yes|no|please|can\ you|could\ you)\W+)*
    (
        (and|but|also|now|then|only|just|instead|again
        | same\ (for|by|as|with|in) | (what|how)\ about|e|eh|paano\ (naman|kung))(?![\w-])
        | per\ \w+$ | (by|for|in|without|excluding|including|as\ an?)\ [^,]{{1,24}}$
        | (why|bakit|more|\#?\d{{1,2}}|(the\ )?(first|second|third|last|other)\ one)$
    )
    | \b(break|split|sort|rank|show|chart|plot|graph|draw|group|compare|filter|make|do|put|turn|limit|is|was)
      \ {_THAT}(\ (down|up|by|for|to|with|as|in|into|on|per|a|an|again)\b|$)
    | \b(of|among|for|from)\ (them|those|these|that)(\ (is|are|was|were|has|have|had|did|by|in|for)\b|$)
    | \b(instead|again|as\ well|naman|iyon|iyan|yun|niyan)$
    | \b(do\ the\ same|same\ (thing|but|again)|the\ above)\b
    """,
    re.VERBOSE,
)
_COMMON_WORDS = frozenset(
    words_of(
        "a an and are as at by did do does for from give how i in is it list me my of on or our per please show tell "
        "that the there to was we were what which who with ang ano ay ba kada mga na natin ng sa"
    )
)


def wording(text: str) -> str:
    """What two ways of typing one question have in common. Signs stay, since `> 5` is not `< 5`."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split()).rstrip("?!. ")


def checked_text(text: str) -> str:
    if not wording(text := one_line(text)):
        raise InvalidRequest("The question is empty.")
    if len(text) > MAX_QUESTION_CHARS:
        raise LimitExceeded(
            f"A saved question can be {MAX_QUESTION_CHARS} characters at most, so give it a title."
        )
    if _FOLLOW_UP.search(wording(text)):
        raise NeedsTitle(
            "This question only makes sense after an earlier one, so give it a title that stands on its own."
        )
    return text


def check_sql(sql: str) -> None:
    if len(sql) > MAX_SQL_CHARS:
        raise LimitExceeded(f"A saved question's SQL can be {MAX_SQL_CHARS:,} characters at most.")


def by_id(listed: Questions, id: str) -> SavedQuestion:
    if found := next((one for one in listed if one.id == id), None):
        return found
    raise NotFound("This project has no such saved question. It may have been removed.")


def same_as(listed: Questions, text: str) -> SavedQuestion | None:
    wanted = wording(text)
    return next((one for one in listed if wording(one.question) == wanted), None)


def nearest(listed: Questions, text: str, count: int) -> list[SavedQuestion]:
    """Those that share most of their telling words with `text`, nearest first, without its very own."""
    own, asked = same_as(listed, text), _telling_words(text)
    scored = [
        (len(asked & words) / len(asked | words), one)
        for one in listed
        if one is not own and asked & (words := _telling_words(one.question))
    ]
    return [one for _, one in sorted(scored, key=lambda pair: -pair[0])[:count]]


def _telling_words(text: str) -> set[str]:
    # The first letters stand for a word, so that `month`, `months` and `monthly` are one.
    return {word.removesuffix("s")[:5] for word in words_of(text) if word not in _COMMON_WORDS}


def with_saved(listed: Questions, saved: SavedQuestion) -> Questions:
    """A question that is saved again keeps its id and its place, and takes the new answer."""
    if earlier := same_as(listed, saved.question):
        return tuple(replace(saved, id=one.id) if one is earlier else one for one in listed)
    if len(listed) >= MAX_COUNT:
        raise LimitExceeded(f"A project can hold {MAX_COUNT} saved questions, so remove one first.")
    return (*listed, saved)


def with_edited(listed: Questions, edited: SavedQuestion, position: int | None) -> Questions:
    """`position` counts from 0, and past the end means last."""
    others = list(without(listed, edited.id))
    if same_as(tuple(others), edited.question):
        raise Conflict("Another saved question has that wording.")
    others.insert(listed.index(by_id(listed, edited.id)) if position is None else position, edited)
    return tuple(others)


def without(listed: Questions, id: str) -> Questions:
    gone = by_id(listed, id)
    return tuple(one for one in listed if one is not gone)
