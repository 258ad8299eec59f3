"""The models of a workspace: one for each table, with whatever its semantic files add."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..errors import BadFile
from ..ingest.manifest import Column, Table
from ..sources.base import SourceTable, with_members
from ..workspace import SemanticFile, Workspace
from .expressions import Expression
from .likely_keys import LikelyKeys
from .model import Dimension, Join, Measure, SemanticModel
from .outline import fault
from .roles import Kind, kind_of
from .spec import JoinSpec, MemberSpec, ModelSpec, read_specs
from .words import Words, words

READS_HIDDEN = "it reads a column that the user has hidden from you, so tell them that"
_KINDS: dict[str, Kind] = {"category": "category", "date": "date", "number": "quantity", "boolean": "flag"}
_FILLER_WORD = re.compile(
    r"(?:fy|v|q|sheet)?\d+|data|dataset|export|final|copy|raw|clean|cleaned|list|report|table|tbl|sample|my|all"
)
"""A word of a file's name that does not say what its rows are."""


class SemanticLayer:
    """All the semantic models of a workspace. Building it parses the files' SQL, so it blocks."""

    def __init__(
        self,
        tables: Sequence[SourceTable],
        files: Sequence[SemanticFile],
        dialect: str,
        hidden: Collection[tuple[str, str]] = (),
    ) -> None:
        """`hidden` has the columns that were taken out of `tables` for a model, each after its table."""
        self.problems: list[str] = []
        """The parts of the semantic files that do not fit the current tables, and are left out."""
        self.likely_keys = LikelyKeys(tables)
        by_name = {table.name.casefold(): table for table in with_members(tables)}
        models: dict[str, SemanticModel] = {}
        for file in files:
            try:
                specs = read_specs(file.name, file.text, dialect)
            except BadFile as error:
                self.problems.append(str(error))
                continue
            for spec in specs:
                builder = _Builder(spec, by_name, self.problems, dialect, hidden)
                if model := builder.build(taken=models):
                    models[model.name.casefold()] = model
        described = {model.table for model in models.values()}
        automatic = [
            SemanticModel(
                table.name,
                table.name,
                table.stored,
                tuple(_columns(table.stored)),
                is_combined=bool(table.members),
            )
            for table in tables
            if table.name not in described
        ]
        self.models = _with_short_names([*models.values(), *automatic])
        self.members = tuple(
            SemanticModel(member.name, member.name, member.stored, tuple(_columns(member.stored)))
            for table in tables
            for member in table.members
            if member.name not in described
        )
        """Those of the members of combined tables. One is used only where it is named."""

    def model(self, name: str) -> SemanticModel | None:
        found = [one for one in (*self.models, *self.members) if one.name.casefold() == name.casefold()]
        found = found or [model for model in self.models if model.own_names.find(words(name))]
        return found[0] if len(found) == 1 else None


def layer_of(workspace: Workspace) -> SemanticLayer:
    """The workspace's layer. The first call builds it, so call this in a thread."""
    return workspace.cached(
        "semantic_layer",
        lambda: SemanticLayer(
            workspace.tables, workspace.semantic_files, workspace.dialect, workspace.disclosure.hidden
        ),
    )


def _with_short_names(models: Sequence[SemanticModel]) -> tuple[SemanticModel, ...]:
    named = []
    for model in models:
        said = words(model.table)
        short = tuple(word for word in said if not _FILLER_WORD.fullmatch(word))
        is_free = short != said and not any(other.own_names.find(short) for other in models)
        named.append(replace(model, short_name=" ".join(short)) if is_free else model)
    return tuple(named)


def _columns(table: Table, join: Join | None = None) -> Iterable[Dimension]:
    for position, column in enumerate(table.columns):
        if not join or column is not join.key:
            name = f"{join.name}.{column.name}" if join else column.name
            kind = kind_of(column, table.rows, position == 0)
            if kind == "quantity" and _is_declared_key(table, column):
                kind = "code"
            yield Dimension(name, kind, column, join, values=_all_values(column))


def _is_declared_key(table: Table, column: Column) -> bool:
    return table.primary_key == (column.name,) or any(
        column.name in key.columns for key in table.foreign_keys
    )


def _all_values(column: Column) -> tuple[str, ...] | None:
    if column.type != "VARCHAR" or len(column.common) != column.distinct:
        return None
    listed = tuple(value for value, _ in column.common)
    return None if any(value.endswith("…") for value in listed) else listed


def _column(table: Table, name: str) -> Column | None:
    return next((column for column in table.columns if column.name.casefold() == name.casefold()), None)


class _Builder:
    """Builds one model from its spec. A part that does not fit the tables is reported and left out."""

    def __init__(
        self,
        spec: ModelSpec,
        tables: Mapping[str, SourceTable],
        problems: list[str],
        dialect: str,
        hidden: Collection[tuple[str, str]],
    ) -> None:
        self._hidden = {(table.casefold(), column.casefold()) for table, column in hidden}
        self._withheld: list[str] = []
        self._spec = spec
        self._tables = tables
        self._problems = problems
        self._dialect = dialect
        self._joins: dict[str, Join] = {}

    def _note(self, place: str, problem: str) -> None:
        self._problems.append(str(fault(place, problem)))

    def _table(self, name: str, place: str) -> SourceTable | None:
        if not (table := self._tables.get(name.casefold())):
            names = ", ".join(table.name for table in list(self._tables.values())[:12]) or "none yet"
            self._note(place, f"there is no table {name}, so add its file first (the tables are: {names})")
        return table

    def build(self, taken: Mapping[str, SemanticModel]) -> SemanticModel | None:
        spec = self._spec
        if not (table := self._table(spec.table, spec.place)):
            return None
        if spec.name.casefold() in taken or self._tables.get(spec.name.casefold(), table) is not table:
            self._note(spec.place, f"the name {spec.name} belongs to another model or table")
            return None
        dimensions = list(_columns(table.stored))
        for join_spec in spec.joins:
            if join := self._join(join_spec, table):
                self._joins[join.name.casefold()] = join
                dimensions += _columns(join.stored, join)
                # A foreign key to an id is an id too, whatever its name.
                if kind_of(join.key, join.stored.rows, join.key is join.stored.columns[0]) == "code":
                    dimensions = [
                        replace(d, kind="code") if d.column is join.column and d.kind == "quantity" else d
                        for d in dimensions
                    ]
        model = SemanticModel(
            spec.name,
            table.name,
            table.stored,
            self._described(dimensions),
            joins=tuple(self._joins.values()),
            description=spec.description,
            synonyms=spec.synonyms,
            is_combined=bool(table.members),
        )
        measures = [self._measure(*parsed, model) for parsed in self._parsed(spec.measures)]
        self._check_unique(spec.dimensions)
        self._check_unique(spec.measures)
        return replace(model, measures=tuple(filter(None, measures)), withheld=tuple(self._withheld))

    def _join(self, spec: JoinSpec, own: SourceTable) -> Join | None:
        if not (other := self._table(spec.table, spec.place)):
            return None
        column, parent = _column(own.stored, spec.column), None
        prefix, _, rest = spec.column.partition(".")
        if not column and (parent := self._joins.get(prefix.casefold())):
            column = _column(parent.stored, rest)
        key = _column(other.stored, spec.key)
        if spec.name.casefold() in (own.name.casefold(), *self._joins):
            self._note(spec.place, "a join needs a name of its own, with its table under the key table")
        elif not column:
            self._note(spec.place, f"{own.name} has no column {spec.column}")
        elif not key:
            self._note(spec.place, f"{other.name} has no column {spec.key}, so name its key under key")
        else:
            return Join(spec.name, other.name, other.stored, column, key, parent, spec.place)
        return None

    def _parsed(self, members: Sequence[MemberSpec]) -> Iterator[tuple[MemberSpec, Expression | None]]:
        """Each member with its parsed SQL, if it has any. One that needs a broken join is left out."""
        from .expression_parser import parse_expression

        broken = {join.name.casefold() for join in self._spec.joins} - self._joins.keys()
        for member in members:
            expression = parse_expression(member.sql, self._dialect) if member.sql else None
            if expression and (lost := expression.prefixes & broken):
                self._note(member.place, f"it needs the join {min(lost)}, which does not work")
            elif self._reads_hidden(member, expression):
                self._note(member.place, READS_HIDDEN)
                self._withheld += [member.name, *member.synonyms]
            else:
                yield member, expression

    def _reads_hidden(self, member: MemberSpec, expression: Expression | None) -> bool:
        name = member.column or member.name
        # A measure without SQL is an automatic one, such as total_salary.
        named = [tuple(name.split(".")), (name.partition("_")[2],)]
        for first, *rest in [one.path for one in expression.references] if expression else named:
            join = self._joins.get(first.casefold())
            is_qualified = rest and (join or first.casefold() == self._spec.table.casefold())
            table, column = join.table if join else self._spec.table, rest[0] if is_qualified else first
            if (table.casefold(), column.casefold()) in self._hidden:
                return True
        return False

    def _described(self, automatic: list[Dimension]) -> tuple[Dimension, ...]:
        """A described column keeps its place in the order. A dimension hides a column of its name."""
        columns = {dimension.name.casefold(): dimension for dimension in automatic}
        found = (self._dimension(*parsed, columns) for parsed in self._parsed(self._spec.dimensions))
        described = [dimension for dimension in found if dimension]
        names = {dimension.name.casefold() for dimension in described}
        ordered: list[Dimension] = []
        for plain in automatic:
            same = [d for d in described if d.column is plain.column and d.join is plain.join]
            ordered += same or ([] if plain.name.casefold() in names else [plain])
        return (*ordered, *(dimension for dimension in described if dimension.sql))

    def _dimension(
        self, member: MemberSpec, expression: Expression | None, columns: Mapping[str, Dimension]
    ) -> Dimension | None:
        if (bare := member.sql.strip('"')) and bare.casefold() in columns:
            member = replace(member, sql="", column=bare)
        if member.sql:
            base = Dimension(member.name, _KINDS[member.type], expression=expression)
        elif found := columns.get((member.column or member.name).casefold()):
            base = found
        else:
            self._note(member.place, f"{self._spec.table} has no column {member.column or member.name}")
            return None
        return replace(
            base,
            name=member.name,
            description=member.description,
            synonyms=member.synonyms,
            place=member.place,
        )

    def _measure(
        self, member: MemberSpec, expression: Expression | None, model: SemanticModel
    ) -> Measure | None:
        base = Measure(member.name, expression=expression) if member.sql else model.measure(member.name)
        if not base:
            self._note(member.place, "a measure needs sql, unless it is an automatic one such as count")
            return None
        return replace(
            base,
            name=member.name,
            unit=member.unit or base.unit,
            description=member.description,
            synonyms=member.synonyms,
            place=member.place,
        )

    def _check_unique(self, members: Sequence[MemberSpec]) -> None:
        owners: dict[Words, MemberSpec] = {}
        for member in members:
            for name in (member.name, *member.synonyms):
                if (owner := owners.setdefault(words(name), member)) is not member:
                    self._note(member.place, f"{name} already means {owner.name}")
