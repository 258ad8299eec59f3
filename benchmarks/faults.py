"""Copies of a true answer with one figure, name or direction changed, in the ways that a model errs.

The figures are found by a pattern of this module's own, so that one that the check overlooks counts as missed.
"""

import calendar
import json
import random
import re
from itertools import pairwise

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_FIGURE = re.compile(
    r"(?<![\w.,:/#'’])(?<!\w-)(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![.,:/-]?\d|st|nd|rd|th|s\b)"
)
_IS_NO_FIGURE_AFTER = re.compile(
    # A bound stays true when it is loosened, and the others are dates, ranks and units.
    r"(?:(?i:over|under|above|below|than|least|within|exceed\w*|topp\w+|pass\w+|mahigit|top|week|per|every)"
    rf"|{_MONTH}(?: \d+ to)?)[ *$€£₱]+\Z"
)
_IS_NO_FIGURE_BEFORE = re.compile(rf"\.\s\*|\s?(?i:[ap]m\b)| {_MONTH}\b|-(?:day|week|month|year)")
_HEDGE = re.compile(r"(?i)(?:about|around|roughly|approximately|nearly|almost|some|mga|halos|~)[ *$€£₱]*\Z")

_HIGH = "highest largest longest busiest best higher longer rose grew increase increased climbed above"
_LOW = "lowest smallest shortest quietest worst lower shorter fell shrank decrease decreased dropped below"
_OPPOSITES = dict(zip(f"{_HIGH} {_LOW}".split(), f"{_LOW} {_HIGH}".split(), strict=True))
_NEXT_PERIOD = dict([*pairwise(calendar.month_name[1:]), *pairwise(("Q1", "Q2", "Q3", "Q4", "Q1"))])
_PERIOD = re.compile(rf"(?<![\w.,$-])(?:{'|'.join(_NEXT_PERIOD)}|20[12]\d)\b(?![-–])")
_STRANGERS = ("Marlowe", "Quenby", "Tarvin", "Oslund")


def _value(figure):
    return float(figure.replace(",", ""))


def _like(figure, value):
    return f"{value:{',' * (',' in figure)}.{len(figure.partition('.')[2])}f}"


def _slips(figure, rng):
    """Each slip of the pen, with the figure that it gives."""
    value, places = _value(figure), [digit.start() for digit in re.finditer(r"\d", figure)]
    if figure.isdigit() and value <= 20:
        yield "off by one or two", str(abs(int(figure) + rng.choice((-2, -1, 1, 2))))
        return
    at = rng.choice(places[:-1][:4])
    yield "a digit changed", f"{figure[:at]}{rng.randint(1, 9)}{figure[at + 1 :]}"
    digits, at = list(figure), rng.randrange(min(3, len(places) - 1))
    digits[places[at]], digits[places[at + 1]] = digits[places[at + 1]], digits[places[at]]
    yield "digits swapped", _like(figure, _value("".join(digits)))
    yield "off by 3 to 30%", _like(figure, value * (1 + rng.choice((-1, 1)) * rng.uniform(0.03, 0.3)))
    yield "ten times off", _like(figure, value * rng.choice((10, 0.1)))


def _mix_ups(figure, is_percent, rows, rng):
    """Each way to take the wrong cells, with the figure that it gives."""
    value = _value(figure)
    cells = {(y, x): c for y, row in enumerate(rows) for x, c in enumerate(row) if type(c) in (int, float)}
    if own := [place for place, cell in cells.items() if _like(figure, cell) == figure]:
        for kind, axis in (("another row's cell", 1), ("another column's cell", 0)):
            line = [cell for place, cell in cells.items() if place[axis] == own[0][axis]]
            if alike := [cell for cell in line if cell != cells[own[0]] and value / 5 < cell < value * 5]:
                yield kind, _like(figure, rng.choice(alike))
    elif is_percent and 0 < value < 100:
        yield "a percent of the wrong base", _like(figure, 100 * value / (100 + rng.choice((-1, 1)) * value))
    for column in {x for _, x in cells} if len(rows) > 2 and not own else ():
        values = [cell for (_, x), cell in cells.items() if x == column]
        if _like(figure, sum(values)) == figure:
            yield "a row left out of a total", _like(figure, sum(values) - rng.choice(values))


def false_figures(answer, result):
    """The kind of each fault, and the answer with it. They are the same on every run."""
    rng = random.Random(answer)
    labels = [cell for row in result["rows"] for cell in row if isinstance(cell, str)]
    names = json.dumps([result["question"], result["columns"], labels])
    for match in _FIGURE.finditer(answer):
        figure, before, after = match[0], answer[: match.start()], answer[match.end() :]
        is_numbering = re.search(r"(?:^|\n)[ |]*\Z", before) and re.match(r"\.\s|\s\|", after)
        is_a_name = re.fullmatch(r"(?:19|20)\d\d", figure) or re.search(rf"\b{re.escape(figure)}\b", names)
        if (
            is_numbering
            or is_a_name
            or _IS_NO_FIGURE_AFTER.search(before)
            or _IS_NO_FIGURE_BEFORE.match(after)
        ):
            continue
        least = 0.08 * _value(figure) if _HEDGE.search(before) else 0
        for kind, false in (*_slips(figure, rng), *_mix_ups(figure, after[:1] == "%", result["rows"], rng)):
            if abs(_value(false) - _value(figure)) > least:
                yield kind, f"{before}{false}{after}"


def wrong_names(answer, result):
    """As `false_figures`. A few of the copies may still be true, as when two rows tie."""
    rng = random.Random(answer)
    for column in zip(*result["rows"], strict=True):
        labels = sorted(
            {cell for cell in column if isinstance(cell, str) and re.match("[A-Z][a-z]{2}", cell)}
        )
        for label in labels if len(labels) > 1 else ():
            for match in re.finditer(rf"\b{re.escape(label)}\b", answer):
                before, after = answer[: match.start()], answer[match.end() :]
                other = rng.choice([name for name in labels if name != label])
                yield "another row's name", f"{before}{other}{after}"
                yield "a name that no row has", f"{before}{rng.choice(_STRANGERS)}{after}"
    for match in _PERIOD.finditer(answer):
        other = _NEXT_PERIOD.get(match[0]) or int(match[0]) - 1
        yield "another period", f"{answer[: match.start()]}{other}{answer[match.end() :]}"
    for match in re.finditer(rf"\b(?:{'|'.join(_OPPOSITES)})\b", answer):
        yield "the opposite word", f"{answer[: match.start()]}{_OPPOSITES[match[0]]}{answer[match.end() :]}"
