"""Copies of a true answer with one figure changed, in the ways that a model errs.

The figures are found by a pattern of this module's own, so that one that the check overlooks counts as missed.
"""

import re

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_FIGURE = re.compile(
    r"(?<![\w.,:/#'’])(?<!\w-)(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![.,:/-]?\d|st|nd|rd|th|s\b)"
)
_IS_NO_FIGURE_AFTER = re.compile(
    # A bound stays true when it is loosened, and the others are dates, ranks and units.
    rf"(?:(?i:over|under|above|below|than|least|within|exceed\w*|topp\w+|pass\w+|mahigit|top|week|per|every)|{_MONTH})"
    r"[ *$€£₱]+\Z"
)
_IS_NO_FIGURE_BEFORE = re.compile(rf"\.\s\*|\s?(?i:[ap]m\b)| {_MONTH}\b|-(?:day|week|month|year)")
_HEDGE = re.compile(r"(?i)(?:about|around|roughly|approximately|nearly|almost|some|mga|halos|~)[ *$€£₱]*\Z")


def _like(figure, value):
    return f"{value:{',' * (',' in figure)}.{len(figure.partition('.')[2])}f}"


def _changed(figure, rng):
    """Each kind of fault, with the figure that it gives."""
    value = float(figure.replace(",", ""))
    places = [digit.start() for digit in re.finditer(r"\d", figure)]
    if figure.isdigit() and value <= 20:
        yield "off by one or two", str(abs(int(figure) + rng.choice((-2, -1, 1, 2))))
        return
    at = rng.choice(places[:-1][:4])
    yield "a digit changed", f"{figure[:at]}{rng.randint(1, 9)}{figure[at + 1 :]}"
    digits, at = list(figure), rng.randrange(min(3, len(places) - 1))
    digits[places[at]], digits[places[at + 1]] = digits[places[at + 1]], digits[places[at]]
    yield "digits swapped", _like(figure, float("".join(digits).replace(",", "")))
    yield "off by 3 to 30%", _like(figure, value * (1 + rng.choice((-1, 1)) * rng.uniform(0.03, 0.3)))
    yield "ten times off", _like(figure, value * rng.choice((10, 0.1)))


def faults(answer, known, rng):
    """The kind of each fault, the figure's place, and the answer with it. Numbers in `known` are names, and stay."""
    for match in _FIGURE.finditer(answer):
        figure, before, after = match[0], answer[: match.start()], answer[match.end() :]
        value = float(figure.replace(",", ""))
        is_numbering = re.search(r"(?:^|\n)[ |]*\Z", before) and re.match(r"\.\s|\s\|", after)
        is_a_name = re.fullmatch(r"(?:19|20)\d\d", figure) or re.search(rf"\b{re.escape(figure)}\b", known)
        if is_numbering or is_a_name or _IS_NO_FIGURE_AFTER.search(before) or _IS_NO_FIGURE_BEFORE.match(after):
            continue
        least = 0.08 * value if _HEDGE.search(before) else 0
        for kind, false in _changed(figure, rng):
            if abs(float(false.replace(",", "")) - value) > least:
                yield kind, match.start(), f"{before}{false}{after}"
