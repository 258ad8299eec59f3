"""What the loop does about a weak model's slips, and which tools it offers."""

import pytest

from api.chat.corrections import is_promise
from tests.servers import new_session
from tests.standin import calls, field_of, question, responses, say, sql

BAD = sql("SELECT hours FROM expenses")
EMPTY = sql("SELECT site, amount FROM expenses WHERE amount < 0")
COUNT = sql("SELECT count(*) FROM expenses WHERE amount > 10000")


def offered(request):
    return {tool["name"] for tool in field_of(request["tools"][0], "functionDeclarations")}


def test_a_tool_is_offered_only_where_it_can_help(client, gemini):
    session, optional = client.with_sample(), {"query_model", "describe_table"}
    wide = ",".join(f"a_rather_long_name_{n}" for n in range(900)) + "\n" + ",".join("1" * 900)
    uploads = [
        ("a.yaml", "models: {expenses: {dimensions: {project: {column: site}}}}", set()),
        ("b.yaml", "models: {shifts: {measures: {pay: {sql: sum(hours)}}}}", {"query_model"}),
        ("wide.csv", wide, optional),
    ]
    for name, content, expected in uploads:
        client.upload(session, name, content).raise_for_status()
        client.ask(session, "Well?")
        assert offered(gemini.requests[-1]) & optional == expected
        assert {
            name for name in optional if name in str(gemini.requests[-1]["systemInstruction"])
        } == expected


def test_with_files_alone_no_source_is_asked_for_and_a_tables_name_is_forgiven(client, gemini):
    gemini.script(
        calls(sql("SELECT 7", source="Expenses.csv")), calls(sql("SELECT 8", source="shop")), say("7.")
    )
    client.ask(client.with_sample(), "Well?")
    assert "'source'" not in str(gemini.requests[0]["tools"])
    assert responses(gemini.requests[1])[0]["rows"] == [[7]]
    assert "shop" in responses(gemini.requests[2])[0]["error"]


def test_a_column_that_the_question_names_matches_no_value(client, gemini):
    session = client.with_sample()
    for text, is_listed in (("What did each site cost?", False), ("What did the site engineer earn?", True)):
        client.ask(session, text)
        assert ("Site engineer" in str(gemini.requests[-1]["contents"][-1])) is is_listed


def test_a_call_made_twice_in_a_round_runs_once(client, gemini):
    gemini.script(calls(sql("SELECT 1"), sql("SELECT 2"), sql("SELECT 1")), say("Done."))
    answer = client.ask(new_session(), "Well?")
    assert len(answer.outputs) == 2
    assert [response["rows"] for response in responses(gemini.requests[1])] == [[[1]], [[2]], [[1]]]


def test_a_failed_call_is_not_run_again_and_then_the_tools_are_off(client, gemini):
    gemini.script(calls(BAD), calls(BAD), calls(BAD), say("I cannot tell."))
    answer = client.ask(client.with_sample(), "Well?")
    assert (answer.text, len(answer.of("tool-output-error"))) == ("I cannot tell.", 1)
    (again,) = responses(gemini.requests[2])
    assert 'is a column of "shifts"' in again["error"] and "not run again" in again["repeated"]
    assert ["toolConfig" in request for request in gemini.requests] == [False, False, False, True]


def test_a_promise_gets_one_more_chance(client, gemini):
    session, promise = client.with_sample(), say("I'll adjust the query.")
    gemini.script(
        calls(BAD), promise, calls(COUNT), say("There they are."), promise, say("Let me try again.")
    )
    assert client.ask(session, "Well?").text.endswith("There they are.")
    assert "made no call" in question(gemini.requests[2])
    client.ask(session, "And now?")
    assert len(gemini.requests) == 6


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("That failed. Let me correct the column name:\n```sql\nSELECT 1;\n```", True),
        ("I’ll now run it on the shifts table.", True),
        ("I need to first find the exact spelling.", True),
        ("Aayusin ko ang query.", True),
        ("I'll check the totals. They come to 14.", False),
        ("It is 14. Let me know if I should check the rest.", False),
        ("Upload the budget, and I'll calculate the gap.", False),
        ("Shall we try by month?", False),
        ("", False),
    ],
)
def test_what_is_a_promise(text, expected):
    assert is_promise(text) is expected


@pytest.mark.parametrize("nothing", [EMPTY, BAD])
def test_figures_made_up_from_nothing_are_never_shown(client, gemini, nothing):
    gemini.script(calls(nothing), say("Makati has 12,345 ", "and Cebu 6,789."), say("No row fits."))
    answer = client.ask(client.with_sample(), "Well?")
    assert (answer.text, answer.data("check")) == ("No row fits.", [{"figures": []}])
    assert "12,345, 6,789" in question(gemini.requests[2])


def test_figures_made_up_twice_are_shown_as_unverified(client, gemini):
    gemini.script(calls(EMPTY), say("It is 12,345."), say("It is 12,345."))
    answer = client.ask(client.with_sample(), "Well?")
    assert (answer.text, answer.data("check")[0]["figures"][0]["status"]) == ("It is 12,345.", "unverified")


@pytest.mark.parametrize("finish", ["STOP", None])
def test_an_honest_reply_to_an_empty_result_costs_no_round(client, gemini, finish):
    gemini.script(calls(EMPTY), say("None is below 0.", finish=finish))
    assert (client.ask(client.with_sample(), "Well?").text, len(gemini.requests)) == ("None is below 0.", 2)
