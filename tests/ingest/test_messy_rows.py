"""Faults of rows and shape: a sample file of each kind, others like it, and clean look-alikes."""

from pathlib import Path

import pytest

MESSY = Path(__file__).parent / "messy"


def total(table, column):
    return sum(value for value in table[column] if value is not None)


@pytest.mark.parametrize(
    ("name", "rows", "column", "expected", "warning"),
    [
        ("mean_row.csv", 5, "plays", 105, ""),
        ("tabs_comma_geo.tsv", 4, "2019", 13_405, ""),
        ("named_total_kept.csv", 3, "amount", 660, 'gives 680 for "amount", but its rows add up to 660'),
        ("stale_total.xlsx", 5, "Amount", 10_550, 'gives 9,700 for "Amount", but its rows add up to 10,550'),
        ("thousands_empty_last.csv", 5, "amount", 1510, "row 3 seems to be split"),
        ("survey_subheader.csv", 4, "RespondentID", 36_010, ""),
        ("row_names.csv", 3, "cyl", 18, "row names"),
        ("tab_after_amount.csv", 3, "Amount", -95.5, ""),
        ("spaces_quoted.csv", 3, "qty", 6, ""),
        ("comments.csv", 3, "rain", 20, ""),
    ],
)
def test_a_sample_file(read, either_reader, name, rows, column, expected, warning):
    table = read(MESSY / name, name)
    assert (len(table.rows), total(table, column)) == (rows, expected)
    assert warning in table.warnings and bool(warning) == bool(table.warnings)


def test_a_first_row_of_placeholders_is_data(read):
    table = read(MESSY / "first_row_tbd.csv")
    assert (len(table.rows), total(table, "budget")) == (5, 500)


def test_tables_under_comments(read_all):
    tables = read_all(MESSY / "ga4_stacked.csv")
    assert [total(table, table.names[1]) for table in tables] == [15, 6, 600]


@pytest.mark.parametrize(
    ("name", "label", "expected"), [("group_once.csv", "Rice", 18), ("ditto.xlsx", "Food", 1800)]
)
def test_a_label_written_once_is_filled_down(read, name, label, expected):
    table = read(MESSY / name)
    assert sum(row[2] for row in table.rows if row[0] == label) == expected
    assert [warning.columns for warning in table.table.warnings] == [(table.names[0],)]
