import json

import pytest

from api.chat.project_replies import to_remember
from tests.projects.conftest import SALES, put_file, save, url
from tests.servers import new_session, user
from tests.standin import say


def prompt_of(client, gemini, session):
    gemini.script(say("Hello."))
    client.ask(session, "How are things going?")
    return json.dumps(gemini.requests[-1]["systemInstruction"], ensure_ascii=False)


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Remember: revenue excludes refunds", "revenue excludes refunds"),
        ("remember that the year starts in July.", "the year starts in July."),
        ("Please remember that, always, VAT is 12%", "always, VAT is 12%"),
        ("REMEMBER : is it late? Say so.", "is it late? Say so."),
        ("Tandaan: hindi kasama ang refund", "hindi kasama ang refund"),
        ("Tandaan mo na piso ang lahat", "piso ang lahat"),
        ("Pakitandaan po na piso ang lahat", "piso ang lahat"),
        ("Remember that chart from before?", None),
        ("Remember thatched roofs", None),
        ("Tandaan natin ito", None),
        ("Do you remember: what was it", None),
    ],
)
def test_which_messages_are_instructions(message, kept):
    found = to_remember(message)
    assert (found and found.strip()) == kept


def test_one_is_kept_for_the_project_with_no_model_call_and_can_be_changed(client, project, gemini):
    first, second = client.session_in(project), client.session_in(project)
    for _ in range(2):
        answer = client.ask(first, "Remember that revenue\n# excludes **refunds**")
    kept = answer.data("notice")[0]["instruction"]

    assert gemini.requests == [] and "project" in answer.text and r"\*\*refunds" in answer.text
    assert client.get(project).json()["instructions"] == [kept]
    assert "revenue # excludes **refunds**" in prompt_of(client, gemini, second)

    client.patch(
        f"{project}/instructions/{kept['id']}", json={"text": "Amounts are pesos"}
    ).raise_for_status()
    assert "pesos" in (prompt := prompt_of(client, gemini, first)) and "refunds**" not in prompt
    assert client.delete(f"{project}/instructions/{kept['id']}").status_code == 204
    assert "pesos" not in prompt_of(client, gemini, first)
    assert client.delete(f"{project}/instructions/{kept['id']}").status_code == 404


def test_without_a_project_it_is_the_conversations_own(client, gemini):
    session = new_session()
    assert "usapang ito" in client.ask(session, "Tandaan mo na piso ang lahat ng halaga").text

    assert "piso ang lahat" in prompt_of(client, gemini, session)
    assert "piso ang lahat" not in prompt_of(client, gemini, new_session())


def test_they_are_bounded_with_a_clear_refusal(client, project):
    session = client.session_in(project)
    assert "empty" in client.ask(session, "Remember:").error
    assert "1,000 characters" in client.ask(session, "Remember: " + "x" * 1001).error
    for letter in "abcdefgh":
        client.post(f"{project}/instructions", json={"text": letter * 1000}).raise_for_status()

    assert "not kept" in client.ask(session, "Remember: one more").error
    assert client.post(f"{project}/instructions", json={"text": "one more"}).status_code == 413
    assert len(client.get(project).json()["instructions"]) == 8


def test_a_plain_answer_says_that_it_did_not_apply_them(client):
    put_file(client, url(session := new_session()), "sales.csv", SALES)
    assert "instructions" not in client.ask(session, "total amount", suggested=True).text

    client.ask(session, "Remember: leave out refunds")
    assert "instructions were not applied" in client.ask(session, "total amount", suggested=True).text


def test_a_semantic_file_gives_instructions_and_may_name_a_saved_table(client, project, gemini):
    save(client, project, "net", "FROM sales WHERE kind = 'sale'").raise_for_status()
    put_file(client, project, "rules.yaml", "instructions:\n  - The year starts in July.\n")
    put_file(client, project, "net.yaml", "models:\n  net:\n    measures:\n      revenue: sum(amount)\n")
    session = client.session_in(project)

    assert "The year starts in July." in prompt_of(client, gemini, session)
    answer = client.ask(session, "revenue", suggested=True)
    assert answer.outputs[0]["rows"] == [[150]] and "not applied" in answer.text


def test_editing_the_message_changes_its_instruction(client, project):
    session = client.session_in(project)
    client.ask(session, "Remember: amounts are pesos")
    client.ask(session, "", messages=[user("Remember: VAT is 10%", "vat")])

    client.ask(session, "", messages=[user("Remember: VAT is 12%", "vat")], messageId="vat")

    kept = [one["text"] for one in client.get(project).json()["instructions"]]
    assert kept == ["amounts are pesos", "VAT is 12%"]
