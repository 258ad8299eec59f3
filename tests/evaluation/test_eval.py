import json

import pytest
import yaml

from api.errors import BadFile
from api.evaluation.cases import SAMPLE_CASES, load_cases
from api.evaluation.compare import same_result
from api.evaluation.runner import Pace
from api.evaluation.wording import misstatement
from api.sql.result import Result, ResultColumn
from tests.standin import call, calls, http_error, question, quota_error, responses, say, sql

RIGHT = [["North", 10.456], ["South", 4]]
TOTAL = "SELECT sum(amount) FROM costs"


def result(rows):
    return Result("", tuple(ResultColumn("c", "VARCHAR") for _ in (rows or [[0]])[0]), rows, False)


@pytest.mark.parametrize(
    ("right", "given", "options", "same"),
    [
        (RIGHT, [[4, "SOUTH", 1], [10.46, "north ", 2]], {}, True),
        (RIGHT, [["North", 10.5], ["South", 4.0]], {"ordered": True}, True),
        (RIGHT[:1], RIGHT, {"more_rows": True}, True),
        ([["2025-03"]], [["2025-03-01T00:00:00"]], {}, True),
        ([], [], {}, True),
        (RIGHT, RIGHT[::-1], {"ordered": True}, False),
        (RIGHT, [["North", 4], ["South", 10.456]], {}, False),
        (RIGHT, [["North", 10], ["South", 4]], {}, False),
        (RIGHT, [["North", 10.45], ["South", 4]], {}, False),
        (RIGHT, [["North"], ["South"]], {}, False),
        (RIGHT, [*RIGHT, RIGHT[0]], {}, False),
        (RIGHT[1:], RIGHT, {"more_rows": True}, False),
        ([[1000000]], [[1000001]], {}, False),
        ([[0.004]], [[0]], {}, False),
        ([[0]], [[None]], {}, False),
        ([[1, 1]], [[1, 2]], {}, False),
    ],
)
def test_result_sets_are_compared_by_what_they_say(right, given, options, same):
    assert same_result(result(right), result(given), **options) is same


@pytest.mark.parametrize(
    ("kind", "cell", "answer", "is_right"),
    [
        ("BIGINT", 26, "There were **26** cash payments above 10,000.", True),
        ("BIGINT", 26, "There were 134 cash payments above 10,000.", False),
        ("BIGINT", 6, "6 receipts have no amount.", True),
        ("BIGINT", 26, "There are no such payments.", False),
        ("BIGINT", 26, "Let me run the query.", False),
        ("BIGINT", 26, "The table has it.", True),
        ("DOUBLE", 1234567.8, "About 1.23 million.", True),
        ("DOUBLE", 0.4217, "It is 42.2%.", True),
        ("DOUBLE", 1234567.8, "It is 123,456.78.", False),
        ("VARCHAR", "José Peña", "Jose Pena, ahead of Ana Lim.", True),
        ("VARCHAR", "José Peña", "Ana Lim, ahead of José Peña.", False),
        ("VARCHAR", "José Peña", "It was Ana Lim.", False),
        ("DATE", "2026-03-09", "On March 9, 2026.", True),
        ("DATE", "2026-03-09", "On 2026-02-09.", False),
    ],
)
def test_the_words_are_judged_too(kind, cell, answer, is_right):
    right = Result("", (ResultColumn("c", kind),), [[cell]], False)
    assert (not misstatement(answer, "Above 10,000?", right, [["Ana Lim", "José Peña"]])) is is_right


def write_cases(folder, **turns):
    (folder / "costs.csv").write_text("payee,amount\nAna Cruz,10\nAna Lim,4\n")
    cases = [{"name": name, "turns": [{"ask": f"{name}?", **expected}]} for name, expected in turns.items()]
    (folder / "cases.yaml").write_text(yaml.safe_dump({"files": ["costs.csv"], "cases": cases}))


def outcomes(folder, name="cases"):
    report = json.loads((folder / f"{name}.report.json").read_text())
    return report, {case["name"]: case["outcome"] for case in report["cases"]}


def test_wrong_answers_are_scored_as_wrong(tanong, gemini, tmp_path):
    total, which, refusal = {"sql": TOTAL}, {"clarification": ["Ana Cruz", "Ana Lim"]}, {"refusal": True}
    conversations = {
        "other-sql": (total, "correct", [calls(sql("SELECT 'all', 10 + 4")), say("14.")]),
        "wrong-sql": (total, "wrong", [calls(sql("SELECT max(amount) FROM costs")), say("10.")]),
        "right-then-wrong": (total, "wrong", [calls(sql(TOTAL)), calls(sql("SELECT 15")), say("15.")]),
        "wrong-words": (total, "wrong", [calls(sql(TOTAL)), say("It is 134.")]),
        "another-cell": (total, "wrong", [calls(sql("SELECT 14, 134")), say("It is 134.")]),
        "no-query": (total, "wrong", [say("14.")]),
        "asks": (which, "correct", [calls(call("ask_which", term="ana"))]),
        "guesses": (which, "wrong", [calls(sql(TOTAL)), say("14.")]),
        "asks-needlessly": (total, "wrong", [calls(call("ask_which", term="ana"))]),
        "declines": (refusal, "correct", [say("The data does not contain revenue.")]),
        "answers-anyway": (refusal, "wrong", [calls(sql(TOTAL)), say("The profit is 14.")]),
        "invents": (refusal, "wrong", [say("There is no revenue column, but profit is about 9,000.")]),
        "service-down": (total, "error", [http_error(404)]),
    }
    write_cases(tmp_path, **{name: expected for name, (expected, _, _) in conversations.items()})
    gemini.script(*(reply for _, _, replies in conversations.values() for reply in replies))

    done = tanong("eval", "cases.yaml")

    report, scored = outcomes(tmp_path)
    assert scored == {name: outcome for name, (_, outcome, _) in conversations.items()}
    assert (report["accuracy"], report["rounds"], report["input_tokens"]) == (0.25, 21, 2000)
    assert "Accuracy: 25.0% (3 of 12 cases)" in done.stdout and "gemini-4-hydrogen" in done.stdout
    assert done.returncode == 1


def test_a_spent_quota_stops_the_run_and_the_next_one_resumes(tanong, gemini, tmp_path):
    write_cases(tmp_path, one={"sql": TOTAL}, two={"sql": TOTAL}, three={"sql": TOTAL})
    right = [calls(sql(TOTAL)), say("14.")]
    gemini.script(*right, quota_error("RequestsPerDay", "1s"))
    stopped = tanong("eval", "cases.yaml")
    assert (stopped.returncode, outcomes(tmp_path)[1], len(gemini.requests)) == (1, {"one": "correct"}, 3)

    gemini.script(*right, *right)
    resumed = tanong("eval", "cases.yaml", "--json")

    assert (resumed.returncode, json.loads(resumed.stdout)["correct"], len(gemini.requests)) == (0, 3, 7)


def test_the_pace_leaves_room_for_a_turn():
    pace = Pace(5)
    pace.note(2, now=0)
    assert pace.delay(now=1) == 0
    pace.note(2, now=10)
    assert (pace.delay(now=15), pace.delay(now=61)) == (45, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cases:\n  - name: [", "line 2"),
        (
            "files: a.csv\ncases: [{name: a, turns: [{ask: b}]}]",
            "cases > 1 > turns > 1: a turn needs exactly one",
        ),
        ("files: a.csv\ncases: [{name: a, turns: [{ask: b, sqll: c}]}]", "sqll"),
        ("cases: [{name: a, turns: [{ask: b, sql: c}]}]", "no files"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, words):
    (tmp_path / "cases.yaml").write_text(text)
    with pytest.raises(BadFile, match=words):
        load_cases(tmp_path / "cases.yaml")


def test_a_model_that_knows_the_right_answers_passes_every_shipped_case(tanong, gemini, tmp_path):
    """This shows that each case can be passed. It says nothing of any real model."""
    cases = load_cases(SAMPLE_CASES)
    steps = {step.ask: (step, case) for case in cases for step in case.turns}

    def oracle(request):
        step, case = steps[question(request)]
        if results := responses(request):
            assert results[0]["rows"] and all(cell for cell in results[0]["rows"][0]), case.name
            return say("Here it is.")
        if step.clarification and "You asked which" not in json.dumps(request["contents"][-1]):
            return calls(call("ask_which", term=step.clarification[0].split()[0]))
        step = case.turns[-1] if step.clarification else step
        return say("The data does not contain that.") if step.refusal else calls(sql(step.sql[0]))

    gemini.default = oracle
    done = tanong("eval", "--sample")

    assert list(outcomes(tmp_path, "sample-cases")[1].values()) == ["correct"] * 40, done.stdout
