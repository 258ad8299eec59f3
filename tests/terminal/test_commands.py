import json
import os
import select
import signal
import subprocess
import sys
import time

import pytest
from rich.console import Console

from api.events import TextDelta
from api.terminal import screen
from api.terminal.answer_view import AnswerView
from tests.servers import ROOT, TANONG
from tests.standin import KEY, analyst, calls, http_error, say, sql

TOTAL = "SELECT sum(amount) AS total FROM costs"


@pytest.fixture(autouse=True)
def costs(tmp_path):
    (tmp_path / "costs.csv").write_text("site,amount\nNorth,10.50\n[red]\x1b[2J,4.25\n")


def test_ask_shows_the_query_its_table_and_the_answer(tanong, gemini):
    gemini.script(calls(sql(TOTAL)), say("It comes to ", "14.75."))
    done = tanong("ask", "costs.csv", "What does it come to?")
    assert done.returncode == 0
    assert TOTAL in done.stdout
    assert done.stdout.count("It comes to 14.75.") == 1


def test_chat_keeps_its_context_through_a_failure(tanong, gemini):
    gemini.default = analyst({"First?": TOTAL, "Third?": "SELECT max(amount) FROM costs"})
    gemini.script(gemini.default, gemini.default, http_error(404))

    done = tanong("chat", "costs.csv", input="First?\n\nSecond?\nThird?\nexit\n")

    assert done.returncode == 0
    assert "The result is [[10.5]]." in done.stdout
    assert "TANONG_MODEL" in done.stderr
    assert TOTAL in json.dumps(gemini.requests[-1])


def test_sql_shows_cells_as_text(tanong):
    done = tanong("sql", "costs.csv", "FROM costs", GEMINI_API_KEY="")
    assert "10.50" in done.stdout
    assert "[red]" in done.stdout
    assert "\x1b" not in done.stdout


def test_the_encoding_can_be_given(tanong, tmp_path):
    (tmp_path / "names.csv").write_text("name,n\nJosé,1\n", encoding="cp437")
    assert "José" in tanong("sql", "names.csv", "--encoding", "cp437", "FROM names").stdout


def test_sql_gives_every_row_as_csv_or_json(tanong):
    as_csv = tanong("sql", "--sample", "--format", "csv", "SELECT receipt_no FROM expenses").stdout
    as_json = tanong("sql", "costs.csv", "--format", "json", TOTAL).stdout
    assert len(as_csv.splitlines()) == 481
    assert json.loads(as_json) == [{"total": 14.75}]


@pytest.mark.parametrize(
    ("arguments", "variables", "code", "words"),
    [
        (["sql", "costs.csv", "SELECT nope FROM costs"], {}, 1, "nope"),
        (["sql", "missing.csv", "SELECT 1"], {}, 2, "missing.csv"),
        (["ask", "costs.csv"], {}, 2, "question last"),
        (["ask", "Why?"], {}, 2, "--sample"),
        (["ask", "costs.csv", "Why?"], {"GEMINI_API_KEY": ""}, 3, "GEMINI_API_KEY"),
        (["serve"], {"TANONG_QUERY_SECONDS": "soon"}, 2, "TANONG_QUERY_SECONDS"),
        (["serve"], {"TANONG_TOKENS": "no-name"}, 2, "TANONG_TOKENS"),
    ],
)
def test_a_failure_is_a_sentence_and_an_exit_code(tanong, arguments, variables, code, words):
    done = tanong(*arguments, **variables)
    assert done.returncode == code
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_doctor_holds_a_conversation(tanong, gemini):
    two = calls(sql("SELECT sum(crates) FROM doctor"), sql("SELECT count(*) FROM doctor"))
    gemini.script(two, say("It is 1234", " in 2 rows."), say("1234."))
    done = tanong("doctor")
    assert (done.returncode, done.stdout.count("ok  "), len(gemini.requests)) == (0, 7, 3)


def test_doctor_says_what_failed(tanong):
    done = tanong("doctor", GEMINI_API_KEY="wrong")
    assert done.returncode == 1
    assert "FAILED   streaming: Gemini did not accept the key" in done.stdout
    assert "skipped  follow-up" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
def test_ctrl_c_wipes_a_half_typed_question_and_leaves_only_at_an_empty_prompt(environment, tmp_path):
    ours, theirs = os.openpty()
    variables = os.environ | environment | {"PYTHONPATH": str(ROOT), "TERM": "xterm"}
    pipes = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen([*TANONG, "chat", "--sample"], env=variables, cwd=tmp_path, **pipes)

    def expect(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096)

    def interrupt():
        time.sleep(0.3)  # readline notices a signal only once it is waiting for a key
        process.send_signal(signal.SIGINT)

    try:
        expect(b"> ")
        os.write(ours, b"half typed")
        expect(b"typed")
        interrupt()
        expect(b"> ")
        os.write(ours, b"find ana\n")
        expect(b"Villanueva")
        os.write(ours, b"x\x7f")
        expect(b"\x08")
        interrupt()
        assert process.wait(30) == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_an_answer_taller_than_the_terminal_is_drawn_whole_only_once(monkeypatch, capsys):
    monkeypatch.setattr(
        screen, "console", lambda: Console(force_terminal=True, width=40, height=5, _environ={})
    )
    view = AnswerView(suggest=False)
    view.show(TextDelta("".join(f"- item {n}\n" for n in range(20))))
    view.close()
    assert capsys.readouterr().out.count("item 19") == 1


def test_doctor_shows_googles_own_words_for_an_unknown_400_without_the_key(tanong, gemini):
    gemini.default = http_error(400, f'A new "rule" for {KEY}.')
    done = tanong("doctor")
    assert 'Gemini rejected the request. Gemini said: A new "rule" for [the key].' in done.stdout


def test_redirected_output_is_utf8_whatever_the_code_page(tanong):
    for format in ("csv", "json"):
        done = tanong(
            "sql", "costs.csv", "--format", format, "SELECT chr(8369) AS sign", PYTHONIOENCODING="cp1252"
        )
        assert "₱" in done.stdout


def test_an_env_file_in_utf16_is_a_sentence(tanong, tmp_path):
    (tmp_path / ".env").write_text("GEMINI_API_KEY=abcd\n", encoding="utf-16")
    done = tanong("doctor")
    assert (done.returncode, done.stderr) == (
        2,
        "The file .env is not UTF-8 text, so save it again with that encoding.\n",
    )


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe_is_read_as_a_file(tanong, name):
    done = tanong(
        "sql", name, "costs.csv", "--format", "csv", "SELECT sum(n) FROM stdin, costs", input="n\n1\n2\n"
    )
    assert done.stdout.splitlines()[1:] == ["6"]


def test_a_pipe_past_the_limit_is_refused(tanong):
    done = tanong("sql", "-", "FROM stdin", input="n\n" + "1\n" * 1000, TANONG_MAX_UPLOAD_MB="0.001")
    assert (done.returncode, "TANONG_MAX_UPLOAD_MB" in done.stderr) == (2, True)


def test_an_option_applies_to_each_file_that_it_fits(tanong, tmp_path):
    (tmp_path / "codes.csv").write_text("code\n7\n")
    typed = ["--column-type", "code=text"]
    done = tanong("sql", "costs.csv", "codes.csv", *typed, "SELECT typeof(code) FROM codes")
    assert "VARCHAR" in done.stdout
    assert 'has no column "code"' in tanong("sql", "costs.csv", *typed, "FROM costs").stderr


def test_a_piped_chat_prints_each_table_once_and_runs_sql(tanong):
    typed = "total amount by site\nselect upper(site) as shouted from costs\n"
    done = tanong("chat", "costs.csv", input=typed, GEMINI_API_KEY="")
    assert len([line for line in done.stdout.splitlines() if "North" in line]) == 1
    assert "Total amount by site" in done.stdout and "NORTH" in done.stdout


def test_sql_gives_a_warning_once(tanong):
    done = tanong("sql", ROOT / "tests/ingest/messy/named_total_kept.csv", "FROM named_total_kept")
    warnings = [line for line in done.stderr.splitlines() if line.startswith("Warning")]
    assert len(warnings) == 1
