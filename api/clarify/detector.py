"""Reading the reply to "which one?". It never guesses: a reply picks one option, or none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import Any

from .option_names import OptionNames
from .replies import PLACES, REFUSALS, Token, is_misspelt_place, plain_words, tokenize, wanted_and_refused
from .vocabulary import ASKING, both

_LONGEST_REPLY = 600
_MEANT = (*PLACES, "word")
_EVERYDAY = both("everyday")
ASSENT = frozenset({"yes", "yeah", "oo", "opo"})
_POINTING = frozenset(tuple(phrase.split("-")) for phrase in both("pointing"))


class SelectionStrategy(Enum):
    """How a reply was matched to an option, in order of priority."""

    NUMBER = "number"
    ENGLISH_ORDINAL = "english_ordinal"
    TAGALOG_ORDINAL = "tagalog_ordinal"
    NATURAL_LANGUAGE = "natural_language"
    NAME_MATCH = "name_match"


@dataclass(frozen=True)
class SelectionResult:
    index: int
    strategy: SelectionStrategy
    confidence: float
    """1 for a bare number, ordinal or whole name, and less the more had to be read into the reply."""
    matched_text: str


@dataclass(frozen=True)
class Unclear:
    """A reply that tried to choose, and fits no option or several."""

    candidates: tuple[int, ...] = ()
    out_of_range: bool = False
    by_name: bool = False
    """The reply fits each candidate, so a further reply only has to tell those apart."""


@dataclass(frozen=True)
class Cancelled:
    """The user no longer wants any of them."""


Reading = SelectionResult | Unclear | Cancelled | None
"""What a reply that picks nothing was. None means that it was no attempt to choose."""

_BARE = (
    ("number", SelectionStrategy.NUMBER),
    ("english", SelectionStrategy.ENGLISH_ORDINAL),
    ("tagalog", SelectionStrategy.TAGALOG_ORDINAL),
)


class SelectionDetector:
    """Tells which option a reply picks."""

    @staticmethod
    def detect(user_input: str, options: Sequence[Any]) -> int | None:
        """The index of the chosen option, from 0."""
        result = SelectionDetector.detect_with_details(user_input, options)
        return result.index if result else None

    @staticmethod
    def detect_with_details(user_input: str, options: Sequence[Any]) -> SelectionResult | None:
        reading = read_reply(user_input, options)
        return reading if isinstance(reading, SelectionResult) else None


def read_reply(reply: str, options: Sequence[Any]) -> Reading:
    if not options or not reply or len(reply := reply.strip()) > _LONGEST_REPLY:
        return None
    names, tokens = OptionNames(options), tokenize(reply)
    said = [token for token in tokens if token.kind != "pause"]
    if len(said) == 1 and said[0].kind in dict(_BARE) and not _is_id(said[0], names, len(options)):
        return _bare(said[0], names, len(options))
    is_sign = len(said) == 2 and said[0].text == "#"
    if named := names.spelt(reply) or (set() if is_sign else names.called(plain_words(reply))):
        return _by_name(named, reply, 1.0)
    if _is_cancelling(said):
        return Cancelled()
    return _phrase(names.mark(tokens), names, len(options)) if said else None


def _bare(token: Token, names: OptionNames, count: int) -> Reading:
    if token.kind == "number" and token.text.isalpha() and (named := names.with_phrase(token.words)):
        # "Lima" is five, and also a city: with both in the list, either reading would be a guess.
        return _by_name(named | _indexes([token], count), token.text, 0.8)
    return _by_place([token], count, dict(_BARE)[token.kind], 1.0)


def _is_cancelling(said: Sequence[Token]) -> bool:
    if [token.text for token in said if token.text != "po"] in REFUSALS:
        return True
    return any(token.kind == "cancels" for token in said) and not any(token.kind in _MEANT for token in said)


def _phrase(tokens: Sequence[Token], names: OptionNames, count: int) -> Reading:
    wanted, refused = wanted_and_refused(tokens)
    reading = _wish(wanted, names, count)
    if not refused:
        return reading
    if any(_is_foreign(token, names) for part in refused for token in part):
        return reading if isinstance(reading, SelectionResult) else None
    ruled_out: set[int] = set()
    for part in refused:
        words = [token.text for token in part if token.kind == "word"]
        ruled_out |= _named_outright(part, names) or _indexes(part, count)
        ruled_out |= names.fitting(words) if words else set()
    if isinstance(reading, SelectionResult):
        is_contradicted = ruled_out == {reading.index}
        return Unclear() if is_contradicted else reading
    if isinstance(reading, Unclear) and reading.by_name and reading.candidates:
        return _by_name(set(reading.candidates) - ruled_out, _text(wanted), 0.7)
    return reading if any(token.kind == "word" for token in wanted) else reading or Unclear()


def _wish(tokens: Sequence[Token], names: OptionNames, count: int) -> Reading:
    """What a reply asks for, once all that it rules out has been taken from it."""
    if named := _named_outright(tokens, names):
        return _by_name(named, _text(tokens), 0.9)
    places = [token for token in tokens if token.kind in PLACES and not _is_id(token, names, count)]
    rest = [t for t in tokens if t.kind in _MEANT and t not in places and t.text not in names.field_names]
    foreign = [token for token in rest if _is_foreign(token, names)]
    if foreign and not (places and _is_chatter(tokens, foreign)):
        return Unclear() if not places and _is_misnamed(tokens, foreign, names) else None
    words = [token.text for token in rest if token not in foreign]
    fitting = names.fitting(words) if words else set()
    if not places and not words:
        return _small_words(tokens, names)
    if any(token.kind == "vague" for token in tokens):
        return Unclear(tuple(sorted(_indexes(places, count))))
    if places:
        if any(_is_no_place(*pair, names) for pair in pairwise(t for t in tokens if t.text != "#")):
            return Unclear()
        if len(fitting) > 1 and not fitting & _indexes(places, count):
            return Unclear(tuple(sorted(fitting)))
        is_number = all(token.kind == "number" for token in places)
        strategy = SelectionStrategy.NUMBER if is_number else SelectionStrategy.NATURAL_LANGUAGE
        return _by_place(places, count, strategy, 0.7 if rest else 0.9)
    # A lone "b" may be meant as the second option, so an initial counts only beside a longer word.
    is_enough = any(len(word.encode()) > 1 or names.with_phrase([word]) for word in words)
    return _by_name(fitting, " ".join(words), 0.8) if is_enough else Unclear()


def _small_words(tokens: Sequence[Token], names: OptionNames) -> Reading:
    """Words that usually mean nothing can be a name, as the surname Ang is, or a value, as the state ME is."""
    said = [token for token in tokens if token.kind != "pause" and token.text not in ("one", "po", "please")]
    if said and said[-1].text not in ASSENT:
        is_value = len(said) == 1 or said[-2].text in ("in", "at", "from", "sa", "nasa", "taga")
        if named := names.named_with(said[-1].words) or (is_value and names.with_value(said[-1].words)):
            return _by_name(named, said[-1].text, 0.6)
    is_pointing = any(token.kind in ("articles", "labels", "vague") or token.text in ASSENT for token in said)
    return Unclear() if is_pointing else None


def _named_outright(tokens: Sequence[Token], names: OptionNames) -> set[int]:
    """The options whose own words these are, as in "yung First Solar po" or "phase 2"."""
    said = [token for token in tokens if token.kind != "pause"]
    meant = [position for position, token in enumerate(said) if token.kind in _MEANT]
    if not any(said[position].kind == "word" for position in meant):
        return set()
    words = [word for token in said[meant[0] : meant[-1] + 1] for word in token.words]
    return (names.called(words) or names.with_phrase(words) or names.counted(words)) if words[1:] else set()


def _is_id(token: Token, names: OptionNames, count: int) -> bool:
    """No list is long enough for "1042" to be a place in it, but it may be part of a name."""
    return (
        token.text.isdigit()
        and len(token.text) > 2
        and not 0 < token.place <= count
        and names.knows(token.text)
    )


def _is_no_place(first: Token, second: Token, names: OptionNames) -> bool:
    """Here "the last 3" is a quantity, "phase 2" a name that the list lacks, and "the last sale" maybe a row."""
    if second.kind == "number":
        return first.kind in PLACES[1:] or (first.kind == "word" and names.are_numbered(first.text))
    is_part = second.kind == "word" and names.knows(second.text) and not names.with_phrase(second.words)
    return first.kind in PLACES[1:] and is_part


def _is_foreign(token: Token, names: OptionNames) -> bool:
    if token.kind != "word" or token.text in names.field_names:
        return False
    return not (names.with_phrase([token.text]) if token.text in ASKING else names.knows(token.text))


def _is_misnamed(tokens: Sequence[Token], foreign: Sequence[Token], names: OptionNames) -> bool:
    """Whether unknown words are still aimed at the list: a typo, or "the one in" a place that it lacks."""
    if any(token.text in ASKING for token in foreign):
        return False
    pairs = {(first.text, second.text) for first, second in pairwise(tokens)}
    is_pointing = len(foreign) <= 2 and not pairs.isdisjoint(_POINTING)
    return is_pointing or all(names.nearly_knows(t.text) or is_misspelt_place(t.text) for t in foreign)


def _is_chatter(tokens: Sequence[Token], foreign: Sequence[Token]) -> bool:
    """Whether unknown words merely surround a choice. In "the first quarter" the ordinal is about one."""
    if any(token.text in ASKING or token.text in _EVERYDAY for token in foreign):
        return False
    for position, token in enumerate(tokens):
        if token.kind in PLACES:
            after = [later for later in tokens[position + 1 :] if later.text not in ("na", "of", "sa", "ng")]
            is_labelled = position > 0 and tokens[position - 1].kind == "labels"
            if not is_labelled and (token.kind == "number" or (after and after[0] in foreign)):
                return False
    return True


def _indexes(tokens: Sequence[Token], count: int) -> set[int]:
    return {
        index for token in tokens if token.kind in PLACES and 0 <= (index := _index(token, count)) < count
    }


def _index(token: Token, count: int) -> int:
    if token.kind == "from_end":
        return count - token.place if token.place > 0 else 0
    return token.place - 1


def _by_place(places: Sequence[Token], count: int, strategy: SelectionStrategy, confidence: float) -> Reading:
    indexes = {_index(token, count) for token in places}
    if not all(0 <= index < count for index in indexes):
        return Unclear(out_of_range=True)
    if len(indexes) > 1:
        return Unclear(tuple(sorted(indexes)))
    return SelectionResult(indexes.pop(), strategy, confidence, places[0].text)


def _by_name(indexes: Collection[int], text: str, confidence: float) -> Reading:
    if len(indexes) != 1:
        return Unclear(tuple(sorted(indexes)), by_name=True)
    return SelectionResult(min(indexes), SelectionStrategy.NAME_MATCH, confidence, text)


def _text(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens if token.kind in _MEANT)
