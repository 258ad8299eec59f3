"""What is said in the benchmarks: a table of sales, conversations about it, and the stand-in's answers."""

import random
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

TURNS, CHUNKS = 5, 10
LAST_WORDS = "That is all."
_REGIONS = ("North", "South", "East", "West", "Central", "Islands", "Highlands", "Coast")
_SYLLABLES = [first + second for first in "bdklmnrst" for second in "aeiou"]
_QUERIES = {
    "How much has each region sold since {day}, in sales above {least}?": """
        SELECT region, sum(amount) AS total FROM sales WHERE day >= '{day}' AND amount > {least}
        GROUP BY region ORDER BY total DESC""",
    "Break {region} down by month, still above {least}.": """
        SELECT date_trunc('month', day) AS month, sum(amount) AS total FROM sales
        WHERE region = '{region}' AND amount > {least} GROUP BY month ORDER BY month""",
    "Which five products brought in the most there since {day}?": """
        SELECT product, sum(amount) AS total FROM sales WHERE region = '{region}' AND day >= '{day}'
        GROUP BY product ORDER BY total DESC LIMIT 5""",
    "How does the average sale of {product} above {least} differ between the regions?": """
        SELECT region, count(*) AS sales, round(avg(amount), 2) AS average FROM sales
        WHERE product = '{product}' AND amount > {least} GROUP BY region ORDER BY average DESC""",
    "And how did its takings change from month to month, leaving out {region}?": """
        WITH monthly AS (
            SELECT date_trunc('month', day) AS month, sum(amount) AS total FROM sales
            WHERE product = '{product}' AND region <> '{region}' GROUP BY month
        ) SELECT month, total - lag(total) OVER (ORDER BY month) AS change, total FROM monthly ORDER BY month""",
}


def sales_csv(customers: bool = False) -> str:
    """With `customers`, nearly every row has a name of its own, so the word index is too large to keep in memory."""
    rng, names = random.Random(1), random.Random(3)
    words = ["".join(names.choices(_SYLLABLES, k=3)).title() for _ in range(2000)]
    rows = (
        f"{n},2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02},{rng.choice(_REGIONS)},"
        f"Product {rng.randrange(50)},{rng.uniform(1, 900):.2f}"
        + f",{' '.join(names.choices(words, k=2))}"
        * customers
        for n in range(10_000)
    )
    return "\n".join(["id,day,region,product,amount" + ",customer" * customers, *rows, ""])


def questions() -> Iterator[tuple[str, str]]:
    """Each question with its SQL, without end. Every conversation has other values, so no cache can serve it."""
    rng = random.Random(2)
    while True:
        values = {
            "day": f"2025-{rng.randint(1, 9):02}-{rng.randint(1, 28):02}",
            "least": rng.randint(2, 400),
            "region": rng.choice(_REGIONS),
            "product": f"Product {rng.randrange(50)}",
        }
        for question, query in _QUERIES.items():
            yield question.format_map(values), " ".join(query.format_map(values).split())


def answer(rows: list[list[Any]]) -> list[str]:
    """An answer in pieces, which quotes five of the rows' figures and works out a sixth."""
    first, *others = [(str(row[0])[:10], float(row[-1])) for row in rows[:5]]
    gap = first[1] - others[0][1]
    lines = "".join(f"- {label}: {figure:,.2f}\n" for label, figure in others)
    text = (
        f"**{first[0]}** came to {first[1]:,.2f}, which is {abs(gap):,.2f} {'more' if gap > 0 else 'less'} than "
        f"{others[0][0]}. The next ones are:\n\n{lines}\nThe table above has every row, and I can chart it or "
        "narrow it down if that would help. "
    )
    cuts = [len(text) * n // (CHUNKS - 1) for n in range(CHUNKS)]
    return [*(text[start:stop] for start, stop in pairwise(cuts)), LAST_WORDS]
