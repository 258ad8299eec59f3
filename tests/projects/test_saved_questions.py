import json

import pytest

from api.errors import NeedsTitle
from api.projects.questions import checked_text
from tests.projects.conftest import MORE_SALES, SALES, put_file, save
from tests.standin import say

BY_SITE = "SELECT site, sum(amount) AS revenue FROM sales WHERE kind = 'sale' GROUP BY 1 ORDER BY 1"
PIE = {"type": "pie", "x": "site", "y": ["revenue"]}


def save_question(client, project, question, sql=BY_SITE, **more):
    return client.post(f"{project}/questions", json={"question": question, "sql": sql, **more})


@pytest.fixture
def saved(client, project):
    return save_question(client, project, "Revenue by site?", chart=PIE | {"result_id": "r1-0"}).json()


def test_it_is_answered_from_its_sql_on_todays_data(client, project, saved, gemini):
    put_file(client, project, "sales.csv", MORE_SALES)
    session = client.session_in(project)

    answer = client.ask(session, "  revenue BY site ")

    assert gemini.requests == [] and "saved question" in answer.text
    assert answer.outputs[0]["rows"] == [["North", 100], ["South", 450]]
    assert answer.data("chart") == [PIE | {"result_id": answer.outputs[0]["result_id"]}]
    assert answer.data("notice")[0]["saved_question"] == saved["id"]
    gemini.script(say("South leads."))
    client.ask(session, "Which leads?")
    assert "450" in json.dumps(gemini.requests[-1]["contents"])


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("Revenue by site?", {"ask_model": True}),
        ("Revenue by site?", {"trigger": "regenerate-message"}),
        ("Ask the model: Revenue by site?", {}),
    ],
)
def test_the_user_can_still_ask_the_model(client, project, saved, gemini, text, body):
    session = client.session_in(project)
    client.ask(session, "Revenue by site?")
    gemini.script(say("From the model."))

    assert client.ask(session, text, **body).text == "From the model."


def test_a_similar_question_gives_the_model_the_nearest_as_examples(client, project, saved, gemini):
    save_question(client, project, "Count of refunds", "SELECT count(*) AS refunded FROM sales")
    gemini.script(say("Here."))

    client.ask(client.session_in(project), "What are the revenues of each site in March?")

    sent = json.dumps(gemini.requests[-1])
    assert BY_SITE in sent and "refunded" not in sent


def test_a_run_is_stored_again_only_when_it_differs(client, project, saved):
    def run():
        return client.post(f"{project}/questions/{saved['id']}/run").json()

    first, second = run(), run()
    put_file(client, project, "sales.csv", SALES.replace("100", "-100"))
    third = run()

    assert first["result_id"] == second["result_id"] != third["result_id"] and third["as_of"]
    assert (first["chart"]["type"], third["chart"]["type"]) == ("pie", "bar")
    assert client.get(f"{project}/results/{first['result_id']}").json()["rows"] == [
        ["North", 100],
        ["South", 50],
    ]


def test_one_that_breaks_says_why_and_the_question_goes_to_the_model(client, project, saved, gemini):
    put_file(client, project, "sales.csv", SALES.replace("kind", "type"))
    gemini.script(say("From the model."))

    assert '"kind"' in client.post(f"{project}/questions/{saved['id']}/run").json()["error"]
    answer = client.ask(client.session_in(project), "Revenue by site?")
    assert "no longer runs" in answer.data("notice")[0]["message"] and answer.text == "From the model."


def test_ordering_renaming_saving_again_and_removing(client, project, saved):
    other = save_question(client, project, "Total", "SELECT sum(amount) AS total FROM sales").json()
    address = f"{project}/questions/{other['id']}"

    assert client.patch(address, json={"position": 0, "question": "All takings"}).json()["position"] == 0
    assert client.patch(address, json={"question": "revenue by site"}).status_code == 409
    assert client.patch(address, json={"sql": "DELETE FROM sales"}).status_code == 400
    assert "total: **180**" in client.ask(client.session_in(project), "all takings").text
    assert save_question(client, project, "REVENUE by site", "FROM sales").json()["id"] == saved["id"]
    assert save_question(client, project, "Other", "FROM nowhere").status_code == 400
    assert save_question(client, project, "Other", chart={"type": "bar", "x": "nope"}).status_code == 400
    assert save_question(client, project, "And by month?").status_code == 422
    assert [one["sql"][:8] for one in client.get(project).json()["questions"]] == ["SELECT s", "FROM sal"]
    assert client.delete(address).status_code == 204
    assert client.post(f"{address}/run").status_code == 404


@pytest.mark.parametrize(
    "text",
    [
        "And by month?",
        "what about 2024",
        "By site",
        "Break that down by category",
        "Now only the top 3",
        "Show it as a pie",
        "Which of those is the largest?",
        "Use the median instead",
        "2",
        "Sa Pebrero naman?",
    ],
)
def test_a_follow_up_needs_a_title(text):
    with pytest.raises(NeedsTitle):
        checked_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "Sites that are over budget",
        "Show this month's revenue",
        "Revenue for this year",
        "In 2025, which site spent the most?",
        "Android sales",
        "Per capita income",
        "Same store sales",
        "E-commerce revenue",
        "Same-day deliveries by site",
        "IT spending by month",
        "2025",
        "Magkano ang kabuuang gastos?",
    ],
)
def test_a_question_that_stands_alone_does_not(text):
    assert checked_text(text) == text


def test_next_months_file_updates_every_answer_or_is_said_to_be_left_out(client, gemini):
    project = client.project({"sales_2025_01.csv": SALES})
    total = "SELECT sum(amount) FROM {}".format

    def saved(title, table):
        return save_question(client, project, title, total(table)).json()["id"]

    def run(id):
        result = client.post(f"{project}/questions/{id}/run").json()
        return result["rows"][0][0], [
            "reads only sales_2025_01" in one["message"] for one in result["warnings"]
        ]

    save(client, project, "first", "FROM sales_2025_01").raise_for_status()
    alone, through = saved("Early", "sales_2025_01"), saved("Through", "first")
    put_file(client, project, "Sales Feb 2025.csv", "day,site,kind,amount\n2025-02-03,North,sale,20\n")
    save(client, project, "net", "FROM sales WHERE kind = 'sale'").raise_for_status()
    ids = [alone, through, saved("January", "sales_2025_01"), saved("All", "sales"), saved("Net", "net")]
    put_file(client, project, "sales_2025_03.csv", "day,site,kind,amount\n2025-03-03,South,sale,3\n")

    assert list(map(run, ids)) == [(180, [True]), (180, [True]), (180, []), (203, []), (173, [])]
    for name in ("sales_2025_01.csv", "Sales Feb 2025.csv"):
        client.delete(f"{project}/files/{name}").raise_for_status()
    assert run(ids[-1]) == (3, []) and gemini.requests == []


def test_it_says_when_the_conversations_own_data_changes_its_answer(client, project):
    client.post(f"{project}/questions", json={"question": "Total", "sql": "SELECT sum(amount) FROM sales"})
    session = client.session_in(project)
    client.upload(session, "other.csv", SALES)
    assert "own data" not in client.ask(session, "Total").text

    client.upload(session, "sales.csv", MORE_SALES)
    assert "own data changes sales" in client.ask(session, "Total").text
