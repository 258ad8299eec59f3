"""Random tables, written in random everyday styles, read back as the same values."""

import csv
import io
import random
from datetime import date, timedelta
from decimal import Decimal

import openpyxl
import pytest

from api.ingest.formats import delimited
from api.ingest.values import pattern_counts

WORDS = ["Peña", "Müller", "Cruz, Ana", 'the "best"', "two\nlines", "NA", "a;b", "O'Neil", "#1 shop", "Cebu"]
DATE_STYLES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y"]
NEGATIVES = ["-{}", "({})", "{}-", "−{}"]


def words(chance, size, european):
    values = [chance.choice(WORDS) for _ in range(size - 1)] + ["Davao"]
    return values, values


def codes(chance, size, european):
    values = [f"{chance.randrange(100_000):05}" for _ in range(size - 1)] + ["00042"]
    return values, values


def counts(chance, size, european):
    missing = chance.choice(["", "N/A", "-", "#DIV/0!"])
    values = [chance.randrange(-50, 900) if row < 2 or chance.random() < 0.8 else None for row in range(size)]
    return values, [missing if value is None else str(value) for value in values]


def money(chance, size, european):
    values = [Decimal(chance.randrange(-(10**6), 10 ** chance.randint(3, 11))) / 100 for _ in range(size)]
    return values, list(map(money_style(chance, european), values))


def money_style(chance, european):
    negative, sign = chance.choice(NEGATIVES), chance.choice(["{}", "${}", "{} €", "PHP {}"])
    grouping = chance.choice([",", ""])

    def write(value):
        digits = f"{abs(value):{grouping}.2f}"
        text = sign.format(digits.translate(str.maketrans(",.", ".,")) if european else digits)
        return negative.format(text) if value < 0 else text

    return write


def days(chance, size, european):
    style = chance.choice(DATE_STYLES)
    values = [date(1990, 1, 1) + timedelta(chance.randrange(14_000)) for _ in range(size - 1)]
    values.append(date(2024, 1, 31))  # proves the order of day and month
    return values, [value.strftime(style) for value in values]


def random_table(chance):
    size, european = chance.choice([3, 5, 12, 60]), chance.random() < 0.4
    kinds = [words, money, *chance.choices([words, codes, counts, money, days], k=chance.randint(0, 4))]
    chance.shuffle(kinds)
    values, texts = zip(*(kind(chance, size, european) for kind in kinds), strict=True)
    names = [
        f"{chance.choice(['Field', 'Größe', 'net value'])} {letter}" for letter in "ABCDEF"[: len(kinds)]
    ]
    rows = [list(row) for row in zip(*texts, strict=True)]
    if chance.random() < 0.3:
        rows.insert(chance.randrange(1, size), chance.choice([[], names]))
    if chance.random() < 0.4:
        write = money_style(random.Random(0), european)
        total = [
            write(sum(column)) if kind is money else "" for kind, column in zip(kinds, values, strict=True)
        ]
        total[kinds.index(words)] = chance.choice(["Total", "Grand total", "Kabuuan"])
        rows.append(total)
    above = chance.choice(
        [[], [], [["Monthly report"], []], [["Exported by:", "Ana"], ["Date:", "2024-05-01"]]]
    )
    below = chance.choice([[], [], [[], ["Source: the finance team"]], [["* figures are provisional"]]])
    return names, list(zip(*values, strict=True)), [*above, names, *rows, *below]


def as_csv(chance, rows):
    if chance.random() < 0.5:
        rows = [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]
    csv.writer(
        text := io.StringIO(),
        delimiter=chance.choice(",;\t|"),
        lineterminator=chance.choice(["\n", "\r\n"]),
        quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(rows)
    encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.getvalue().replace("−", "–" if encoding == "cp1252" else "−").encode(encoding)


def as_xlsx(chance, rows):
    book, indent = openpyxl.Workbook(), [None] * chance.randrange(3)
    for row in rows:
        book.active.append(indent + row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_reads_back(read, monkeypatch, seed):
    chance = random.Random(seed)
    if seed % 2:  # the ways of a large file
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)
        monkeypatch.setattr(pattern_counts, "SAMPLE_ROWS", 4)
    names, values, rows = random_table(chance)
    table = read(chance.choice([as_csv, as_csv, as_csv, as_xlsx])(chance, rows))
    assert (table.names, table.rows) == (names, values)
