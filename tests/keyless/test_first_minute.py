"""What a newcomer types: everyday wordings, readings to pick from, refusals, the profile and help."""

import json

import pytest

from api.conversations.context import ToolContext
from api.keyless.answer import answer_plainly
from api.keyless.overview import overview
from tests.helpers import database, plainly, rows_of
from tests.privacy.test_hidden import MARK, USERS, ask, told
from tests.servers import new_session
from tests.standin import call

pytestmark = pytest.mark.anyio

MOVIES = """SELECT 'Film ' || chr((65 + i % 26)::INT) || chr((97 + i // 26)::INT) AS Title,
    i * 7 % 61 * 1000000 AS "US Gross", i * 11 % 61 * 3000000 AS "Worldwide Gross",
    if(i = 5, NULL, i * 13 % 61 * 100000) AS "Production Budget", DATE '2009-06-01' + (i * 20)::INT AS "Release Date",
    ['R', 'PG', 'Not Rated'][1 + i % 3] AS "MPAA Rating", ['Comedy', 'Horror', 'Drama', 'Drama'][1 + i % 4]
    AS "Major Genre", ['Ana Cruz', 'Bo Lim', NULL, 'Ana Cruz', 'Cy Go'][1 + i % 5] AS Director,
    3 + i * 17 % 61 / 10 AS "IMDB Rating" FROM range(60) t(i)"""
COUNT = "SELECT count(*) FROM movies WHERE "
BY_GENRE = 'SELECT "Major Genre", {} FROM movies GROUP BY 1 ORDER BY 2 DESC, 1'


def ranking(column, order="DESC", limit=10, where="true"):
    return f'SELECT Title, "{column}" FROM movies WHERE {where} ORDER BY 2 {order} LIMIT {limit}'


ANSWERED = {
    "top 10 movies by worldwide gross": ranking("Worldwide Gross"),
    "which movie has the highest budget": ranking("Production Budget"),
    "which title has the lowest budget": ranking("Production Budget", "ASC"),
    "3 lowest rated comedies": ranking("IMDB Rating", "ASC", 3, "\"Major Genre\" = 'Comedy'"),
    "top 2 movies in 2010 by budget": ranking("Production Budget", "DESC", 2, 'year("Release Date") = 2010'),
    "latest 4 movies": ranking("Release Date", limit=4),
    "how many movies have a rating above 8": COUNT + '"IMDB Rating" > 8',
    "how many comedies": COUNT + "\"Major Genre\" = 'Comedy'",
    "how many movies are not horror": COUNT + "\"Major Genre\" <> 'Horror'",
    "how many movies were released after 2010": COUNT + 'year("Release Date") > 2010',
    "how many movies have no director": COUNT + "Director IS NULL",
    "how many movies have a budget over $2.5 million": COUNT + '"Production Budget" > 2500000',
    "how many have a budget over 3m": COUNT + '"Production Budget" > 3000000',
    "how many R rated movies": COUNT + "\"MPAA Rating\" = 'R'",
    "how many of each genre": BY_GENRE.format("count(*)"),
    "min and max budget": 'SELECT min("Production Budget"), max("Production Budget") FROM movies',
    "how many genres": "SELECT 3",
    "average budget by genre": BY_GENRE.format('avg("Production Budget")'),
    "movies per genre": BY_GENRE.format("count(*)"),
    "what genres are there": BY_GENRE.format("count(*)"),
    "most common genre": BY_GENRE.format("count(*)"),
    "average budget of movies rated over 8": 'SELECT avg("Production Budget") FROM movies WHERE "IMDB Rating" > 8',
    "horror movies rated between 5 and 7": "FROM movies WHERE \"Major Genre\" = 'Horror' "
    'AND "IMDB Rating" BETWEEN 5 AND 7',
    "movies by Bo Lim": "FROM movies WHERE Director = 'Bo Lim'",
    "show the first 10 rows": "FROM movies LIMIT 10",
    "last 3 rows": "FROM movies OFFSET 57",
}
OFFERED = {
    "top 3 movies by gross": ["Top 3 rows of movies by US Gross", "Top 3 rows of movies by Worldwide Gross"],
    "budget by genre": ["Total Production Budget by Major Genre", "Average Production Budget by Major Genre"],
    "count by rating": ["Number of rows in movies by MPAA Rating", "Number of rows in movies by IMDB Rating"],
    "movies without a rating": [
        "Rows of movies where MPAA Rating is blank",
        "Rows of movies where IMDB Rating is blank",
    ],
    "average budget per year": ["Average Production Budget by year"],
    "avrage budget": ["Average Production Budget"],
    "how many films": ["Number of rows in movies"],
    "average budget for Cruz": ["Average Production Budget where Director is Ana Cruz"],
    "movies from 2010": ["Rows of movies in 2010", "Rows of movies since 2010"],
    "average score": ["Average IMDB Rating"],
    "best movies": ["Top 10 rows of movies by IMDB Rating"],
}
LEFT_OUT = {
    "average budget for Zorro": ("for zorro", "Average Production Budget"),
    "roughly how many comedies": ("roughly", "Number of rows in movies where Major Genre is Comedy"),
    "top 3 movies by budget by genre": ("by genre", "Top 3 rows of movies by Production Budget"),
    "best rated comedies": ("best", "Top 10 rows of movies by IMDB Rating where Major Genre is Comedy"),
    "director with most films": ("films", "Number of rows in movies by Director"),
    "and by genre?": ("", "Number of rows in movies by Major Genre"),
}
ON_THE_SAMPLE = {
    "how much did we spend in 2025": ("spend", "Total amount in 2025"),
    "who did we pay the most": ("pay", "Total amount by payee"),
    "what did we spend the most on": ("spend", "Total amount by category"),
    "hours per person": ("person", "Total hours by worker"),
    "how much did we pay tala steel works": ("pay", "Total amount where payee is Tala Steel Works"),
    "expenses last month": ("last month", "Rows of expenses in 2026-03"),
    "total amount in makati": ("", "Total amount where site is Makati Tower"),
}
UNPLACED = {
    "movies with tom hanks": "hanks",
    "any flops?": "flops",
    "what is love": "love",
    "first": "first",
    "2010 movies": "2010 movies",
}


@pytest.fixture
async def movies(upload):
    return await upload(database(movies=MOVIES))


async def doubt(workspace, question):
    return await answer_plainly(ToolContext(workspace, None, question), "en")


@pytest.fixture
def keyless(serve):
    return serve(gemini_api_key=None, turns_per_minute=1000).client


async def test_an_everyday_wording_gets_the_rows_of_its_sql(movies):
    for question, sql in ANSWERED.items():
        answer = await plainly(movies, question)
        assert answer and answer.output.result.rows == await rows_of(movies, sql), question


async def test_an_open_question_gets_its_readings_and_no_answer(movies):
    for question, readings in OFFERED.items():
        assert [name for name, _ in (await doubt(movies, question)).readings] == readings, question


async def test_a_refusal_names_what_it_could_not_place(movies):
    for question, unplaced in UNPLACED.items():
        refusal = await doubt(movies, question)
        assert (refusal.unplaced, refusal.readings) == (unplaced, ()), question


async def test_the_rest_of_a_question_is_offered_with_the_words_left_out(movies, sample):
    for workspace, cases in ((movies, LEFT_OUT), (sample, ON_THE_SAMPLE)):
        for question, (unplaced, first) in cases.items():
            offer = await doubt(workspace, question)
            likeliest = offer.readings[0][0].removesuffix(" in expenses").removesuffix(" in shifts")
            assert (offer.unplaced, likeliest) == (unplaced, first), question


async def test_a_receipts_number_counts_receipts_and_tells_which_is_biggest(sample, upload):
    assert (await plainly(sample, "how many receipts")).output.result.rows == [[480]]
    assert "Highest: receipt no OR-1031; date 2025-03-24;" in (await plainly(sample, "biggest expense")).text
    games = await upload({"games.csv": "team,goal_number\nA,2\nB,2\nA,5\n"})
    assert await plainly(games, "how many goals") is None


async def test_a_ranking_of_rows_tells_its_leader_its_ties_and_its_blanks(movies, upload):
    text = (await plainly(movies, "which movie has the highest budget")).text
    [[title, _]] = await rows_of(movies, ranking("Production Budget", limit=1))
    assert f"Highest: {title}, with 6,000,000." in text and "no Production Budget are left out" in text
    pets = await upload({"pets.csv": "name,age\nRex,9\nTom,9\nKit,9\nJo,2\n"})
    assert "Kit and Rex and Tom" in (await plainly(pets, "top 4 pets by age")).text
    cut = (await plainly(pets, "top 2 pets by age")).text
    assert "tied" in cut and "Highest" not in cut


async def test_a_word_for_a_missing_value_is_not_called_the_leader(upload):
    for word in ("NA", "n/a", "-", "None"):
        stops = await upload({"stops.csv": "city,n\n" + f"{word},1\n" * 3 + "Cebu,1\n" * 2 + "Davao,1\n"})
        text = (await plainly(stops, "top 3 cities by number of stops")).text
        assert "may stand for a missing value" in text and "Without it, highest: Cebu, with 2." in text


async def test_a_letter_after_a_number_is_the_columns_unit_before_it_is_a_scale(upload):
    roads = await upload({"roads.csv": "name,length_m\nA,400\nB,900\nC,2000000\n"})
    for size in ("500m", "500 m"):
        assert (await plainly(roads, f"how many roads have length over {size}")).output.result.rows == [[2]]


async def test_a_list_that_is_cut_still_counts_all_its_rows(upload):
    parts = await upload(database(parts="SELECT i % 7 AS weight FROM range(70000) t(i)"))
    assert "**20,000** rows" in (await plainly(parts, "parts with weight over 4")).text


async def test_totals_need_no_column_where_there_is_one_amount(upload):
    bills = await upload({"bills.csv": "paid,amount,rate\n2025-01-05,10,1\n2025-01-09,5,2\n2025-02-01,7,3\n"})
    rows = (await plainly(bills, "monthly totals")).output.result.rows
    assert rows == [["2025-01-01", 15], ["2025-02-01", 7]]


async def test_a_part_of_a_name_that_means_something_else_is_not_taken_for_it(upload):
    header = "customer_type,tax_rate,price_before_discount,product,quantity,revenue_millions"
    sales = await upload({"sales.csv": f"{header}\nA,1,5,Laptop,3,4\nB,2,6,Laptop,2,9\nA,3,7,Desk,1,2\n"})
    for question in (
        "how many customers",
        "which customer has the highest total quantity",
        "total tax",
        "total discount",
        "how many laptops",
        "sales by product",
        "total sales",
        "how many sales have revenue over 5 million",
    ):
        assert await plainly(sales, question) is None, question
    assert (await plainly(sales, "total quantity by type")).output.result.rows == [["A", 4], ["B", 2]]


async def test_the_profile_answers_for_columns_blanks_and_a_summary(movies, sample):
    assert "| Release Date | DATE |" in overview(movies, "What columns are there?", "en")
    missing = overview(movies, "any missing values?", "en")
    assert "| Director | 12 | 20.0% |\n| Production Budget | 1 | 1.7% |\n\n" in missing
    summary = overview(movies, "summarize this data", "en")
    assert "60 rows and 9 columns" in summary and "| US Gross | 0 | 0 to 60,000,000 |" in summary
    assert "| Major Genre | 0 | 3 different: Drama, " in summary
    one = overview(sample, "describe the shifts table", "en")
    assert "**shifts**" in one and "expenses" not in one
    for question in (
        "rows with missing values",
        "summarize the dramas",
        "what is the average",
        "columns of x",
        "",
    ):
        assert overview(movies, question, "en") is None, question


def test_a_reading_is_picked_by_number_word_or_button(keyless):
    session = keyless.with_sample()
    offer = keyless.ask(session, "amount by site")
    (listed,) = offer.data("clarification")
    assert [one["name"] for one in listed["options"]] == ["Total amount by site", "Average amount by site"]
    assert "from 1 to 2" in keyless.ask(session, "7").text
    assert "**Average amount by site**" in keyless.ask(session, "2").text

    keyless.ask(session, "amount by site")
    assert "**Total amount by site**" in keyless.ask(session, "the total").text
    keyless.ask(session, "amount by site")
    assert "Average amount: **" in keyless.ask(session, "average amount").text
    keyless.ask(session, "total amont")
    assert "Total amount: **" in keyless.ask(session, "yes").text

    clicked = keyless.ask(session, "Total amount by site", choice={"id": listed["id"], "index": 0})
    assert "**Total amount by site**" in clicked.text and clicked.data("chart")


def test_a_new_question_is_not_taken_for_a_pick(keyless):
    session = keyless.with_sample()
    for question, title in (
        ("last 10 expenses", "Latest 10 rows"),
        ("first 2 rows of expenses", "First 2 rows"),
        ("top 5 payees", "by payee (top 5)"),
    ):
        keyless.ask(session, "amount by site")
        assert title in keyless.ask(session, question).text


def test_sql_with_the_files_name_is_told_the_tables(keyless):
    keyless.upload("s", "city-weather.csv", "day,rain\n1,2\n").raise_for_status()
    assert "The table is named city_weather." in keyless.ask("s", "select * from city-weather").error


def test_a_refusal_says_the_word_and_what_works(keyless):
    error = keyless.ask(keyless.with_sample(), "expenses for Zorro").error
    assert error.startswith("I could not place “zorro”. This question needs") and "such as “" in error


@pytest.mark.parametrize("language", ["help", "tulong po, ano ang mga"])
def test_all_that_help_suggests_works(language, keyless):
    session = keyless.with_sample()
    lines = keyless.ask(session, language).text.splitlines()
    quoted = [part.partition("”")[0] for line in lines[2:4] for part in line.split("“")[1:]]
    sql = lines[-1].partition("** ")[2].strip("`")
    assert len(quoted) == 6
    for question in (*quoted, sql):
        answer = keyless.ask(session, question)
        assert answer.text and not answer.error and not answer.data("clarification"), question


def test_help_costs_no_model_call(client, gemini):
    assert "in your own words" in client.ask(client.with_sample(), "Help!").text
    assert "Add a file" in client.ask(new_session(), "help").text
    assert gemini.requests == []


@pytest.mark.parametrize("sees", ["values", "schema"])
def test_a_model_that_comes_later_sees_no_hidden_value_in_these_answers(sees, serve, gemini, tmp_path):
    before = serve(gemini_api_key=None, data_dir=tmp_path, turns_per_minute=1000).client
    before.upload("s", "users.csv", USERS).raise_for_status()
    for question in (
        "summarize this data",
        "first 2 rows",
        "list password hashes",
        "users with salary over 9",
    ):
        answer = before.ask("s", question)
        assert MARK in json.dumps([answer.text, answer.outputs]), question
    assert MARK in before.ask("s", f"salary for {MARK.upper()} ONE").text
    before.ask("s", "7")
    before.ask("s", "1")

    after = serve(data_dir=tmp_path, model_sees=sees).client
    ask(after, gemini, "s", call("recall_analyses", text="users salary"))
    assert "summarize this data" in told(gemini)
    assert MARK not in json.dumps(gemini.requests)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("hi, whats in this spreadsheet?", "480 rows"),
        ("what am I looking at", "480 rows"),
        ("hello", "no language model"),
        ("what can I do with this", "no language model"),
        ("OR-1005", "OR-1005: 1 row"),
    ],
)
def test_a_greeting_hides_no_question_and_a_bare_value_is_looked_up(keyless, question, said):
    assert said in keyless.ask(keyless.with_sample(), question).text.replace("*", "").replace("\\", "")
