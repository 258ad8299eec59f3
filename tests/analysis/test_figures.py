import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from api.analysis.figures import Evidence, check_figures
from tests.servers import Answer, chunks_of, new_session
from tests.standin import call, calls, responses, say, sql


def evidence(rows, types=("VARCHAR", "DOUBLE"), id="r1", truncated=False, sql=""):
    columns = [{"name": f"c{n}", "type": kind} for n, kind in enumerate(types)]
    return Evidence({"result_id": id, "sql": sql, "columns": columns, "rows": rows, "truncated": truncated})


SITES = [["Makati Tower", 1234567.891], ["Cebu Yard", 765432.109], ["Rebar, 12 mm", -45.2], ["Davao", 0.1234]]


def statuses(answer, *sources, question=""):
    return [(f["text"], f["status"]) for f in check_figures(answer, question, sources or [evidence(SITES)])]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "1,234,567.89",
            "₱1,234,568",
            "PHP 1234567.9",
            "1.234.567,89",
            "1\u202f234\u202f568",
            "1 234 567.89",
            "12,34,568",
        ),
        *(
            "1.2M",
            "$1.23 million",
            "1.23 milyon",
            "765k",
            "765,000",
            "1.23e6",
            "-45.20",
            "-$45.20",
            "12.3%",
        ),
    ],
)
def test_a_cell_is_found_however_it_is_written(text):
    assert check_figures(f"It is **{text}**, I think.", "", [evidence(SITES)]) == [
        {"text": text, "start": 8, "end": 8 + len(text), "status": "found", "result_id": "r1"}
    ]


@pytest.mark.parametrize(
    "text", ["1,234,567.98", "1,243,568", "1.3M", "1.2B", "-765,432.11", "12.4%", "700,000"]
)
def test_a_misquote_is_flagged(text):
    assert statuses(f"It is {text}.") == [(text, "unverified")]


def test_a_hedge_allows_rounding_in_its_own_direction():
    answer = "It is about 770,000, over 760,000 and nearly 770,000, but not over 770,000."
    assert [status for _, status in statuses(answer)] == ["found", "found", "found", "unverified"]


@pytest.mark.parametrize(
    "answer",
    [
        "1. Makati\n2) Cebu\n**3.** Davao",
        "| # | Site |\n|---|---|\n| 1 | Makati |\n| 2 | Cebu |",
        "On 2025-03-14, 14/03/2025, March 14, 2025, 14 Marso and the 3rd of May, in Q1 2026 and 2012–2015.",
        "From 08:30 to 5 PM, the top 5 had receipt OR-1001 and form W2.",
        "Try `LIMIT 99` or\n```sql\nSELECT 77\n```",
        "The 95% confidence interval excludes zero (p < 0.001).",
        "None was above 9,000.",
    ],
)
def test_what_is_no_claim(answer):
    assert statuses(answer, question="Which were over 9k?") == []


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("In all, 2,000,000.", "2,000,000"),
        ("Makati leads Cebu by 469,135.78.", "469,135.78"),
        ("Makati spent 1.6x what Cebu did.", "1.6x"),
        ("Makati is 62% of the total.", "62%"),
        ("Cebu is 38% below Makati.", "38%"),
    ],
)
def test_a_simple_step_is_derived(answer, text):
    assert statuses(answer, evidence(SITES[:2])) == [(text, "derived")]


def test_a_cut_result_has_no_total():
    assert statuses(
        "There are 2 sites, and the average is 1,000,000.00.", evidence(SITES[:2], truncated=True)
    ) == [
        ("2", "unverified"),
        ("1,000,000.00", "unverified"),
    ]


def test_labels_thresholds_and_durations():
    hours = evidence([["Rebar, 12 mm", 8.5]], sql="SELECT * FROM t WHERE n > 40")
    assert statuses("The 12 mm rebar took 8 hours 30 minutes, among those above 40.", hours) == [
        ("12", "found"),
        ("8 hours 30 minutes", "found"),
        ("40", "found"),
    ]


def test_a_step_can_span_two_results():
    this_year, last_year = evidence([[150.0]], ["DOUBLE"]), evidence([[120.0]], ["DOUBLE"], "r2")
    assert statuses("It grew by 25%, not 30%.", this_year, last_year) == [
        ("25%", "derived"),
        ("30%", "unverified"),
    ]


@given(st.text("0123456789.,%-−$eEkM x×^:/|\n`*#'٣５", max_size=60))
def test_any_text_can_be_checked(text):
    for figure in check_figures(text, text[::2], [evidence(SITES)]):
        assert figure["text"] == text[figure["start"] : figure["end"]]


def test_periods_and_numbers_are_read_in_each_form_that_a_query_gives(client, gemini):
    query = """
        SELECT date_trunc('quarter', day::TIMESTAMP) AS quarter, hour, paid::DECIMAL(18, 2) AS paid,
            format('{:,}', paid::INT) AS rounded, to_minutes(hour * 10) AS wait, 3 AS visits_per_month
        FROM (VALUES (DATE '2025-02-10', 9, 1200.75), (DATE '2025-05-20', 17, 3400.25)) t(day, hour, paid)"""
    text = "Q1 had 1,200.75, or 1,201, in 1.5 hours and 3 visits. At 5 PM it was 1,200.75. Q2 had 1,201."
    gemini.script(calls(sql(query)), say(text))

    [check] = client.ask(new_session(), "How much?").data("check")

    assert [figure.get("expected", figure["status"]) for figure in check["figures"]] == [
        *["found"] * 4,
        3400.25,
        3400.25,
    ]


def test_a_count_from_a_search_does_not_stand_for_the_querys(client, gemini):
    searched = calls(call("find_values", term="Cash", column="payment_method"))
    counted = calls(
        sql("SELECT count(*) AS n FROM expenses WHERE payment_method = 'Cash' AND amount > 10000")
    )
    gemini.script(searched, counted, say("There were 134 cash payments above 10,000."))
    gemini.script(searched, say("Cash is in 134 rows."))

    [wrong] = client.ask(client.with_sample(), "How many cash payments were above 10,000?").data("check")[0][
        "figures"
    ]
    [right] = client.ask(client.with_sample(), "Is there any cash?").data("check")[0]["figures"]

    assert (wrong["text"], wrong["reason"], wrong["expected"]) == ("134", "contradicted", 26)
    assert right["status"] == "found"


@pytest.mark.parametrize("ending", ["length", "stopped"])
def test_an_unfinished_answer_is_checked_but_for_its_broken_off_figure(client, gemini, ending):
    session, text = new_session(), "It is 1,234.50, not 4,321. Half is 61"
    last = say(text, finish="MAX_TOKENS") if ending == "length" else say(text, threading.Event(), "7.25.")
    gemini.script(calls(sql("SELECT 1234.5")), last)
    with client.asking(session, "How much?") as response:
        seen = []
        for chunk in chunks_of(response):
            seen.append(chunk)
            if ending == "stopped" and chunk != "[DONE]" and chunk["type"] == "text-delta":
                client.post(f"/api/chat/{session}/stop")

    [check] = Answer(seen).data("check")
    assert seen[-2]["messageMetadata"]["ending"] == ending
    assert [(f["text"], f["status"]) for f in check["figures"]] == [
        ("1,234.50", "found"),
        ("4,321", "unverified"),
    ]


def test_the_stream_checks_against_this_and_earlier_results(client, gemini):
    session = new_session()
    by_hand = client.sql(session, "SELECT 777.25").json()["result_id"]
    gemini.script(
        calls(sql("SELECT 1234.5")), say("It is 1,234.50."), say("Still 1,2", "34.5, 777.25 and 9,876.")
    )
    first, second = client.ask(session, "How much?"), client.ask(session, "Again?")

    assert second.data("check") == [
        {
            "figures": [
                {
                    "text": "1,234.5",
                    "start": 6,
                    "end": 13,
                    "status": "found",
                    "result_id": first.outputs[0]["result_id"],
                },
                {"text": "777.25", "start": 15, "end": 21, "status": "found", "result_id": by_hand},
                {"text": "9,876", "start": 26, "end": 31, "status": "unverified", "reason": "not_found"},
            ]
        }
    ]


def test_the_command_line_marks_what_is_unverified(tanong, gemini):
    gemini.script(calls(sql("SELECT 1234.5")), say("It is 1,234.50, or 4,321."))
    assert tanong("ask", "--sample", "How much?").stdout.endswith("Not found in the results: 4,321\n")


def test_an_empty_result_comes_with_the_nearest_stored_values(client, gemini):
    gemini.script(calls(sql("SELECT sum(amount) FROM expenses WHERE site = 'Makatti Towr'")))
    client.ask(client.with_sample(), "How much there?")
    assert "Makati Tower" in str(responses(gemini.requests[-1])[0]["filters_that_match_no_stored_value"])


@pytest.mark.parametrize(
    "answer",
    [
        "They spent between 0.8 and 1.2 million.",
        "They spent ₱0.77–1.23M.",
        "One spent 1.2 Million, or 1.23m, and one 765 k, or 765 libo.",
        "It is 1.23 × 10⁶, or $1.23 \\times 10^{6}$.",
        "In FY2024-25 and '23, over a 30-day window, it was -45.2, CI (95%), with p below 0.05.",
        "Rank | Total\n--|--\n1 | 1,234,568\n2 | 765,432",
    ],
)
def test_ranges_scales_and_labels_raise_no_false_alarm(answer):
    assert {status for _, status in statuses(answer)} == {"found"}


def test_a_range_with_a_wrong_end_is_flagged():
    assert statuses("They spent 0.93 to 1.2M.") == [("0.93", "unverified"), ("1.2M", "found")]


def test_an_overall_average_and_the_variance_explained():
    groups = evidence([["a", 9120.5, 14], ["b", 733.25, 5]], ("VARCHAR", "DOUBLE", "BIGINT"))
    assert statuses("The average is 518.62.", groups) == [("518.62", "derived")]
    assert statuses("It explains 76%.", Evidence({"correlation": 0.8712})) == [("76%", "found")]
