"""Cutting a reply into the words that matter: places in the list, names, and what is ruled out."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import groupby
from types import MappingProxyType
from typing import Literal

from ..ingest.word_index import words_of
from .vocabulary import ENGLISH, TAGALOG, both

Kind = Literal[
    "number", "english", "tagalog", "from_end", "labels", "articles", "filler", "negations", "corrections",
    "contrasts", "vague", "cancels", "pause", "word",
]  # fmt: skip
PLACES = ("number", "english", "tagalog", "from_end")
REFUSALS = (["no"], ["nope"], ["hindi"])
_LONGEST_PHRASE = 4
_NOWHERE = 0
_TENS = frozenset(words_of("twenty thirty forty fifty sixty seventy eighty ninety hundred"))


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    place: int = _NOWHERE
    """From 1, counted from the end for `from_end`."""

    @property
    def words(self) -> list[str]:
        return self.text.replace("#", "").replace("-", " ").split()


def _entries() -> Iterator[Token]:
    """Where a word is of several kinds, the later one holds."""
    plain: tuple[Kind, ...] = (
        "corrections", "filler", "articles", "labels", "vague", "contrasts", "negations", "cancels",
    )  # fmt: skip
    for kind in plain:
        yield from (Token(kind, text) for text in both(kind))
    counted: tuple[tuple[Kind, str], ...] = (
        ("number", ENGLISH.cardinals),
        ("number", TAGALOG.cardinals),
        ("english", ENGLISH.ordinals),
        ("tagalog", TAGALOG.ordinals),
    )
    for kind, table in counted:
        for place, ways in enumerate(table.split(), 1):
            for text in ways.split("/"):
                yield Token(kind, text, place)
                if kind == "tagalog":
                    yield Token(kind, f"{text}ng", place)
    yield from (Token("from_end", text, 1) for text in both("last"))
    yield from (Token("from_end", text, 2) for text in both("next_to_last"))
    yield from (Token("number", text) for text in ("zero", "zeroth", *_TENS - {"twenty"}))
    yield from (Token("from_end", text, -1) for text in both("top"))


_KNOWN = MappingProxyType({token.text: token for token in _entries()})
_CORRECTIONS = both("corrections")


def plain_words(text: str) -> list[str]:
    """Split a reply into words. It goes through upper case, since a few letters fold differently from there."""
    return words_of(unicodedata.normalize("NFKC", text).upper())


def tokenize(reply: str) -> list[Token]:
    reply = re.sub(r"(?<![\w-])[-−](?=\d)|(?<=\d)[.](?=\d)", " 0 ", re.sub(r"['’][sS]\b", "", reply))
    tokens: list[Token] = []
    for clause in re.split(r"[,;!?—–]|\.(?:\s|$)|\s-\s|(?=#)", reply):
        if clause.startswith("#"):
            tokens[-1:] = [Token("labels", "#")]
        words = plain_words(clause)
        while words:
            tokens.append(_leading(words))
            del words[: len(tokens[-1].words)]
        tokens.append(Token("pause", ""))
    return _with_pronouns(tokens)


def _leading(words: Sequence[str]) -> Token:
    for size in range(min(_LONGEST_PHRASE, len(words)), 1, -1):
        if token := _KNOWN.get("-".join(words[:size])):
            return token
    word, pair = words[0], "-".join(words[:2])
    if word in _TENS and len(words) > 1 and words[1] in _KNOWN and _KNOWN[words[1]].kind in PLACES:
        return Token("number", pair)
    numbered: tuple[tuple[Kind, str, str], ...] = (
        ("tagalog", pair, r"(?:pang|pan|pam|ika)-(\d+)"),
        ("tagalog", word, r"(?:pang|pan|pam|ika)(\d+)"),
        ("english", word, r"(\d+)(?:st|nd|rd|th)"),
        ("number", word, r"(?:no|num|number|option)?(\d+)"),
    )
    for kind, text, pattern in numbered:
        if match := re.fullmatch(pattern, text):
            return Token(kind, text, int(match[1]) if len(match[1]) < 10 else _NOWHERE)
    return _KNOWN.get(word) or Token("word", word)


def _with_pronouns(tokens: list[Token]) -> list[Token]:
    """The "one" of "the second one" and the "isa" of "yung isa" are no numbers."""
    settled = []
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if token.text in ("one", "isa"):
            led = before and (before.kind in (*PLACES, "articles", "word") or before.text == "other")
            qualified = after and after.text in ("in", "at", "from", "with", "of")
            if led or (qualified and not (before and before.kind == "labels")):
                token = Token("filler", token.text)
        settled.append(token)
    return settled


def is_misspelt_place(word: str) -> bool:
    places = [
        text for text, token in _KNOWN.items() if token.kind in PLACES and abs(len(text) - len(word)) < 2
    ]
    return len(word) > 3 and bool(get_close_matches(word, places, 1, 0.8))


def _negations_first(tokens: Sequence[Token]) -> list[Token]:
    """ "Skip the first", "the first is not it" and "the first? no" all become "not the first"."""
    clauses = [list(run) for is_pause, run in groupby(tokens, lambda t: t.kind == "pause") if not is_pause]
    if len(clauses) > 1 and [token.text for token in clauses[-1] if token.text != "po"] in REFUSALS:
        clauses[-2:] = [[_KNOWN["not"], *clauses[-2]]]
    ordered: list[Token] = []
    for clause in clauses:
        telling = [token for token in clause if token.kind != "filler"]
        # After a choice, "mali" takes it back. With none before it, it calls what follows wrong.
        opens = telling and (telling[0].kind == "cancels" or (telling[0] == _KNOWN["mali"] and not ordered))
        if opens or (telling and telling[-1].kind == "negations"):
            clause.remove(telling[0 if opens else -1])
            clause.insert(0, _KNOWN["not"])
        ordered += [*clause, Token("pause", "")]
    return ordered


def wanted_and_refused(tokens: Sequence[Token]) -> tuple[list[Token], list[list[Token]]]:
    """Split "not the first, the second" into what is asked for and each thing that is ruled out."""
    wanted: list[Token] = []
    refused: list[list[Token]] = []
    refusing = False
    tokens = _negations_first(tokens)
    for position, token in enumerate(tokens):
        if refusing and any(said.kind in (*PLACES, "word") for said in refused[-1]):
            has_place = any(said.kind in PLACES for said in refused[-1])
            listing = tokens[position - 1].kind == "vague"
            refusing = listing or not (token.kind == "articles" or (has_place and token.kind in PLACES))
        if token.kind == "negations":
            refusing = True
            refused.append([])
        elif token.kind in ("pause", "contrasts"):
            refusing = False
            wanted.append(Token("pause", ""))
        elif refusing:
            refused[-1].append(token)
        elif token.text in _CORRECTIONS and _takes_back(wanted, tokens[position:]):
            wanted = []
        else:
            wanted.append(token)
    return wanted, refused


def _takes_back(said: Sequence[Token], rest: Sequence[Token]) -> bool:
    """The "no" of "no. 1 or no. 2" takes nothing back, and nor does a closing "sorry"."""
    if rest[0].text == "no" and any(token.kind == "vague" for token in said):
        return False
    until_negation = next((n for n, token in enumerate(rest) if token.kind == "negations"), len(rest))
    return any(token.kind in (*PLACES, "word") for token in rest[:until_negation])
