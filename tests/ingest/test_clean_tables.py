"""Clean tables whose cells hold the words that our guesses look for come back whole, with no warning."""

import csv
import io
import random

import pytest

from api.ingest.formats import delimited

from .test_workbooks import xlsx

TRIGGERS = (
    "Total|TOTAL|Total Recall|Grand Total|Subtotal|Sum 41|Overall winner|Mean|Mean Street|Average Joe|All|All Saints"
    "|No|Yes|TBD|pending|N/A|Net income|Gross profit|Note|Notes|Source|Source Code|Created equal|End of the road"
    "|Page 3|# of seats|#1 fan|Response|Name|Amount|Date|Account|Balance|kg|in stock|(blank)|Of Mice and Men|Max"
)
NAMES = "Item|Title|Total|Mean|No|Notes|Source|Account|Balance|Group|Owner|Budget|Plays|Status"


def words(chance, size):
    return [chance.choice(TRIGGERS.split("|")) for _ in range(size)]


def codes(chance, size):
    return [f"{chance.choice(['MAR', 'SEPT', 'A'])}{chance.randint(1, 12)}" for _ in range(size)]


def figures(chance, size):
    # Three digits each, so that no row is the sum of others, or near it, which would be evidence.
    values = [str(chance.randint(600, 899)) for _ in range(size)]
    if chance.random() < 0.4:
        values[chance.randrange(size)] = ""
    return values


def clean_table(chance):
    size = chance.choice([5, 6, 9, 30])
    others = chance.choices([words, codes, figures], k=chance.randint(1, 3))
    kinds = [words, *others, figures]
    rows = [list(row) for row in zip(*(kind(chance, size) for kind in kinds), strict=True)]
    if chance.random() < 0.4:
        row, word = chance.choice([rows[0], rows[0], rows[2], rows[-1]]), chance.choice(["TBD", "pending"])
        row[:] = [word if kind is figures else cell for kind, cell in zip(kinds, row, strict=True)]
    if chance.random() < 0.3:
        rows = [[str(1001 + number), *row] for number, row in enumerate(rows)]
    return [chance.sample(NAMES.split("|"), len(rows[0])), *rows]


def as_csv(chance, rows):
    csv.writer(text := io.StringIO(), delimiter=chance.choice(",;\t")).writerows(rows)
    return text.getvalue()


def as_xlsx(chance, rows):
    return xlsx({"S": [[int(cell) if cell.isdigit() else cell or None for cell in row] for row in rows]})


def cells_of(table, name):
    originals = table[f"{name} (original)"] if f"{name} (original)" in table.names else table[name]
    pairs = zip(table[name], originals, strict=True)
    return [str(value if value is not None else original or "") for value, original in pairs]


@pytest.mark.parametrize("seed", range(40))
def test_every_cell_of_a_clean_table_reads_back(read, monkeypatch, seed):
    chance = random.Random(seed)
    if seed % 3 == 1:
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    names, *rows = written = clean_table(chance)
    table = read((as_csv if seed % 3 else as_xlsx)(chance, written))
    assert [name for name in table.names if not name.endswith("(original)")] == names
    assert [list(row) for row in zip(*(cells_of(table, name) for name in names), strict=True)] == rows
    # A word among figures is the one thing here that a column may warn of.
    worded = {name for name in names if f"{name} (original)" in table.names}
    assert not [w for w in table.table.warnings if not w.columns or not worded.issuperset(w.columns)]
