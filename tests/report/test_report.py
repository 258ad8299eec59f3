"""A project's report, as a reader with no scripts sees it, and the command that writes it."""

import re
import stat
from html import unescape

import pytest

from api.report.cells import formatted
from api.sql.result import ResultColumn

HOSTILE = '</title></script><img src=x onerror="alert(1)">'
ROWS = "region,amount\nNorth,1000.50\nSouth,20\n"


def save(client, project, **queries):
    for question, sql in queries.items():
        client.post(f"{project}/questions", json={"question": question, "sql": sql}).raise_for_status()


def tiles(html):
    """Each one's words."""
    sections = re.findall("<section.*?</section>", html, re.DOTALL)
    return [" ".join(unescape(re.sub("<[^>]*>", " ", section)).split()) for section in sections]


def test_each_tile_has_its_time_its_warnings_and_its_rows_or_why_it_broke(client):
    project = client.project({"sales_1.csv": ROWS, "sales_2.csv": ROWS, "gone.csv": "n\n1\n"})
    client.put(project, json={"name": HOSTILE}).raise_for_status()
    save(
        client,
        project,
        Broken="FROM gone",
        Revenue="SELECT sum(amount) AS revenue FROM sales",
        Long="SELECT 'row ' || n AS name FROM range(1200) AS t(n)",
        **{HOSTILE: f"SELECT '{HOSTILE}' AS text"},
    )
    client.delete(f"{project}/files/gone.csv").raise_for_status()

    response = client.get(f"{project}/report.html")

    broken, revenue, long, hostile = tiles(response.text)
    assert "gone does not exist" in broken and "1 of 4 saved questions did not run." in response.text
    assert re.match(r"Revenue As of \d+ \w+ \d{4}, \d\d:\d\d UTC Warning: The same rows", revenue)
    assert revenue.endswith("revenue 2,041.00 SQL SELECT sum(amount) AS revenue FROM sales")
    assert "row 499 This table has only the first 500 of 1,200 rows." in long
    assert hostile.count(HOSTILE) == 3 and "<img" not in response.text
    assert len(response.content) < 200_000, "Plotly is carried only for a chart"


@pytest.mark.parametrize(
    ("name", "kind", "cells", "texts"),
    [
        ("amount", "DECIMAL(18,2)", [1200.5, None, -3], ["1,200.50", "–", "-3.00"]),
        ("amount", "DECIMAL(38,4)", ["12345678901234567.0005"], ["12,345,678,901,234,567.0005"]),
        ("order_year", "BIGINT", [2025], ["2025"]),
        ("mean", "DOUBLE", [10.125, 1234.0], ["10.13", "1,234.00"]),
        ("rate", "DOUBLE", [0.1 + 0.2, 0.0000012345, "NaN", 1e300], ["0.3000", "1.234e-06", "NaN", "1e+300"]),
        ("month", "TIMESTAMP", ["2025-01-01T00:00:00"], ["2025-01-01"]),
        ("at", "TIMESTAMP", ["2025-01-01T08:30:00"], ["2025-01-01 08:30:00"]),
        ("zip", "VARCHAR", ["0420", ""], ["0420", ""]),
    ],
)
def test_cells(name, kind, cells, texts):
    assert formatted(ResultColumn(name, kind), cells) == texts


def test_the_command_writes_it_beside_a_running_server(serve, tanong, tmp_path):
    client = serve(data_dir=tmp_path / "home").client
    project = client.project({"sales.csv": ROWS, "gone.csv": "n\n1\n"})
    save(client, project, Revenue="SELECT sum(amount) FROM sales", Other="FROM gone")
    report = tmp_path / "books.html"

    done = tanong("report", "books", GEMINI_API_KEY="")
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{report}\n", "")
    assert "1,020.50" in report.read_text()

    report.chmod(0o600)
    client.delete(f"{project}/files/gone.csv").raise_for_status()
    done = tanong("report", "Books", "--output", report)
    assert done.returncode == 1 and done.stderr.startswith("Other: ")
    assert "1,020.50" in report.read_text() and "did not run" in report.read_text()
    assert stat.S_IMODE(report.stat().st_mode) == 0o600

    done = tanong("report", "Books", "--output", "missing/books.html")
    assert done.returncode == 2 and "cannot be written" in done.stderr
    assert list(tmp_path.glob(".*partial")) == []
