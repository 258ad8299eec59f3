import re
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from tests.helpers import DOCS, database, plainly, query, rows_of

pytestmark = pytest.mark.anyio

BY_SITE = "SELECT site, sum(amount) FROM expenses GROUP BY 1 ORDER BY 2 DESC"
TOTAL = "SELECT sum(amount) FROM expenses WHERE "
MONTH = "date_trunc('month', date)::DATE"
ANSWERED = {
    "total amount by site": BY_SITE,
    "What is the total amount per site?": BY_SITE,
    "  Please show me the SUM of amounts for each site. ": BY_SITE,
    "What's the total expense amount by sites": BY_SITE,
    "which site has the highest total amount": BY_SITE,
    "kabuuang amount bawat site": BY_SITE,
    "how many expenses": "SELECT count(*) FROM expenses",
    "How many shifts are there?": "SELECT count(*) FROM shifts",
    "number of rows in the shifts table": "SELECT count(*) FROM shifts",
    "How many Fuel expenses are there?": "SELECT count(*) FROM expenses WHERE category = 'Fuel'",
    "total amount of the Fuel expenses": TOTAL + "category = 'Fuel'",
    "how many workers": "SELECT count(DISTINCT worker) FROM shifts",
    "how many hours": "SELECT sum(hours) FROM shifts",
    "average hourly rate": "SELECT avg(hourly_rate) FROM shifts",
    "median hourly_rate": "SELECT median(hourly_rate) FROM shifts",
    "latest date in shifts": "SELECT max(date) FROM shifts",
    "lowest amount and highest amount": "SELECT min(amount), max(amount) FROM expenses",
    "average hours by month in 2025": f"SELECT {MONTH}, avg(hours) FROM shifts WHERE year(date) = 2025 "
    "GROUP BY 1 ORDER BY 1",
    "monthly total amount": f"SELECT {MONTH}, sum(amount) FROM expenses GROUP BY 1 ORDER BY 1",
    "total hours by site and year": "SELECT site, year(date), sum(hours) FROM shifts GROUP BY 1, 2 ORDER BY 1, 2",
    "top 5 payees by total amount": "SELECT mode(payee), sum(amount) FROM expenses GROUP BY lower(trim(payee)) "
    "ORDER BY 2 DESC LIMIT 5",
    "bottom three categories in 2026 by average amount": "SELECT category, avg(amount) FROM expenses "
    "WHERE year(date) = 2026 GROUP BY 1 ORDER BY 2 LIMIT 3",
    "total amount for cebu warehouse": TOTAL + "site = 'Cebu Warehouse'",
    "total amount except Makati Tower": TOTAL + "site <> 'Makati Tower'",
    "total amount for Jose Pena": TOTAL + "payee = 'José Peña'",
    "total amount for Santos Hardware": TOTAL + "lower(payee) = 'santos hardware'",
    "total amount for OR-1002": TOTAL + "receipt_no = 'OR-1002'",
    "total amount for Fuel or Meals": TOTAL + "category IN ('Fuel', 'Meals')",
    "total amount for fuel at Makati Tower": TOTAL + "category = 'Fuel' AND site = 'Makati Tower'",
    "total amount where payment method is not cash": TOTAL + "payment_method IS DISTINCT FROM 'Cash'",
    "total amount where amount > 10,000.5 and site is Davao Clinic": TOTAL
    + "amount > 10000.5 AND site = 'Davao Clinic'",
    "total amount in March 2025": TOTAL + "strftime(date, '%Y-%m') = '2025-03'",
    "total amount in Q4 2025": TOTAL + "year(date) = 2025 AND quarter(date) = 4",
    "total amount on 2025-01-13": TOTAL + "date = '2025-01-13'",
    "total amount between March and May 2025": TOTAL + "date BETWEEN '2025-03-01' AND '2025-05-31'",
    "total amount after 2025": TOTAL + "year(date) > 2025",
    "total amount from Feb 2025 to April 2025": TOTAL + "date BETWEEN '2025-02-01' AND '2025-04-30'",
}
REFUSED = [
    "",
    "?",
    "total",
    "total amount by",
    "why is the total amount so high",
    "total amount not for Cebu Warehouse",
    "total amount by site last month",
    "total amount for Cebu",
    "total amount for Cebu Warehouse and Davao Clinic",
    "total amount in 2025 and in 2026",
    "total amount from 2026 to 2025",
    "total amount in 2025-13",
    "total amount - hours",
    "total amount / total amount",
    "total amount by site %",
    "total amount > 500",
    "total amount where amount is 1,5",
    "total amount by worker",
    "total receipt no",
    "total expenses",
    "how many sites",
    "how many amounts",
    "top 0 payees by total amount",
    "top -5 payees by total amount",
    "top 2.5 payees by total amount",
    "top 5 payees by amount",
    "top 5 payees by lowest amount",
    "my total hours",
    "total amount from November to March 2026",
    "top 5 payees by total amount by month",
    "total amount; DROP TABLE expenses",
    "total amount " + "for in " * 20,
    "total amount by site " * 2000,
]


@pytest.mark.parametrize("question", ANSWERED)
async def test_a_plain_question_gets_the_rows_of_its_sql(sample, question):
    answer = await plainly(sample, question)
    assert answer.output.result.rows == await rows_of(sample, ANSWERED[question])
    assert "No model wrote this answer" in answer.text
    assert (await query(sample, **answer.arguments)).result.sql == answer.output.result.sql


async def test_a_question_with_a_loose_word_or_two_meanings_is_not_answered(sample):
    assert [question for question in REFUSED if await plainly(sample, question)] == []


async def test_the_questions_in_the_docs_behave_as_listed(sample):
    page = (DOCS / "semantic-models.md").read_text(encoding="utf-8")
    section = page.partition("## Plain questions")[2].partition("\n## ")[0]
    answered, refused = (re.findall(r"^\| `(.+?)` \|", part, re.M) for part in section.split("| Question |"))
    assert answered and refused
    assert [question for question in answered + refused if await plainly(sample, question)] == answered


async def test_column_names_are_found_as_people_write_them(upload):
    columns = '"Body Mass (g)", "flipperLength", "Total Cost", "Island Name", "Year", "tagged"'
    rows = "(10, 1, 5, 'A', 2007, true), (30, 2, 6, 'A', 2008, false), (50, 6, 7, 'B', 2008, true)"
    birds = await upload(database(birds=f"FROM (VALUES {rows}) t({columns})"))
    for question, expected in {
        "average body mass by island name": [["B", 50], ["A", 20]],
        "average Body Mass (g)": [[30]],
        "average flipper length in 2008": [[4]],
        "max flipperlength": [[6]],
        "total cost by year": [[2007, 5], [2008, 13]],
        "how many birds where tagged is yes": [[2]],
    }.items():
        answer = await plainly(birds, question)
        assert answer.output.result.rows == expected
        assert (await query(birds, **answer.arguments)).result.rows == expected
    assert "**2008**" in (await plainly(birds, "latest year")).text


async def test_a_word_that_fits_two_columns_or_values_is_not_guessed(upload):
    trips = await upload(
        database(
            trips="""SELECT ['Manila', 'Cebu'][1 + i % 2] AS origin,
                if(i = 0, 'Cebu', if(i = 1, 'May', 'Town ' || i)) AS destination,
                ['A+', 'A-', 'A'][1 + i % 3] AS grade, DATE '2025-05-01' AS booked, DATE '2025-06-01' AS flown,
                2 AS fare FROM range(60) t(i)""",
            visits="SELECT if(i = 0, 'May', 'Guest ' || i) AS guest, DATE '2025-05-01' AS day FROM range(40) t(i)",
        )
    )
    for question in (
        "total fare for Cebu",
        "total fare by month",
        "total fare in 2025",
        "how many visits for May",
    ):
        assert await plainly(trips, question) is None
    for question, expected in {
        "total fare for Manila": [[60]],
        "total fare where destination is Cebu": [[2]],
        "total fare for town 7": [[2]],
        "total fare for A-": [[40]],
        "total fare by flown month": [["2025-06-01", 120]],
        "total fare where booked is in May": [[120]],
    }.items():
        assert (await plainly(trips, question)).output.result.rows == expected


async def test_a_column_named_like_one_of_our_words_is_not_misread(upload):
    rows = "(DATE '2025-01-01', 3, 10), (DATE '2025-01-01', 4, 20)"
    tallies = await upload(database(tallies=f"FROM (VALUES {rows}) t(seen, months, count)"))
    assert (await plainly(tallies, "total count")).output.result.rows == [[30]]
    assert await plainly(tallies, "count by seen") is None
    assert await plainly(tallies, "total count by month") is None


async def test_a_count_of_values_tells_of_their_spellings(sample):
    assert "SANTOS HARDWARE" in (await plainly(sample, "how many payees")).text


async def test_stored_text_stays_text_in_the_answer(upload):
    values = ["![x](http://localhost/a.png)", "<b>a|b</b>", "**bold** _it_ `code`", "a\n# b", "&amp; \\"]
    listed = ", ".join(f"('{value}', 1)" for value in values)
    workspace = await upload(database(notes=f'FROM (VALUES {listed}) t("*kind*", amount)'))
    answer = await plainly(workspace, "total amount by *kind*")
    tokens = MarkdownIt("commonmark").enable("table").parse(answer.text)
    cells = [token for before, token in pairwise(tokens) if before.type == "td_open"]
    assert {child.type for cell in cells for child in cell.children} == {"text"}
    shown = ["".join(child.content for child in cell.children) for cell in cells[::2]]
    assert sorted(shown) == sorted(" ".join(value.split()) for value in values)


async def test_an_answer_owns_up_to_ties_cuts_blanks_and_empty_results(upload):
    sales = await upload(
        database(sales="SELECT 'shop ' || i AS shop, if(i = 9, NULL, 5) AS amount FROM range(300) t(i)")
    )
    assert "tied" in (await plainly(sales, "top 2 shops by total amount")).text
    long = (await plainly(sales, "total amount by shop")).text
    assert "first 24 rows" in long and "Rows with no amount are left out" in long
    assert "No rows" in (await plainly(sales, "total amount where amount is over 5")).text


async def test_the_answer_can_be_in_tagalog(sample):
    answer = await plainly(sample, "ilan ang expenses noong 2025", "tl")
    [[count]] = await rows_of(sample, "SELECT count(*) FROM expenses WHERE year(date) = 2025")
    assert f"noong 2025: **{count}**" in answer.text and "Walang model" in answer.text


ORDERS = "Customer Name,cust,qty\nAna,1,5\nAna,1,7\nBo,2,1\n"


async def test_tables_and_columns_go_by_their_everyday_names(upload):
    workspace = await upload({"Orders 2025 final.csv": ORDERS})
    assert (await plainly(workspace, "how many orders")).output.result.rows == [[3]]
    assert (await plainly(workspace, "top 1 customers by total qty")).output.result.rows == [["Ana", 12]]


async def test_an_everyday_name_with_two_meanings_is_not_used(upload):
    twins = "customer_id,customer_name,qty\n1,Ana,5\n2,Ana,7\n"
    workspace = await upload({"orders_2024.csv": twins, "orders_2025.csv": "x\n1\n"})
    assert await plainly(workspace, "how many orders") is None
    assert await plainly(workspace, "total qty by customer") is None
    workspace = await upload({"orders.csv": ORDERS, "orders_2025.csv": "x\n1\n"})
    assert (await plainly(workspace, "how many orders")).output.result.rows == [[3]]


async def test_a_join_is_known_by_its_name_and_its_column_is_an_id(upload):
    model = "models:\n  orders:\n    joins:\n      buyers: {column: cust, key: id}\n"
    workspace = await upload({"orders.csv": ORDERS, "buyers.csv": "id,name\n1,A\n2,B\n", "m.yaml": model})
    assert (await plainly(workspace, "total qty by buyer")).output.result.rows == [["A", 12], ["B", 1]]
    assert await plainly(workspace, "total cust") is None


FILMS = """SELECT
    unnest([NULL, NULL, '', ' ', chr(160), 'Ana Cruz', 'Ana Cruz', 'ANA CRUZ', ' ana  cruz', 'Bo', 'Bo', 'Bo',
    'Cy']) AS director,
    unnest([2020, 2020, 2020, 2021, 2021, 2020, 2020, 2021, 2020, 2020, 2020, 2020, NULL]) AS year"""


async def test_a_blank_never_leads_and_spellings_are_one_group(upload):
    films = await upload(database(films=FILMS))
    for question, rows, said in [
        (
            "Which director has the most films",
            [["Ana Cruz", 4], ["Bo", 3], ["Cy", 1], [None, 5]],
            ["Highest: Ana Cruz, with 4.", "5 rows have no director", "counted as one"],
        ),
        ("top 2 directors in 2020 by count", [["Ana Cruz", 3], ["Bo", 3]], ["3 rows have no director"]),
        (
            "which year has the fewest films",
            [[2021, 3], [2020, 9], [None, 1]],
            ["Lowest: 2021", "1 row has no year"],
        ),
        ("how many films where director is not Bo", [[10]], []),
        ("how many directors", [[3]], []),
        ("how many films for ana cruz", [[4]], []),
    ]:
        answer = await plainly(films, question)
        assert (answer.output.result.rows, answer.output.result.warnings) == (rows, ())
        assert [words for words in said if words not in answer.text] == []
    by_year = (await plainly(films, "count by director and year")).output.result.rows
    assert by_year[:2] == [["Ana Cruz", 2020, 3], ["Ana Cruz", 2021, 1]]
    ranked = await query(films, "films", ["director", "year"], order_by="count")
    assert [row[2] for row in ranked.result.rows] == [3, 3, 1, 1, 3, 2]
    one_spelling = await query(films, "films", filters=[{"field": "director", "value": "ana cruz"}])
    assert one_spelling.result.rows == [[4]] and "warnings" not in one_spelling.response
