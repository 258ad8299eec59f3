"""A question's words, and the columns and stored values that they name in one semantic model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from ..semantic.model import Dimension, SemanticModel
from ..semantic.roles import kind_by_name
from ..semantic.words import Names, Words, name_words, stems
from . import keywords as v

Found = Mapping[tuple[Dimension, Words], tuple[str, ...]]
"""Stored values by their words, from the columns whose profiles do not list them all."""

_LONGEST_NAME = 6


@dataclass(frozen=True)
class LooseNames:
    """What people say in place of a model's own names: "genre" for Major Genre, "comedies" for Comedy."""

    model: SemanticModel

    @cached_property
    def columns(self) -> Names[Dimension]:
        names: Names[Dimension] = Names()
        for dimension in self.model.dimensions:
            for part in () if dimension.join else _parts(dimension):
                names.add(part, dimension, exact=False)
        return names

    @cached_property
    def values(self) -> dict[Words, list[tuple[Dimension, str]]]:
        """By their stems."""
        found: dict[Words, list[tuple[Dimension, str]]] = {}
        for phrase, stored in self.model.values.items():
            found.setdefault(stems(phrase), []).extend(stored)
        return found


def _parts(dimension: Dimension) -> Iterator[str]:
    """The runs of its name's words that still mean it. A tax rate is no "tax", nor is a price before tax."""
    name = name_words(dimension.name)
    if len(name) > _LONGEST_NAME or v.QUALIFIERS.intersection(name):
        return
    is_quantity = dimension.kind == "quantity"
    for start, end in combinations(range(len(name) + 1), 2):
        part = " ".join(name[start:end])
        is_ours = any(ours.has(name[start:end]) for ours in (v.AGGREGATE, v.COUNT, v.ROWS, v.OF))
        if len(part) < 3 or is_ours or (is_quantity and v.GRAIN.has(name[start:end])):
            continue
        if is_quantity and kind_by_name(part, None) not in (None, kind_by_name(dimension.name, None)):
            continue
        yield part
        if part.isalpha() and (dimension.kind != "category" or part.endswith("ing")):
            root = part.removesuffix("ing").removesuffix("e")
            yield from (f"{root}ed", f"{root}ing")
    if len(name) == 2:
        yield f"{name[1]} {name[0]}"


@dataclass(frozen=True)
class Sentence:
    model: SemanticModel
    words: Words
    found: Found | None
    """None before the database is asked. Until then, a possible stored value gives a LOOK_UP condition."""
    loose: LooseNames | None
    """Set for a second try, once the model's own names have given no reading."""

    def word(self, at: int) -> str:
        return self.words[at] if at < len(self.words) else ""

    def columns(self, start: int) -> Iterator[tuple[int, Dimension]]:
        model = self.model
        yield from model.dimension_names.starting(self.words, start)
        for end, dimension in self.loose.columns.starting(self.words, start) if self.loose else ():
            phrase = self.words[start:end]
            is_taken = model.dimension_names.find(phrase) or model.measure_names.find(phrase)
            if not (is_taken or model.own_names.find(phrase)):
                yield end, dimension

    def is_thing(self, start: int, end: int, dimension: Dimension) -> bool:
        """Whether the words name what the column holds. A Major Genre is a genre, a Customer Type no customer."""
        said, name = stems(self.words[start:end]), stems(name_words(dimension.name))
        is_own = dimension in self.model.dimension_names.find(self.words[start:end])
        # Receipt No stands for receipts if it is text. A number may be how many there are.
        keys = ("id", "no", "number") if dimension.kind == "category" else ("id",)
        return is_own or said[-1:] == name[-1:] or any(name == (*said, key) for key in keys)

    def tables(self, start: int) -> list[int]:
        """Where the model's name ends, if it starts here."""
        return [end for end, _ in self.model.own_names.starting(self.words, start)]

    def listed(self, phrase: Words) -> list[tuple[Dimension, str]]:
        """The values of these words that the profiles list."""
        exact = self.model.values.get(phrase, [])
        return exact or (self.loose.values.get(stems(phrase), []) if self.loose else [])

    @property
    def quantities(self) -> list[Dimension]:
        return [d for d in self.model.dimensions if d.kind == "quantity" and not d.join]

    @property
    def times(self) -> list[Dimension]:
        return [d for d in self.model.dimensions if d.kind in ("date", "year") and not d.join]

    def differs_in_each_row(self, dimension: Dimension) -> bool:
        column = dimension.column
        return column is not None and not dimension.join and column.distinct == self.model.stored.rows
