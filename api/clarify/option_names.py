"""Which options a reply's words fit, by the options' own field values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

from .replies import Token, plain_words


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        # An option's count of rows is not one of its names: nobody picks it by saying "120".
        value = [part for key, part in value.items() if not (key == "count" and isinstance(part, int))]
    if isinstance(value, list | tuple):
        for part in value:
            yield from _texts(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from (*plain_words(str(key)), *_keys(part))


def _is_inside(word: str, stored: str) -> bool:
    if word.isdigit():
        return False
    return word in stored if len(word.encode()) >= 3 else stored.startswith(word)


class OptionNames:
    def __init__(self, options: Sequence[Any]) -> None:
        fields = [list(_texts(option)) for option in options]
        self._names = [
            [str(option["name"])] if isinstance(option, Mapping) and "name" in option else texts
            for option, texts in zip(options, fields, strict=True)
        ]
        self._name_words = [[plain_words(text) for text in texts] for texts in self._names]
        self._field_words = [[plain_words(text) for text in texts] for texts in fields]
        self._counts = [option.get("count") if isinstance(option, Mapping) else None for option in options]
        self._vocabulary = {word for option in self._field_words for field in option for word in field}
        self._run_together = [
            {
                first + second
                for field in option
                for first, second in pairwise(field)
                if (first + second).isalpha()
            }
            | {word for field in option for word in field}
            for option in self._field_words
        ]
        """Each option's words, and each pair of them as one: people type "delacruz" for Dela Cruz."""
        self.field_names = {key for option in options for key in _keys(option)} - self._vocabulary

    def spelt(self, reply: str) -> set[int]:
        """The options with exactly this name, accents and punctuation included."""
        typed = reply.upper().casefold().split()
        return {
            index
            for index, names in enumerate(self._names)
            if typed and any(name.upper().casefold().split() == typed for name in names)
        }

    def called(self, words: Sequence[str]) -> set[int]:
        """The options whose whole name is these words."""
        return _having(self._name_words, lambda name: bool(name) and "".join(name) == "".join(words))

    def named_with(self, words: Sequence[str]) -> set[int]:
        return _having(self._name_words, lambda name: bool(words) and set(words) <= set(name))

    def with_value(self, words: Sequence[str]) -> set[int]:
        return _having(self._field_words, lambda field: field == words)

    def with_phrase(self, words: Sequence[str]) -> set[int]:
        """The options with these words side by side in their name, or failing that in another field."""
        phrase = f" {' '.join(words)} "

        def holds(field: list[str]) -> bool:
            return bool(words) and phrase in f" {' '.join(field)} "

        return _having(self._name_words, holds) or _having(self._field_words, holds)

    def counted(self, words: Sequence[str]) -> set[int]:
        """The options that have the count in a reply such as "38 rows"."""
        return {
            n for n, count in enumerate(self._counts) if words in ([f"{count}", "rows"], [f"{count}", "row"])
        }

    def are_numbered(self, word: str) -> bool:
        """Whether a name has a number after this word, as "Phase 7" has."""
        pairs = (pair for names in self._name_words for name in names for pair in pairwise(name))
        return any(first == word and second.isdigit() for first, second in pairs)

    def fitting(self, words: Sequence[str]) -> set[int]:
        """The options that have all these words. Whole words come before parts, and names before the rest."""
        if named := self.called(words):
            return named
        for fits in (str.__eq__, lambda word, stored: word == stored or _is_inside(word, stored)):
            for options in (self._name_words, self._field_words):
                if found := {
                    index
                    for index, fields in enumerate(options)
                    if all(any(fits(word, stored) for field in fields for stored in field) for word in words)
                }:
                    return found
        return {index for index, known in enumerate(self._run_together) if known.issuperset(words)}

    def mark(self, tokens: Sequence[Token]) -> list[Token]:
        """The "Ang" of "Francis Ang" and the full stop of "St. John" are parts of a name, and nothing else."""
        marked = list(tokens)
        neighbours = list(pairwise(n for n, token in enumerate(tokens) if token.words))
        for left, right in (*neighbours, *reversed(neighbours)):
            first, second = marked[left], marked[right]
            if "word" in (first.kind, second.kind) and self.with_phrase(first.words + second.words):
                marked[left : right + 1] = (Token("word", token.text) for token in marked[left : right + 1])
        return [
            part
            for token in marked
            for part in ([Token("word", word) for word in token.words] if token.kind == "word" else [token])
        ]

    def knows(self, word: str) -> bool:
        is_whole = any(word in known for known in self._run_together)
        return is_whole or any(_is_inside(word, stored) for stored in self._vocabulary)

    def nearly_knows(self, word: str) -> bool:
        return self.knows(word) or bool(len(word) > 3 and get_close_matches(word, self._vocabulary, 1, 0.75))


def _having(options: Sequence[Sequence[list[str]]], test: Callable[[list[str]], bool]) -> set[int]:
    return {index for index, fields in enumerate(options) if any(map(test, fields))}
