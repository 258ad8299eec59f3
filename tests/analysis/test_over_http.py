"""The analyst's features as a client of the server meets them."""

import pytest

from tests.helpers import blocks
from tests.standin import call, calls, responses, say, sql


@pytest.fixture
def keyless(serve):
    return serve(gemini_api_key=None).client


def memory_of(client, session):
    return client.get(f"/api/sessions/{session}/memory").json()


def test_without_a_key_a_semantic_file_and_its_suggestions_work(keyless):
    session = keyless.with_sample()
    refused = keyless.upload(
        session, "model.yaml", b"models:\n  expenses:\n    measures: {spend: sum(amont)}"
    )
    assert refused.status_code == 422 and "model.yaml, line 3" in refused.json()["error"]
    assert keyless.upload(session, "model.yaml", blocks("semantic-models.md", "yaml")[0].encode()).is_success

    answer = keyless.ask(session, "What is the spend by project?")
    assert "Makati Tower" in answer.text and "No model wrote this answer" in answer.text
    [offer] = answer.data("suggestions")
    assert offer["suggestions"] == memory_of(keyless, session)["suggestions"]
    assert [keyless.ask(session, question).error for question in offer["suggestions"]] == [None] * 3
    assert "GEMINI_API_KEY" in keyless.ask(session, "why is the spend so high").error
    assert len(memory_of(keyless, session)["interactions"]) == 4


def test_the_models_tools_are_recorded_and_a_suggestion_costs_no_call(client, gemini):
    session = client.with_sample()
    gemini.script(
        calls(
            call("run_statistical_test", test="anova", sql="SELECT site, amount FROM expenses"),
            call("query_model", model="shifts", dimensions=["month"], measures=["total_hours"]),
            sql("SELECT site, sum(amount) FROM expenses GROUP BY 1"),
        ),
        say("Makati Tower spent the most."),
    )
    answer = client.ask(session, "Do the sites differ?")
    assert (answer.error, len(answer.outputs)) == (None, 3)
    test, by_site, by_month = sorted(
        memory_of(client, session)["interactions"], key=lambda kept: kept["measures"]
    )
    assert test["statistical_tests"]["p_value"] == responses(gemini.requests[-1])[0]["p_value"]
    assert (by_month["dimensions"], by_site["dimensions"]) == (["month"], ["site"])

    clicked = client.ask(session, answer.data("suggestions")[0]["suggestions"][0])
    assert "No model wrote this answer" in clicked.text and len(gemini.requests) == 2
