"""A semantic model: what a table can be grouped by, and what can be computed from it."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..ingest.manifest import Column, Table
from .expressions import Expression
from .roles import Kind
from .words import Names, Words, name_words, words

GRAINS = ("day", "week", "month", "quarter", "year")
AGGREGATES = {
    "total": "sum({})",
    "average": "avg({})",
    "median": "median({})",
    "min": "min({})",
    "max": "max({})",
    "distinct": "count(DISTINCT {})",
}
_PREFIXES = {"sum": "total", "avg": "average", "mean": "average", "minimum": "min", "maximum": "max"}
_PREFIXED = re.compile(r"(?:count[_ (]+(?=distinct))?([a-z]+)[_ (:.](.+)", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Join:
    """A many-to-one join: `column` is looked up in the unique `key` of another table."""

    name: str
    table: str
    stored: Table
    column: Column
    key: Column
    parent: "Join | None"
    """The join whose table holds `column`. None is the model's own table."""
    place: str


@dataclass(frozen=True, eq=False)
class Dimension:
    """Something to group or filter by: a column, or an expression from a semantic file."""

    name: str
    kind: Kind
    column: Column | None = None
    join: Join | None = None
    expression: Expression | None = None
    """Set if it has no column."""
    description: str = ""
    synonyms: tuple[str, ...] = ()
    place: str = ""
    """The file and line that describe it. Empty for an automatic one."""
    values: tuple[str, ...] | None = None
    """All the values of a category, if its column's profile lists every one in full."""

    @property
    def sql(self) -> str:
        return self.expression.sql if self.expression else ""


@dataclass(frozen=True)
class Measure:
    """An aggregate: an automatic one over a dimension, or an expression from a semantic file."""

    name: str
    aggregate: str = ""
    """`count`, or one of AGGREGATES over `of`. Empty if it has SQL of its own."""
    of: Dimension | None = None
    expression: Expression | None = None
    unit: str | None = None
    description: str = ""
    synonyms: tuple[str, ...] = ()
    place: str = ""

    @property
    def sql(self) -> str:
        return self.expression.sql if self.expression else ""

    def is_sum_of(self, dimension: Dimension) -> bool:
        summed = ("sum", *words(dimension.column.name if dimension.column else dimension.sql))
        return self.of is dimension or words(self.sql) == summed

    @property
    def additive(self) -> bool:
        """Its values for groups add up to its value for the whole."""
        return self.expression.additive if self.expression else self.aggregate in ("count", "total")


COUNT = Measure("count", "count")


@dataclass(eq=False)
class SemanticModel:
    """One table's dimensions, measures and joins, with indexes of their names that are built on first use."""

    name: str
    table: str
    stored: Table
    dimensions: tuple[Dimension, ...]
    measures: tuple[Measure, ...] = ()
    """Those that a semantic file names. The automatic ones are made when they are asked for."""
    joins: tuple[Join, ...] = ()
    description: str = ""
    synonyms: tuple[str, ...] = ()
    short_name: str = ""
    """What people call its table: "orders" for orders_2025."""
    is_combined: bool = False
    withheld: tuple[str, ...] = ()
    """The names of the dimensions and measures that are left out, as they read a hidden column."""

    def is_untidy(self, dimension: Dimension) -> bool:
        """Whether a category may have one value in several spellings, or blanks that are not NULL."""
        if dimension.kind != "category":
            return False
        if dimension.expression:
            read = {reference.path[-1].casefold() for reference in dimension.expression.references}
            text = [d for d in self.dimensions if d.column and d.column.name.casefold() in read]
            return any(map(self.is_untidy, text))
        column = dimension.column
        if not column or column.type != "VARCHAR":
            return False
        # Two files may each be tidy, and yet disagree on a value that no profile lists.
        unseen = self.is_combined and dimension.values is None
        seen = (column.minimum, column.maximum, *(value for value, _ in column.common))
        return (
            unseen or bool(column.spellings) or any(value is not None and not value.strip() for value in seen)
        )

    @cached_property
    def dimension_names(self) -> Names[Dimension]:
        names: Names[Dimension] = Names()
        for dimension in self.dimensions:
            for name in (dimension.name, *dimension.synonyms):
                names.add(name, dimension)
            if dimension.column and not dimension.join:
                names.add(dimension.column.name, dimension, exact=False)
        joined = [(d.column.name, d) for d in self.dimensions if d.join and d.column]
        for name, dimension in [pair for pair in joined if not names.find(words(pair[0]))]:
            names.add(name, dimension, exact=False)
        named = [(self._thing_named_by(dimension), dimension) for dimension in self.dimensions]
        for thing, dimension in [pair for pair in named if pair[0] and not names.find(pair[0])]:
            if not self.own_names.find(thing) and not self.measure_names.find(thing):
                names.add(" ".join(thing), dimension, exact=False)
        return names

    def _thing_named_by(self, dimension: Dimension) -> Words:
        """`customer`, for Customer Name or customers.name. Empty if two customers may share a name."""
        column, join = dimension.column, dimension.join
        if not column or not column.name.casefold().endswith("name"):
            return ()
        *thing, last = name_words(column.name)
        if last != "name":
            return ()
        if join:
            return (tuple(thing) or words(join.name)) if column.distinct == join.stored.rows else ()
        ids = [other for other in self.stored.columns if name_words(other.name) == (*thing, "id")]
        return tuple(thing) if all(other.distinct == column.distinct for other in ids) else ()

    @cached_property
    def measure_names(self) -> Names[Measure]:
        names: Names[Measure] = Names()
        for measure in self.measures:
            for name in (measure.name, *measure.synonyms):
                names.add(name, measure)
        return names

    @cached_property
    def own_names(self) -> Names[str]:
        names: Names[str] = Names()
        for name in (self.name, self.table, self.short_name, *self.synonyms):
            names.add(name, self.name)
        return names

    @cached_property
    def values(self) -> dict[Words, list[tuple[Dimension, str]]]:
        found: dict[Words, list[tuple[Dimension, str]]] = {}
        for dimension in self.dimensions:
            for value in dimension.values or ():
                found.setdefault(words(value), []).append((dimension, value))
        return found

    @cached_property
    def unlisted(self) -> tuple[Dimension, ...]:
        """The categories whose profiles do not list all their values."""
        return tuple(d for d in self.dimensions if d.kind == "category" and d.values is None)

    @cached_property
    def dates(self) -> tuple[Dimension, ...]:
        return tuple(d for d in self.dimensions if d.kind == "date" and not d.join)

    @cached_property
    def count(self) -> Measure:
        return next((measure for measure in self.measures if measure.name == COUNT.name), COUNT)

    @cached_property
    def _by_name(self) -> dict[str, Dimension]:
        return {dimension.name: dimension for dimension in self.dimensions}

    def dimension(self, name: str) -> Dimension | None:
        found = [self._by_name[name]] if name in self._by_name else self.dimension_names.find(words(name))
        return found[0] if len(found) == 1 else None

    def measure(self, name: str) -> Measure | None:
        named = [m for m in (*self.measures, COUNT) if m.name == name][:1]
        if named := named or self.measure_names.find(words(name)):
            return named[0] if len(named) == 1 else None
        if parts := _PREFIXED.fullmatch(name):
            aggregate = _PREFIXES.get(parts[1].lower(), parts[1].lower())
            if aggregate in AGGREGATES and (of := self.dimension(parts[2])):
                return self.automatic(aggregate, of)
            if aggregate == "total" and (of := self.dimension(name)):
                return self.automatic(aggregate, of)
        said = words(name)
        return self.count if said in (("count",), ("count", "*"), ("row", "count"), ("rows",)) else None

    def automatic(self, aggregate: str, of: Dimension) -> Measure | None:
        """That aggregate of a dimension, if it makes sense. A semantic file's measure of its name wins."""
        ordered = aggregate in ("min", "max") and of.kind in ("date", "year", "code")
        # A joined row repeats for each row that points at it, so it would be counted many times.
        if of.join or not (of.kind == "quantity" or aggregate == "distinct" or ordered):
            return None
        # A measure that a file calls "revenue" overrides a column of that name.
        for defined in self.measure_names.find(words(of.name)):
            if aggregate == "total" and defined.additive:
                return defined
            if of.kind == "quantity" and not defined.is_sum_of(of):
                return None
        snake = "_".join(words(of.name))
        plain = snake.isidentifier() and self.dimension(snake) is of
        name = f"{aggregate}_{snake if plain else of.name}"
        if len(named := self.measure_names.find(words(name))) == 1:
            return named[0]
        unit = of.column.unit if of.column and aggregate != "distinct" else None
        return Measure(name, aggregate, of, unit=unit)
