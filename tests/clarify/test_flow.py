import pytest
from markdown_it import MarkdownIt

from api.clarify.flow import Proceed
from api.events import Data, TextDelta
from api.text.formatting import escape
from api.tools.values import ASK_WHICH, FIND_VALUES
from api.utils.tools import dispatch
from tests.people import as_csv, option


def call(talk, tool, question="", **arguments):
    return talk.run(dispatch({tool.name: tool}, talk.context(question), tool.name, arguments))


def test_several_matches_give_the_question(talk):
    reply = talk.say("find francis")
    assert reply.text == (
        "I found 3 matches for “francis”:\n\n"
        "1. Francis Gays: 150 rows as payee in payments (site: Makati Tower)\n"
        "2. Francis Santos: 6 rows as payee in payments (site: Cebu Warehouse)\n"
        "3. Francis Uy: 1 row as payee in payments (site: Davao Clinic; receipt: OR-1157; amount: 256)\n\n"
        "Which one do you mean? Reply with its number or its name."
    )
    assert reply.clarification["options"][0] == option("Francis Gays", "Makati Tower", 150)


def test_the_count_is_right_past_the_rows_shown(talk):
    talk.say("find francis")
    reply = talk.say("the one in makati")
    assert reply.text == "Francis Gays: 150 rows as payee in payments. Here are the first 100."
    assert reply.result.sql == 'SELECT * FROM "payments" WHERE "payee" = \'Francis Gays\''


def test_one_option_covers_all_its_spellings(talk):
    assert {row[1] for row in talk.say("find santos").result.rows} == {"Francis Santos", "FRANCIS  SANTOS"}


@pytest.mark.parametrize("message", ["find fransis", "find fransis gays"])
def test_a_fuzzy_match_is_said_aloud(talk, message):
    assert talk.say(message).text.startswith(f"Nothing matches “{message[5:]}” exactly.")


@pytest.mark.parametrize(
    "message", ["find zebulon", "find nora gays", 'find "top five"', "look for Zed Yu please"]
)
def test_no_match_says_so(talk, message):
    reply = talk.say(message)
    assert (reply.text[:20], reply.result, talk.saved) == ("I found no match for", None, None)


@pytest.mark.parametrize(
    "message",
    [
        "Find the top five sites by spend",
        "find duplicates",
        "find total sales in March",
        "find out who was paid most",
        "find sites",
        "find all payments to Francis",
        "find Francis's payments",
        "find francis cebu",
        "find amount > 100",
        "find late deliveries",
        "find 250",
        "hanapin ang pinakamalaking gastos",
        "findings",
    ],
)
def test_a_question_is_no_look_up(talk, message):
    assert talk.say(message) == Proceed(message)


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ("find total gas", "Total Gas: 2 rows"),
        ("find bank of luzon", "Bank of Luzon: 2 rows"),
        ("Can you find the Cebu Warehouse?", "Cebu Warehouse: 12 rows"),
        ("find nora in crew", "Nora Velasco: 3 rows as worker"),
        ("find payee velasco", "Nora Velasco: 2 rows as payee"),
        ("pakihanap po si dindo", "Dindo Ramos: 2 row bilang worker sa crew"),
    ],
)
def test_the_data_settles_what_is_a_name(talk, message, start):
    assert talk.say(message).text.startswith(start)


@pytest.mark.parametrize(
    ("reply", "objection"),
    [
        ("7", "The list goes from 1 to 3."),
        ("1 or 2", "That could be 1 or 2."),
        ("francis", "That could be 1, 2 or 3."),
    ],
)
def test_a_failed_attempt_asks_again(talk, reply, objection):
    first, again = talk.say("find francis"), talk.say(reply)
    assert (again.text.split("\n")[0], again.clarification) == (objection, first.clarification)
    assert talk.saved["step"] == 2
    assert talk.say("3").text.startswith("Francis Uy")


def test_never_mind(talk):
    talk.say("find francis")
    assert (talk.say("never mind").text[:4], talk.saved) == ("Okay", None)


def test_a_new_look_up_replaces_the_question(talk):
    talk.say("find francis")
    assert talk.say("find makati").text.startswith("Makati Tower")
    assert talk.saved is None


def test_a_name_in_two_tables_is_settled_over_two_replies(talk):
    assert "once for each place" in talk.say("find nora").text
    assert talk.say("velasco").text.startswith(
        "Nora Velasco is in more than one place, so that could be 1 or 2."
    )
    assert talk.say("in payments").text == "Nora Velasco: 2 rows as payee in payments."


def test_ten_are_listed_and_the_rest_can_be_named(talk):
    reply = talk.say("find maria")
    assert [listed["count"] for listed in reply.clarification["options"]] == list(range(14, 4, -1))
    assert (reply.clarification["more"], "And 3 more." in reply.text) == (3, True)
    assert talk.say("mercado").text.startswith("Maria Mercado: 2 rows")


def test_the_language_follows_the_user_or_the_setting(talk):
    assert "Alin?" in talk.say("hanapin si francis").text
    assert "Alin?" in talk.say("9").text
    assert "bilang payee" in talk.say("2").text
    assert "Alin?" in talk.with_settings(language="tl").say("find francis").text
    assert "Which one" in talk.with_settings(language="en").say("hanapin si francis").text


def test_a_choice_whose_file_has_changed_says_so(talk_about):
    before = talk_about({"a.csv": "name,n\nAna Cruz,1\nAna Uy,2\n"})
    before.say("find ana")
    after = talk_about({"a.csv": "title,n\nOther,1\n"}, before.workspace)
    assert "Ana Cruz is no longer in your data" in after.say("1").text


def test_odd_headers_and_long_values(talk_about):
    opening = "Ana wrote " + "on and " * 200
    rows = [(opening + "stopped", "it's $1"), (opening + "left", "b"), (opening + "left", "c")]
    talk = talk_about({"a.csv": as_csv(['the "note"', "value"], rows)})
    assert [listed["count"] for listed in talk.say("find ana").clarification["options"]] == [2, 1]
    assert talk.say("2").result.rows == [list(rows[0])]


def test_a_word_of_analysis_can_be_a_name_but_a_plural_is_no_typo(talk_about):
    talk = talk_about({"a.csv": "name,kind\nMax Cruz,Supplies\nAna Uy,Duplicates were removed\n"})
    assert talk.say("find max").text.startswith("Max Cruz")
    assert [type(talk.say(f"find {term}")) for term in ("suppliers", "duplicates")] == [Proceed, Proceed]


def test_without_text_or_data_there_is_no_match(talk_about):
    assert "no match" in talk_about({"a.csv": "x,y\n1,2\n"}).say("find francis").text
    assert "Add a file" in talk_about({}).say("find francis").text


@pytest.mark.parametrize(
    "value",
    ["![x](//a.test/x)", "<img src=x>", "*a* _b_ `c` ~~d~~", "# h", "1. x", "- x", "&amp;", "a\\*b", "> q"],
)
def test_a_stored_value_stays_text(value):
    [inline] = [
        t for t in MarkdownIt("gfm-like", {"linkify": False}).parse(f"1. {escape(value)}") if t.children
    ]
    assert [(child.type, child.content) for child in inline.children] == [("text", value)]


def test_ordinary_values_are_left_readable():
    assert escape("hourly_rate at R&D (No. 12)\n\x1b") == "hourly_rate at R&D (No. 12)"


def test_find_values(talk):
    assert call(talk, FIND_VALUES, term="velasco", table="crew").response == {
        "matches": [{"value": "Nora Velasco", "table": "crew", "column": "worker", "count": 3}],
        "more": 0,
    }
    assert call(talk, FIND_VALUES, term="velasko").response["matches"][0]["fuzzy"] is True
    assert "crew.worker" in call(talk, FIND_VALUES, term="x", column="hours").error


def test_ask_which_sends_the_choice_to_the_model_with_the_question(talk):
    output = call(talk, ASK_WHICH, "How much did Nora cost?", term="nora")
    text, data = output.events
    assert (output.ends_turn, type(text), type(data)) == (True, TextDelta, Data)
    assert [listed["name"] for listed in data.data["options"]] == ["Nora Velasco", "Nora Ibarra"]
    proceed = talk.say("velasco")
    assert proceed.question == "How much did Nora cost?"
    assert proceed.note.split("\n")[1:] == [
        '- crew."worker" has "Nora Velasco": WHERE "worker" = \'Nora Velasco\'',
        '- payments."payee" has "Nora Velasco": WHERE "payee" = \'Nora Velasco\'',
    ]


@pytest.mark.parametrize(("term", "matches"), [("velasco", 2), ("zebulon", 0)])
def test_ask_which_does_not_ask_about_one_value_or_none(talk, term, matches):
    output = call(talk, ASK_WHICH, "?", term=term)
    assert (output.ends_turn, output.events, talk.saved) == (False, (), None)
    assert len(output.response["matches"]) == matches
