"""The words that a plain question may use besides the model's own. Phrases are written as their words."""

from collections.abc import Iterator

from ..semantic.words import Words


class Phrases:
    """Phrases with their meanings. Each text lists its alternatives with `|` between them."""

    def __init__(self, texts: str | dict[str, str]) -> None:
        self._by_first: dict[str, list[tuple[Words, str]]] = {}
        for meaning, text in ({"": texts} if isinstance(texts, str) else texts).items():
            for phrase in (tuple(choice.split()) for choice in text.split("|")):
                self._by_first.setdefault(phrase[0], []).append((phrase, meaning))

    def starting(self, words: Words, start: int) -> Iterator[tuple[int, str]]:
        for phrase, meaning in self._by_first.get(words[start], ()) if start < len(words) else ():
            if words[start : start + len(phrase)] == phrase:
                yield start + len(phrase), meaning

    def ends(self, words: Words, start: int) -> list[int]:
        return [end for end, _ in self.starting(words, start)]

    def has(self, phrase: Words) -> bool:
        return len(phrase) in self.ends(phrase, 0)

    @property
    def words(self) -> set[str]:
        return {word for phrases in self._by_first.values() for phrase, _ in phrases for word in phrase}

    def skipped(self, words: Words, start: int, most: int = 1) -> list[int]:
        """The places reached by passing over up to `most` of these phrases, or none."""
        places = reached = [start]
        for _ in range(most):
            reached = [end for place in reached for end in self.ends(words, place)]
            places = places + reached
        return list(dict.fromkeys(places))


OPENING = Phrases(
    "please|please ,|can you|could you|what is|what are|what was|what were|what s|whats|who are|who is|"
    "who were|which are|how much is|how much was|show|show me|give me|tell me|list|get|display|calculate|"
    "plot|chart|graph|"
    "compute|find|i want|i need|i want to see|the|our|ano|ano ang|ang|magkano ang|ipakita ang|pakita"
)
CLOSING = Phrases(
    "please|, please|thanks|po|overall|in total|in all|altogether|are there|were there|there are|"
    "do we have|do i have|did we have|are|is there|lahat"
)
THE = Phrases("the|all|all the|our|mga|ang|ang mga")
A = Phrases("the|all|all the|our|mga|ang|ang mga|a|an")
OF = Phrases("of|ng|na")
AND = Phrases("and|,|, and|&|at")
OR = Phrases("or|, or|o")
AGGREGATE = Phrases(
    {
        "total": "total|totals|sum|sum total|grand total|kabuuang|kabuuan",
        "average": "average|averages|avg|mean|karaniwang",
        "median": "median",
        "max": "max|maximum|highest|largest|biggest|pinakamataas",
        "min": "min|minimum|lowest|smallest|pinakamababa",
        "latest": "latest|last|most recent",
        "earliest": "earliest|first",
    }
)
HOW_MANY = Phrases("how many|number of|total number of|count of|count|total count of|ilan|ilang|bilang ng")
COUNT = Phrases("count|counts|row count|record count|total count|bilang")
ROWS = Phrases("rows|records|entries|row|record")
COUNTED_UNITS = frozenset({"hours", "minutes", "units"})
UNITS = frozenset({"quantity", "qty", "units", "sold", "count"})
AMOUNTS = frozenset({"amount", "total", "value", "halaga"})
QUALIFIERS = frozenset(
    {"before", "after", "per", "ex", "excl", "excluding", "non", "not", "without", "since"}
)
"""With one of these in a column's name, no part of the name means the column."""
DISTINCT = Phrases("distinct|different|unique")
BREAKDOWN = Phrases("breakdown of|breakdown by|distribution of|breakdown|distribution|count|counts")
COMMONEST = Phrases({"top": "most common|most frequent|commonest", "bottom": "least common|rarest"})
END = Phrases({"first": "first|unang", "last": "last|huling"})
IN_TIME = Phrases({"top": "latest|last|most recent|newest", "bottom": "earliest|first"})
PREVIEW = Phrases("preview|head|sample|a sample|a few|some|sample of|a sample of|preview of")
OVER_TIME = Phrases("over time|trend|trend over time")
RANK = Phrases({"top": "top|nangungunang", "bottom": "bottom"})
RANKED_BY = Phrases("by|ranked by|sorted by|based on|in terms of|ayon sa")
WHICH = Phrases("which|what|aling|anong")
HAS = Phrases("has|had|have|with|ang may|na may")
MOST = Phrases(
    {
        "top": "highest|largest|biggest|greatest|most|pinakamataas na|pinakamalaking",
        "bottom": "lowest|smallest|least|fewest|pinakamababang|pinakamaliit na",
    }
)
HOW_MUCH = frozenset({"most", "least", "fewest"})
BY = Phrases(
    {
        "by": "by|grouped by|broken down by|split by|ayon sa",
        "per": "per|for each|for every|in each|at each|of each|each|bawat|kada|sa bawat",
    }
)
GRAIN = Phrases(
    {
        "day": "day|days|araw",
        "week": "week|weeks|linggo",
        "month": "month|months|buwan",
        "quarter": "quarter|quarters",
        "year": "year|years|taon",
    }
)
EVERY = Phrases(
    {"day": "daily", "week": "weekly", "month": "monthly", "quarter": "quarterly", "year": "yearly|annual"}
)
IN_TABLE = Phrases("in|from|of|for|across|sa")
TABLE = Phrases("table|data|file|dataset")
THIS = Phrases("the|this|my|our")
FOR = Phrases("for|in|at|on|of|with|sa|para sa|ng|ni|kay")
WHERE = Phrases("where|whose|with|for|when|in|at|have|has|had|having|that have|that has|kung saan ang")
ARE = Phrases("are|were|is|was|that are|that were")
MADE_BY = Phrases("by|from")
EXCEPT = Phrases("excluding|except|except for|other than|not in|maliban sa")
WITHOUT = Phrases("with no|have no|has no|without|missing|with missing|have missing|are missing|walang")
WHEN = Phrases(
    {
        "=": "in|for|from|during|on|noong|sa|ng",
        ">=": "since|from",
        ">": "after",
        "<": "before|bago ang",
        "<=": "through",
    }
)
BETWEEN = Phrases({"and": "between", "to": "from"})
IS = Phrases("is|=|equals|was|are|of|is equal to|ay")
COMPARED = Phrases(
    {
        "!=": "not|!=|other than",
        ">": ">|over|above|more than|greater than|higher than",
        "<": "<|under|below|less than|lower than|fewer than",
        ">=": ">=|at least",
        "<=": "<=|at most",
    }
)
NUMBERS = dict(
    zip(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twenty"),
        (*range(1, 11), 20),
        strict=True,
    )
)
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "k": 10**3, "m": 10**6, "bn": 10**9}
CURRENCIES = frozenset("$€£¥₱")
ALL_WORDS = frozenset(SCALES).union(
    NUMBERS, CURRENCIES, *(one.words for one in list(globals().values()) if isinstance(one, Phrases))
)
