"""Seeded answers about random results, each figure known to be true or invented."""

import calendar
import random
from collections import Counter
from itertools import product

from api.analysis.figures import Evidence, check_figures

NAMES = [
    a + b
    for a, b in product(
        ["Bel", "Cor", "Dal", "Fen", "Gor", "Hal", "Jun", "Kel", "Lor", "Mav"],
        ["ton", "wick", "mere", "ford", "by"],
    )
]


def money(rng, value):
    forms = [f"{value:,.2f}", f"₱{value:,.2f}", f"${value:,.0f}", f"{value:.2f}", f"**{value:,.0f}**"]
    forms.append(f"{value:,.2f}".translate(str.maketrans(",.", ".,")) + " €")
    if value >= 1e6:
        forms += [f"{value / 1e6:.1f}M", f"₱{value / 1e6:.2f} million"]
    elif value >= 1e4:
        forms += [f"{value / 1e3:.1f}k", f"about {float(f'{value:.3g}'):,.0f}"]
    return rng.choice(forms)


def percent(rng, value):
    return f"{value:.{rng.choice([0, 1, 1, 2])}f}%"


def count(rng, value):
    return f"{value:,.0f}"


def times(rng, value):
    return f"{value:.{rng.choice([1, 2])}f}"


def result(rng, size):
    scale = 10 ** rng.uniform(3, 6.5)
    amounts = [round(scale * rng.lognormvariate(0, 0.8), 2) for _ in range(size)]
    if rng.random() < 0.3:
        labels = [f"{2021 + n // 12}-{n % 12 + 1:02}-01" for n in range(size)]
        spoken = [f"{calendar.month_name[n % 12 + 1]} {2021 + n // 12}" for n in range(size)]
    else:
        labels = spoken = rng.sample(NAMES, size)
        amounts.sort(reverse=True)
    most = 10 ** rng.uniform(2, 4)
    rows = [[label, amount, rng.randint(5, int(most))] for label, amount in zip(labels, amounts, strict=True)]
    columns = [("name", "VARCHAR"), ("amount", "DECIMAL(18,2)"), ("orders", "BIGINT")]
    described = [{"name": name, "type": kind} for name, kind in columns]
    return {"result_id": "r1", "sql": "", "columns": described, "rows": rows, "truncated": False}, spoken


def statements(rng, rows, spoken):
    """Each is a kind, a sentence with a gap, the true value for the gap, and how to write it."""
    i, j = sorted(rng.sample(range(len(rows)), 2), key=lambda n: -rows[n][1])
    (a, orders), b, one, other = rows[i][1:], rows[j][1], spoken[i], spoken[j]
    amounts = [row[1] for row in rows]
    total, later = sum(amounts), rng.randrange(1, len(rows))
    step = 100 * abs(amounts[later] / amounts[later - 1] - 1)
    yield "cell", f"{one} spent {{}}.", a, money
    yield "cell", f"- **{other}**: {{}}", b, money
    yield "cell", "One of them reached {}.", b, money
    yield "count", f"{one} placed {{}} orders.", orders, count
    yield "total", "Altogether that comes to {}.", total, money
    yield "total", f"{one} and {other} together spent {{}}.", a + b, money
    yield "difference", f"{one} spent {{}} more than {other}.", a - b, money
    yield (
        "difference",
        "The gap between the highest and the lowest is {}.",
        max(amounts) - min(amounts),
        money,
    )
    yield "ratio", f"{one} spent {{}} times as much as {other}.", a / b, times
    yield "ratio", f"For {one} that is {{}} an order.", a / orders, lambda rng, value: f"{value:,.2f}"
    yield "share", f"{one} accounts for {{}} of the total.", 100 * a / total, percent
    yield "share", f"{other} stands out. It is {{}} of all spending.", 100 * b / total, percent
    yield "change", f"{one} is {{}} higher than {other}.", 100 * (a / b - 1), percent
    yield "change", f"In {spoken[later]} it changed by {{}}.", step, percent
    if len(rows) > 3:
        yield "share", "The top three make up {} of it.", 100 * sum(sorted(amounts)[-3:]) / total, percent


def invent(rng, value):
    """A near miss, two digits swapped, or another number of the same order."""
    digits = list(f"{value:.2f}")
    way = rng.randrange(3)
    if way == 0 and len(digits) > 4 and digits[0] != digits[1] != "0":
        return float("".join([digits[1], digits[0], *digits[2:]]))
    return value * (1 + rng.choice([-1, 1]) * rng.uniform(*((0.02, 0.15) if way == 1 else (0.15, 0.7))))


def measure(seed, results):
    """For each kind of figure and for `all`: counts of true, true flagged, invented and invented flagged."""
    rng, tally = random.Random(seed), Counter()
    for _ in range(results):
        output, spoken = result(rng, rng.choice([2, 3, 5, 8, 12, 24, 50]))
        evidence = [Evidence(output)]
        for kind, sentence, value, write in statements(rng, output["rows"], spoken):
            style = rng.random()
            true, invented = (write(random.Random(style), number) for number in (value, invent(rng, value)))
            # An invention that rounds to the truth is no invention.
            for truth, text in {"true": true, **({"invented": invented} if invented != true else {})}.items():
                figures = check_figures(sentence.format(text), "How did they do?", evidence)
                flagged = any(figure["status"] == "unverified" for figure in figures)
                for name in (kind, "all"):
                    tally[name, truth] += 1
                    tally[name, f"{truth} flagged"] += flagged
    return tally
