import json

import pytest

from tests.projects.conftest import SALES
from tests.standin import calls, responses, say, sql

NET = "SELECT sum(amount) AS revenue FROM sales WHERE kind = 'sale'"


@pytest.fixture
def books(serve, environment):
    """A project, on a running server whose data folder the commands use too."""
    client = serve(data_dir=environment["TANONG_DATA_DIR"]).client
    project = client.project({"sales.csv": SALES})
    client.post(
        f"{project}/questions", json={"question": "What is our revenue?", "sql": NET}
    ).raise_for_status()
    return client, project


def test_the_commands_work_in_a_project_and_leave_no_conversation(books, tanong, gemini):
    client, project = books

    said = "Remember: amounts are pesos\nwhat is our revenue\n"
    chat = tanong("chat", "--project", "books", "--hidden", "kind", input=said)
    assert "--hidden does not reach a project's files" in chat.stderr
    assert "sales: 3 rows" in chat.stderr and "150" in chat.stdout and gemini.requests == []
    assert tanong("sql", "--project", "Books", "--format", "csv", NET).stdout == "revenue\n150\n"
    wrong = tanong("ask", "--project", "boks", "Hello?")
    assert wrong.returncode == 2 and "Books" in wrong.stderr

    shown = client.get(project).json()
    assert ([one["text"] for one in shown["instructions"]], shown["sessions"]) == (["amounts are pesos"], [])


def test_eval_scores_the_model_on_the_saved_questions_without_their_sql(books, tanong, gemini):
    client, project = books
    client.post(
        f"{project}/questions", json={"question": "Our revenue with refunds", "sql": "SELECT 180 AS gross"}
    )
    gemini.default = lambda request: (
        say("It is 180.") if responses(request) else calls(sql("SELECT sum(amount) FROM sales"))
    )

    report = json.loads(tanong("eval", "--project", "books", "--json").stdout)

    assert [case["outcome"] for case in report["cases"]] == ["wrong", "correct"]
    assert not any(part in json.dumps(gemini.requests) for part in ("AS revenue", "AS gross"))
