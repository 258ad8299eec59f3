"""Text as words, and things looked up by the words that people use for them."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")
Words = tuple[str, ...]

# A sign that could change the meaning (<, -, /, %...) is a word too, so it has to be accounted for.
_WORD = re.compile(
    r"""
    \d{4}-\d\d(?:-\d\d)?(?![^\W_])
    | (?:(?<![^\W_])(?:-\.?|\.))?\d+(?:[.,]\d+)*(?![^\W_])
    | [^\W_]+
    | [<>!]=
    | (?<![^\W_])- | -(?![^\W_])
    | [^\s?!.:_"'`()\[\]{}“”‘’¿-]
    """,
    re.VERBOSE,
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_BRACKETED = re.compile(r"\([^()]*\)\s*$|\[[^\[\]]*\]\s*$")
_SIMPLE = re.compile(r"[A-Z]?[a-z0-9_ ]*")
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman"}


def words(text: str) -> Words:
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return tuple(_WORD.findall(text.casefold()))


def spelling_key(value: str) -> str:
    """The same for values that differ only in case or spacing."""
    return "".join(value.casefold().split())


def name_words(name: str) -> Words:
    """A column's words without its unit: `bodyMass (g)` gives body, mass."""
    return words(_HUMP.sub(" ", _BRACKETED.sub("", name))) or words(name)


def stems(phrase: Words) -> Words:
    """Each word in a form that its singular and its plural share."""
    return tuple(map(_stem, phrase))


def _stem(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    if len(word) < 3 or word[-1] not in "se" or not word.isalpha():
        return word
    if word.endswith("es") and word[:-2].endswith(("ss", "us", "x", "ch", "sh", "o")):
        word = word[:-2]
    elif not word.endswith(("ss", "us")):
        word = word.removesuffix("s")
    if word.endswith(("use", "che", "oe")):
        return word[:-1]
    return word[:-2] + "y" if word.endswith("ie") else word


def plural(text: str) -> str:
    if not (text[-1:].isascii() and text[-1:].isalpha()) or re.search(r"[^su]s$", text):
        return text
    if re.search(r"[^aeiou]y$", text):
        return text[:-1] + "ies"
    return text + ("es" if text.endswith(("s", "x", "ch", "sh")) else "s")


class Names(Generic[T]):
    """An index of things by name. An exact match beats one that ignores a plural or a unit."""

    def __init__(self) -> None:
        self._exact: dict[Words, list[T]] = {}
        self._loose: dict[Words, list[T]] = {}
        self._longest = 0

    def add(self, name: str, thing: T, *, exact: bool = True) -> None:
        written = words(name)
        entries = [(self._exact, written)] if exact else []
        forms = {written}
        if not _SIMPLE.fullmatch(name):
            forms |= {name_words(name), words(_BRACKETED.sub("", name)), words(_HUMP.sub(" ", name))}
        for index, key in entries + [(self._loose, stems(form)) for form in forms]:
            if key and thing not in index.setdefault(key, []):
                index[key].append(thing)
                self._longest = max(self._longest, len(key))

    def find(self, phrase: Words) -> list[T]:
        return self._exact.get(phrase) or self._loose.get(stems(phrase), [])

    def starting(self, phrase: Words, start: int) -> Iterator[tuple[int, T]]:
        """Everything that is named from `start` on, with the place where its name ends."""
        for end in range(start + 1, min(len(phrase), start + self._longest) + 1):
            for thing in self.find(phrase[start:end]):
                yield end, thing
