"""A query in words, in English or Tagalog."""

from dataclasses import dataclass

from ..semantic.compiler import Condition, Grouping, Query
from ..semantic.model import COUNT, Dimension, Measure
from ..semantic.words import words
from ..text.formatting import label
from .rows import Rows


@dataclass(frozen=True)
class Phrases:
    """The words and sentence templates of an answer, in one language."""

    aggregates: dict[str, str]
    grains: dict[str, str]
    periods: dict[str, str]
    comparisons: dict[str, str]
    by: str
    both: str
    either: str
    where: str
    top: str
    bottom: str
    blank: str
    none: str
    highest: str
    lowest: str
    rows_of: str
    blanks: str
    unranked: tuple[str, str]
    """For one row, and for several."""
    no_rows: str
    cut: str
    tie: str
    spellings: str
    no_model: str
    all_rows: str
    first_rows: str
    last_rows: str
    ranked_rows: str
    in_table: str
    matching: tuple[str, str]
    """For one row, and for several."""
    leading: str
    may_be_blank: str
    otherwise: str
    latest: str
    earliest: str


ENGLISH = Phrases(
    aggregates={
        "count": "number of rows",
        "total": "total {}",
        "average": "average {}",
        "median": "median {}",
        "min": "minimum {}",
        "max": "maximum {}",
        "distinct": "number of different {} values",
    },
    grains={},
    periods={
        "=": "in {}",
        "!=": "outside {}",
        ">=": "since {}",
        ">": "after {}",
        "<": "before {}",
        "<=": "through {}",
        "between": "from {} to {}",
    },
    comparisons={"=": "is", "in": "is", "!=": "is not", ">": "is over", "<": "is under"}
    | {">=": "is at least", "<=": "is at most", "is null": "is blank"},
    by="by",
    both=" and ",
    either=" or ",
    where="where",
    top="top",
    bottom="bottom",
    blank="(blank)",
    none="none",
    highest="Highest: {names}, with {value}.",
    lowest="Lowest: {names}, with {value}.",
    rows_of="number of rows in {}",
    blanks="Rows with no {column} are left out.",
    unranked=(
        "1 row has no {column}, and is not ranked.",
        "{rows} rows have no {column}, and are not ranked.",
    ),
    no_rows="No rows with a value match.",
    cut="These are the first {rows} rows. The result has them all.",
    tie="The last place is tied with at least one more that is not shown.",
    spellings="Some values of {column} differ only in case or spacing, such as “{one}” and “{other}”, and "
    "are counted as one.",
    no_model="Computed directly from the table {table}. No model wrote this answer.",
    all_rows="rows of {table}",
    first_rows="first {count} rows of {table}",
    last_rows="last {count} rows of {table}",
    ranked_rows="{side} {count} rows of {table} by {column}",
    in_table="{} in {}",
    matching=("There is **1** row.", "There are **{:,}** rows."),
    may_be_blank="“{value}” comes first, but it may stand for a missing value.",
    otherwise="Without it,",
    latest="latest",
    earliest="earliest",
    leading="{count} rows share the first place, with {value}.",
)
TAGALOG = Phrases(
    aggregates={
        "count": "bilang ng mga row",
        "total": "kabuuang {}",
        "average": "average na {}",
        "median": "median na {}",
        "min": "pinakamababang {}",
        "max": "pinakamataas na {}",
        "distinct": "bilang ng magkakaibang {}",
    },
    grains={"day": "araw", "week": "linggo", "month": "buwan", "year": "taon"},
    periods={
        "=": "noong {}",
        "!=": "maliban sa {}",
        ">=": "mula {}",
        ">": "pagkatapos ng {}",
        "<": "bago ang {}",
        "<=": "hanggang {}",
        "between": "mula {} hanggang {}",
    },
    comparisons={"=": "ay", "in": "ay", "!=": "ay hindi", ">": "ay higit sa", "<": "ay mas mababa sa"}
    | {">=": "ay hindi bababa sa", "<=": "ay hindi hihigit sa", "is null": "ay walang laman"},
    by="ayon sa",
    both=" at ",
    either=" o ",
    where="kung saan ang",
    top="nangungunang",
    bottom="pinakamababang",
    blank="(walang laman)",
    none="wala",
    highest="Pinakamataas: {names}, na may {value}.",
    lowest="Pinakamababa: {names}, na may {value}.",
    rows_of="bilang ng mga row sa {}",
    blanks="Hindi kasama ang mga row na walang {column}.",
    unranked=(
        "May 1 row na walang {column}, at hindi ito kasama sa ranggo.",
        "May {rows} row na walang {column}, at hindi kasama ang mga ito sa ranggo.",
    ),
    no_rows="Walang tumutugmang row na may laman.",
    cut="Ito ang unang {rows} na row. Nasa resulta ang lahat.",
    tie="May katabla ang huling puwesto na hindi ipinapakita.",
    spellings="May mga value ng {column} na nagkakaiba lang sa laki ng titik o espasyo, gaya ng “{one}” at "
    "“{other}”, at iisa ang turing sa mga ito.",
    no_model="Direktang kinuwenta mula sa table na {table}. Walang model na sumulat ng sagot na ito.",
    all_rows="mga row ng {table}",
    first_rows="unang {count} na row ng {table}",
    last_rows="huling {count} na row ng {table}",
    ranked_rows="{side} {count} na row ng {table} ayon sa {column}",
    in_table="{} sa {}",
    matching=("May **1** row.", "May **{:,}** na row."),
    may_be_blank="Nangunguna ang “{value}”, pero baka kulang na value ang ibig sabihin nito.",
    otherwise="Kung wala ito,",
    latest="pinakabagong",
    earliest="pinakaunang",
    leading="May {count} row na tabla sa unang puwesto, na may {value}.",
)
WORDING = {"en": ENGLISH, "tl": TAGALOG}


def spoken(name: str) -> str:
    return " ".join(name.replace("_", " ").split())


def measure_label(measure: Measure, wording: Phrases = ENGLISH) -> str:
    if measure.place or not measure.aggregate:
        return spoken(measure.name)
    column = spoken(measure.of.name) if measure.of else ""
    if measure.aggregate == "total" and words(column)[:1] == ("total",):
        return column
    return wording.aggregates[measure.aggregate].format(column)


def grouping_label(query: Query, grouping: Grouping, wording: Phrases = ENGLISH) -> str:
    name, grain = query.name_of(grouping), grouping.grain
    if not grain or name == grouping.dimension.name:
        return spoken(name)
    period = wording.grains.get(grain, grain)
    return period if name == grain else f"{spoken(grouping.dimension.name)} {period}"


def figure_label(query: Query, measure: Measure, wording: Phrases) -> str:
    """As `measure_label`, but a count says of which table."""
    is_count = measure == COUNT
    return wording.rows_of.format(spoken(query.model.table)) if is_count else measure_label(measure, wording)


def title(query: Query, wording: Phrases) -> str:
    """The whole query, as in `total amount by site in 2025 (top 5)`."""
    side, size = wording.top if query.descending else wording.bottom, ""
    if isinstance(query, Rows):
        if query.ranked_on and query.ranked_on.kind in ("date", "year"):
            side = wording.latest if query.descending else wording.earliest
        end = wording.last_rows if query.from_end else wording.first_rows
        template = wording.ranked_rows if query.ranked_on else end if query.limit else wording.all_rows
        column = spoken(query.ranked_on.name) if query.ranked_on else ""
        what = template.format(side=side, count=query.limit, table=spoken(query.model.table), column=column)
    else:
        what = wording.both.join(figure_label(query, measure, wording) for measure in query.measures)
        if groups := [grouping_label(query, grouping, wording) for grouping in query.groupings]:
            what += f" {wording.by} {wording.both.join(groups)}"
        size = f"({side} {query.limit:,})" if query.limit else ""
    return " ".join(filter(None, (what, scope_label(query, wording), size)))


def scope_label(query: Query, wording: Phrases = ENGLISH) -> str:
    """The filters, as in `in 2025 where site is Cebu`."""
    periods, tests = [], []
    for condition in query.conditions:
        if query.model.dates == (condition.on,) and condition.values:
            periods.append(wording.periods[condition.op].format(*condition.values))
        else:
            tests.append(f"{spoken(condition.on.name)} {_test(condition, wording)}")
    return " ".join(periods + ([f"{wording.where} {wording.both.join(tests)}"] if tests else []))


def _test(condition: Condition, wording: Phrases) -> str:
    if not condition.values:
        return wording.comparisons[condition.op]
    is_quantity = isinstance(condition.on, Dimension) and condition.on.kind == "quantity"
    values = [
        f"{one:,}" if is_quantity and not isinstance(one, str) else label(one) for one in condition.values
    ]
    if condition.op == "between" or (isinstance(condition.on, Dimension) and condition.on.kind == "date"):
        return f"{wording.comparisons['=']} {wording.periods[condition.op].format(*values)}"
    return f"{wording.comparisons[condition.op]} {wording.either.join(values)}"
