import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.clarify.flow import matching_values
from api.ingest.word_index import is_code, words_of, words_sql
from api.search.matches import search
from api.search.near_misses import near_misses
from tests.people import as_csv


def names(talk, term, **options):
    found = talk.run(search(talk.workspace, term, **options))
    return [match.name for match in found.matches], found.fuzzy


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("FRANCIS", ["Francis Gays", "Francis Santos", "Francis Uy"]),
        ("gays, francis", ["Francis Gays"]),
        ("jose pena", ["José Peña"]),
        ("Jose\u0301", ["José Peña"]),
        ("obrien", ["Sean O'Brien"]),
        ("o’brien", ["Sean O'Brien"]),
        ("bjorn strasse", ["Bjørn Straße"]),
        ("ПЕТРОВ", ["Иван Петров"]),
        ("juandelacruz", ["Juan Dela Cruz"]),
        ("or 1001", ["OR-1001"]),
    ],
)
def test_whole_words_match_and_shut_out_fuzzy_ones(talk, term, expected):
    assert names(talk, term) == (expected, False)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("fransis gays", "Francis Gays"),
        ("gasy francis", "Francis Gays"),
        ("rancis gays", "Francis Gays"),
        ("francsco", "Francisco Reyes"),
        ("katig", "Maria Katigbak"),
        ("maria k", "Maria Katigbak"),
        ("delacruz", "Juan Dela Cruz"),
        ("katig bak", "Maria Katigbak"),
        ("петрав", "Иван Петров"),
        ("建筑", "北京建筑公司"),
        ("or1001", "OR-1001"),
    ],
)
def test_typos_and_parts_match_as_fuzzy(talk, term, expected):
    assert names(talk, term) == ([expected], True)


@pytest.mark.parametrize(
    "term",
    [
        "zebulon",
        "francis reyes gays",
        "OR-9001",
        "",
        "%",
        "'; DROP TABLE crew; --",
        "$1",
        "\ud800\0",
        "a " * 40,
    ],
)
def test_nothing_else_matches(talk, term):
    assert names(talk, term) == ([], False)


@pytest.mark.parametrize(
    ("term", "spellings", "count"),
    [
        ("santos", ("Francis Santos", "FRANCIS  SANTOS"), 6),
        ("dela", ("Juan Dela Cruz", "Juan De la Cruz"), 4),
    ],
)
def test_spellings_are_one_match(talk, term, spellings, count):
    [match] = talk.run(search(talk.workspace, term)).matches
    assert (match.spellings, match.count) == (spellings, count)


def test_the_whole_value_comes_before_more_frequent_ones(talk_about):
    talk = talk_about({"a.csv": as_csv(["name", "n"], [("Ana Cruz", 1)] * 3 + [("Ana", 2), ("Ana Uy", 3)])})
    assert names(talk, "ana")[0] == ["Ana", "Ana Cruz", "Ana Uy"]


@pytest.fixture(scope="module")
def large(talk_about):
    rows = [
        (f"TX-{n:05}" + "-VOID" * (n == 777), f"Guest {n}" if n % 10 else "Walk In", "Boyd")
        for n in range(62_000)
    ]
    return talk_about({"large.csv": as_csv(["id", "guest", "clerk"], rows)})


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("tx-04242", (["TX-04242"], False)),
        ("TX04242", (["TX-04242"], False)),
        ("04242", (["TX-04242"], False)),
        ("void", (["TX-00777-VOID"], False)),
        ("tx-99999", ([], False)),
        ("geust 4242", (["Guest 4242"], True)),
    ],
)
def test_large_columns_of_ids_and_of_unique_text(large, term, expected):
    assert [is_code(column) for column in large.workspace.tables[0].stored.columns] == [True, False, False]
    assert names(large, term) == expected


def test_a_repeated_value_among_unique_ones_is_counted_once(large):
    [match] = large.run(search(large.workspace, "walk in")).matches
    assert (match.spellings, match.count) == (("Walk In",), 6200)


def test_a_question_can_mention_an_id(large):
    assert 'large."id" has "TX-04242"' in large.run(matching_values(large.context("Who paid tx-04242?")))


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect() as opened:
        yield opened


@settings(max_examples=150)
@given(st.text(st.characters(max_codepoint=0x52F) | st.sampled_from("ΣςİıẞẤ’ 한글がคำहिंदी北①"), max_size=12))
def test_python_and_sql_cut_text_into_the_same_words(connection, text):
    [(folded,)] = connection.execute(
        f"SELECT {words_sql('v')} FROM (SELECT $1::VARCHAR AS v)", [text]
    ).fetchall()
    assert folded.split() == words_of(text)


def test_the_prompt_gets_the_values_that_a_question_names(talk):
    lines = talk.run(matching_values(talk.context("What did francis santos's crew cost in makatti?"))).split(
        "\n"
    )
    assert lines[1:] == [
        '- payments."payee" has "Francis Santos" or "FRANCIS  SANTOS"',
        '- payments."site" has "Makati Tower", fuzzy match',
        "If you use a fuzzy match, tell the user so.",
    ]


def test_a_value_named_in_full_accounts_for_longer_ones_in_other_columns(talk_about):
    talk = talk_about({"bills.csv": "kind,shop\nFuel,Sinag Fuel Station\nFuel oil,Tala Steel\n"})
    for question, listed in [
        ("What did fuel cost?", {"Fuel", "Fuel oil"}),
        ("What did Sinag's fuel cost?", {"Fuel", "Fuel oil", "Sinag Fuel Station"}),
    ]:
        lines = talk.run(matching_values(talk.context(question))).split("\n")[1:]
        assert {line.split('"')[3] for line in lines if line.startswith("-")} == listed


@pytest.mark.parametrize("question", ["What are the top 5 sites by amount?", "", "?", "\ud800 \0"])
def test_the_prompt_gets_nothing_when_no_value_is_named(talk, caplog, question):
    assert talk.run(matching_values(talk.context(question))) == ""
    assert not caplog.text


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("FROM payments WHERE payee = 'francis gays'", {"\"payee\" = 'francis gays'": "Francis Gays"}),
        ("FROM payments p WHERE 'Jose Pena' = p.PAYEE", {"\"payee\" = 'Jose Pena'": "José Peña"}),
        ("FROM crew WHERE lower(trim(role)) = 'Mason'", {"lower(trim(\"role\")) = 'Mason'": "Mason"}),
        ("FROM crew WHERE role IN ('Mason', 'Paintr')", {"\"role\" = 'Paintr'": "Painter"}),
        ("FROM payments WHERE site LIKE '%makati%'", {"\"site\" LIKE '%makati%'": "Makati Tower"}),
        ("FROM payments WHERE payee ILIKE 'cebu%'", {"\"payee\" ILIKE 'cebu%'": "Cebu Warehouse"}),
        ("FROM payments WHERE site = 'Davao City'", {"\"site\" = 'Davao City'": "Davao Clinic"}),
        (
            "WITH c AS (SELECT role AS job FROM crew) FROM c WHERE job = 'mason'",
            {"\"role\" = 'mason'": "Mason"},
        ),
        ("FROM payments WHERE site ILIKE '%makati%' AND payee = 'Total Gas' AND amount = '7'", {}),
        ("FROM crew WHERE role NOT IN ('x') AND role <> 'y' AND role = worker", {}),
        ("FROM crew WHERE role NOT LIKE 'x%' AND NOT (role = 'y')", {}),
        (
            "FROM crew WHERE role::TEXT LIKE $$mas%$$ ESCAPE '!'",
            {"\"role\" LIKE 'mas%' ESCAPE '!'": "Mason"},
        ),
        ("PIVOT crew ON role", {}),
        ("not sql", {}),
    ],
)
def test_near_misses(talk, caplog, sql, expected):
    misses = talk.run(near_misses(talk.workspace, sql))
    assert {miss["filter"]: miss["nearest"][0]["value"] for miss in misses} == expected
    assert not caplog.text


def test_common_words_count_where_they_are_a_whole_value(talk_about):
    talk = talk_about({"a.csv": "status,state\nOpen,OR\nOpen for bids,IN\n"})
    lines = talk.run(matching_values(talk.context("How many are open in OR?"))).split("\n")[1:]
    assert sorted(line.split('"')[3] for line in lines) == ["OR", "Open"]


def test_a_miss_with_nothing_near_shows_what_the_column_holds(talk):
    assert talk.run(near_misses(talk.workspace, "SELECT count(*) FROM crew WHERE role = 'Welder'")) == [
        {"filter": "\"role\" = 'Welder'", "nearest": [], "common_values": ["Painter", "Mason"]}
    ]


def test_a_number_in_words_is_no_typo(talk_about):
    talk = talk_about({"a.csv": "role\nNight guard\nMason\n"})
    assert talk.run(matching_values(talk.context("Who worked past eight?"))) == ""


@pytest.mark.parametrize(
    ("question", "advice"),
    [
        ("What did we pay Ana?", '"ana" fits several, so call ask_which'),
        ("what did we pay ana", "If a name in the question fits several"),
        ("What did we pay Ana Cruz and Ben?", "- a."),
    ],
)
def test_the_prompt_points_out_a_name_that_fits_several(talk_about, question, advice):
    talk = talk_about({"a.csv": "payee\nAna Cruz\nAna Lim\nBen Uy\n"})
    assert talk.run(matching_values(talk.context(question))).split("\n")[-1].startswith(advice)
    assert "ask_which" not in talk.run(matching_values(talk.context(question), has_chosen=True))
