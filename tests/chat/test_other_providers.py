"""The promises of a turn, on the wire formats of Ollama, OpenAI and Anthropic."""

import json
import socket
import threading
from contextlib import ExitStack, closing

import pytest

from api.llm.others.written_calls import WrittenCalls
from api.settings import Settings
from tests.other_standin import KEY, SIGNATURE, OtherStandIn, delta, failure, think, turns
from tests.servers import Answer, ThreadServer, chunks_of, new_session
from tests.standin import Reply, calls, say, sql

MODELS = {
    "Ollama": "ollama:qwen3:8b",
    "OpenAI": "openai:gpt-5",
    "Anthropic": "anthropic:claude-sonnet-4-6",
}
QUERY = "execute_analytical_query"
pytestmark = pytest.mark.filterwarnings("ignore::pydantic_ai.DeprecatedModelWarning")
every_format = pytest.mark.parametrize("provider", MODELS)


@pytest.fixture(scope="module")
def _other():
    with closing(OtherStandIn()) as standin:
        yield standin


@pytest.fixture
def other(_other):
    _other.reset()
    yield _other
    assert _other.breaches == []


def addresses(standin):
    keys = {f"{name}_api_key": KEY for name in ("ollama", "openai", "anthropic")}
    urls = {"ollama_base_url": standin.url, "openai_base_url": f"{standin.url}/v1"}
    return keys | urls | {"anthropic_base_url": standin.url}


@pytest.fixture(scope="module")
def _clients(_other, tmp_path_factory):
    """A server for each provider, all on one data folder."""
    shared = {"data_dir": tmp_path_factory.mktemp("data"), "turns_per_minute": 1000, **addresses(_other)}
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(closing(ThreadServer(Settings(model=model, **shared)))).client
            for name, model in MODELS.items()
        }


@pytest.fixture
def clients(_clients, other):
    return _clients


@every_format
def test_a_conversation_with_reasoning_and_two_calls(clients, other, provider):
    client, session = clients[provider], new_session()
    other.script(
        Reply([think("A secret plan."), [sql("SELECT 11 AS a")], [sql("SELECT 22 AS b")]]),
        say(think("More secrets."), "They are 11 ", "and 22."),
        say("\n<thi", "nk>A third secret.</think>\n\n", "11."),
    )

    first, second = client.ask(session, "Both?"), client.ask(session, "The first?")

    assert (first.text, second.text, first.error, second.error) == ("They are 11 and 22.", "11.", None, None)
    assert sorted(output["rows"] for output in first.outputs) == [[[11]], [[22]]]
    assert "secret" not in json.dumps(first.chunks) + client.get(f"/api/sessions/{session}").text
    assert [sum(len(turn[3]) for turn in turns(r)) for r in other.requests] == [0, 2, 2]
    assert json.dumps(other.requests[2]).count(SIGNATURE) == (0 if provider == "Ollama" else 2)
    assert client.get("/api/health").json()["model"] == MODELS[provider]


def test_a_conversation_goes_from_gemini_and_back(serve, gemini, other):
    with_gemini, session = serve().client, new_session()
    with_other = serve(model=MODELS["Anthropic"], **addresses(other)).client
    for client, standin, number in (
        (with_gemini, gemini, 71),
        (with_other, other, 72),
        (with_gemini, gemini, 73),
    ):
        standin.script(calls(sql(f"SELECT {number}")), say(f"It is {number}."))
        assert client.ask(session, "And now?").text == f"It is {number}."
        assert number == 71 or f"It is {number - 1}." in json.dumps(standin.requests[-1])


def test_a_conversation_carries_on_when_the_model_changes(clients, other):
    session = new_session()
    for number, client in enumerate([*clients.values(), clients["Ollama"]], 71):
        other.script(Reply([think("Hm."), [sql(f"SELECT {number}")]]), say(f"It is {number}."))
        assert client.ask(session, "And now?").text == f"It is {number}."
        sent = json.dumps(other.requests[-2])
        assert all(f"It is {earlier}." in sent for earlier in range(71, number))
        assert SIGNATURE not in sent


@every_format
@pytest.mark.parametrize(
    "first",
    [
        failure(503, "overloaded_error"),
        say(),
        Reply([[sql("SELECT 1")]], finish=None),
        Reply([b"data: {\n\n"]),
        Reply([b"event: content_block_delta\ndata: [1]\n\n"], finish=None),
    ],
)
def test_what_can_succeed_is_tried_again(clients, other, provider, first):
    other.script(first, say("Second time."))
    answer = clients[provider].ask(new_session(), "Well?")
    assert (answer.text, answer.error, answer.outputs, len(other.requests)) == ("Second time.", None, [], 2)


@every_format
def test_a_rate_limit_is_waited_out_aloud(clients, other, provider):
    other.script(failure(429, "rate_limit_error", **{"retry-after": "0.1"}), say("Now."))
    answer = clients[provider].ask(new_session(), "Well?")
    assert (answer.text, answer.data("notice")[0]["message"].partition("'")[0]) == ("Now.", provider)


@every_format
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (say("Shown once", finish=None), "was cut"),
        (say("Shown once", finish="MAX_TOKENS"), "length limit"),
        (say(finish="SAFETY"), "content filter"),
        (failure(401, "authentication_error", f"Bad key {KEY}"), "_API_KEY"),
        (failure(402, "billing_error"), "billing"),
        (failure(404, "not_found_error"), "TANONG_MODEL"),
        (failure(400, "invalid_request_error", "prompt is too long: 9 > 8"), "TANONG_CONTEXT_TOKENS"),
        (failure(400, "invalid_request_error", "m does not support tools"), "cannot call tools"),
    ],
)
def test_what_cannot_is_told_in_the_providers_terms(clients, other, provider, reply, words):
    client, session = clients[provider], new_session()
    other.script(reply)

    answer = client.ask(session, "Well?")

    told = answer.error or answer.text
    assert words in told and provider in told and "Gemini" not in told and KEY not in told
    assert (answer.text.count("Shown once"), len(other.requests)) == (len(reply.chunks), 1)
    assert client.ask(session, "And now?").text == "Fine."


@every_format
def test_stopping_ends_the_request(clients, other, provider):
    client, session = clients[provider], new_session()
    other.script(calls(sql("SELECT 1")), say("So far", threading.Event(), "never"))
    with client.asking(session, "Well?") as response:
        chunks = []
        for chunk in chunks_of(response):
            chunks.append(chunk)
            if "So far" in str(chunk):
                client.post(f"/api/chat/{session}/stop").raise_for_status()
    assert Answer(chunks).text == "So far"
    assert other.cancelled.wait(20)
    assert client.ask(session, "And now?").text == "Fine."


def whole_call(number, **fields):
    function = {"name": QUERY, "arguments": json.dumps({"sql": f"SELECT {number}"})}
    return delta(tool_calls=[{"function": function, **fields}])


def written(number):
    return json.dumps({"name": QUERY, "arguments": {"sql": f"SELECT {number}"}})


@pytest.mark.parametrize(
    "reply",
    [
        say(whole_call(1, index=0, id="a"), whole_call(2, index=0, id="b")),
        say(whole_call(1, index=0), whole_call(2, index=0)),
        say(whole_call(1), whole_call(2)),
        say(whole_call(1, index=0, id="a"), whole_call(2, index=1, id="a")),
        say("<thi", "nk>Hm.</th", "ink>\n\n", whole_call(1, index=0), whole_call(2, index=1)),
        say("<tool_", f"call>{written(1)}</tool_call>\n<tool_call>{written(2)}", "</tool_call> It is 9."),
        Reply([[sql("SELECT 1")], [sql("SELECT 2")], delta(content="")], finish="MAX_TOKENS"),
        Reply([*[[sql("SELECT 1")], [sql("SELECT 2")]] * 6, threading.Event()]),
        say(*[written(1), written(2)] * 6, threading.Event()),
    ],
)
def test_the_quirks_of_local_servers(clients, other, reply):
    other.script(reply, say("Done."))
    answer = clients["Ollama"].ask(new_session(), "Well?")
    assert (answer.text, sorted(output["rows"] for output in answer.outputs)) == ("Done.", [[[1]], [[2]]])


@pytest.mark.parametrize(
    "reply",
    [
        say('<tool_call>{"name": "execute_analytical_query", "arguments": {"sql": "SEL'),
        say(delta(tool_calls=[{"index": 0, "function": {"name": QUERY, "arguments": '{"sql": "SEL'}}])),
    ],
)
def test_a_broken_call_is_asked_for_again(clients, other, reply):
    other.script(reply, say("Second time."))
    assert clients["Ollama"].ask(new_session(), "Well?").text == "Second time."


@pytest.mark.parametrize(
    ("prose", "call"),
    [
        ("", f"```json\n{written(1)}\n```"),
        ("One moment. ", f"[TOOL_CALLS][{written(1)}]"),
        ("", f'[TOOL_CALLS]{QUERY}[ARGS]{{"sql": "SELECT 1"}}'),
        ("", "<|python_tag|>" + written(1).replace("arguments", "parameters")),
        ("", f"<function={QUERY}>\n<parameter=sql>\nSELECT 1\n</parameter>\n</function>"),
        ("So: ", f'{QUERY}({{"sql": "SELECT 1"}})'),
        ('If a < b, use [x] or {"name": "Ana"}:\n```json\n[1]\n``` once more', ""),
    ],
)
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_call_written_as_text_is_taken_out_of_it(prose, call, size):
    reader, text = WrittenCalls([QUERY]), prose + call
    shown = "".join(reader.feed(text[n : n + size]) for n in range(0, len(text), size)) + reader.finish()
    assert shown == prose
    assert [(c.name, c.arguments) for c in reader.calls()] == [(QUERY, {"sql": "SELECT 1"})] * bool(call)


def test_a_local_model_may_read_for_long_but_not_fall_silent(serve, other, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", other.url)  # the stand-in knows no path that a proxy is sent
    client = serve(model="openai-chat:small", silence_seconds=0.3, **addresses(other)).client
    other.script(say(0.7, "Read it all", threading.Event()))
    answer = client.ask(new_session(), "Well?")
    assert answer.text == "Read it all" and "TANONG_SILENCE_SECONDS" in answer.error


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model": "qwen3:8b"}, "no provider named qwen3"),
        ({"model": "anthropic:claude"}, "set ANTHROPIC_API_KEY"),
        ({"model": "ollama:a", "ollama_base_url": "localhost:11434"}, "check OLLAMA_BASE_URL"),
        ({"model": "vllm:a"}, "VLLM_BASE_URL"),
    ],
)
def test_a_wrong_set_up_is_named(serve, changes, words):
    client = serve(**changes).client
    assert words in client.ask(new_session(), "Well?").error
    assert client.put("/api/key", json={"key": "a-gemini-key"}).status_code == 409


def test_a_server_that_is_not_running_is_named(serve):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        error = serve(model="ollama:a", ollama_base_url=url).client.ask(new_session(), "Well?").error
    assert error.startswith("Ollama could not be reached") and "OLLAMA_BASE_URL" in error


def test_without_the_extra_gemini_works_and_the_others_give_the_command(tanong, other, tmp_path):
    # The command's working folder comes first on its path.
    for package in ("pydantic_ai", "openai", "anthropic"):
        (tmp_path / f"{package}.py").write_text("raise ImportError")
    assert tanong("ask", "Well?", "--sample").stdout.strip() == "Fine."
    done = tanong("ask", "Well?", "--sample", TANONG_MODEL="ollama:a", OLLAMA_BASE_URL=other.url)
    assert "pip install 'tanong[models]'" in " ".join(done.stderr.split())


def test_the_doctor_reads_dot_env_and_names_the_model(tanong, other, tmp_path):
    (tmp_path / ".env").write_text(
        f"TANONG_MODEL=ollama:a\nOLLAMA_BASE_URL={other.url}\nOLLAMA_API_KEY={KEY}\n"
    )
    other.script(calls(sql("SELECT 1")), calls(sql("SELECT 2")), say("1 and 2."))
    done = tanong("doctor")
    assert done.returncode == 0 and "ollama:a" in done.stdout and "Gemini" not in done.stdout


def test_a_server_of_ones_own_is_offered_only_what_the_question_needs(clients, other):
    def offered(session, text):
        other.script(say("Yes."))
        clients["Ollama"].ask(session, text)
        tools = {tool["function"]["name"]: tool["function"] for tool in other.requests[-1]["tools"]}
        return {*tools, *tools[QUERY]["parameters"]["properties"]} - {
            QUERY,
            "sql",
            "ask_which",
            "run_statistical_test",
        }

    session = clients["Ollama"].with_sample()
    assert offered(session, "Which barangay is dearest?") == set()
    assert offered(session, "Plot it, and save it") == {"chart", "save_as"}
    assert offered(session, "And the first thing?") == {"recall_analyses"}
    clients["Ollama"].sql(session := new_session(), "SELECT 1")
    assert offered(session, "What did I run?") == {"recall_analyses"}


@pytest.mark.parametrize(
    "written",
    [
        "Use this:\n\nSELECT 6 *\n  7\n\nIt gives the product.",
        "Not\n```sql\nSELECT 1\n```\nbut\n```sql\nselect\n\n42;\n```",
    ],
)
def test_a_query_that_a_small_model_only_writes_out_is_run(clients, other, written):
    other.script(say(written), say("It is 42, from\n\nSELECT 40 + 2"), say(written))
    answer = clients["Ollama"].ask(session := new_session(), "Six times seven?")
    assert ([output["rows"] for output in answer.outputs], answer.error) == ([[[42]]], None)
    assert clients["Ollama"].ask(session, "Show me the SQL").outputs == []


def test_a_small_model_is_told_to_repair_a_call_and_gets_amounts_with_commas(clients, other):
    other.script(calls(sql("SELECT nope"), sql("SELECT 2025, 8027.53, 0.125")), say("1."))
    clients["Ollama"].ask(new_session(), "Well?")
    failed, worked = (json.loads(message["content"]) for message in other.requests[1]["messages"][-2:])
    assert "corrected call" in failed["next"] and set(worked) == {"result_id", "columns", "rows"}
    assert worked["rows"] == [[2025, "8,027.53", 0.125]]


@pytest.mark.parametrize(
    ("unfounded", "shown"),
    [
        ([say("It came to ", "12,345 in all."), calls(sql("SELECT 42"))], "It came to …"),
        ([say("Like so:\n", "SELECT 42", "\n\nThat gives 12,345.")], "Like so:"),
        ([say("Like so:\n", '{"sql": "SELECT 42"}')], "Like so:"),
    ],
)
def test_figures_that_a_small_model_states_before_any_query_are_not_shown(clients, other, unfounded, shown):
    other.script(*unfounded, say("It is 42."), say("Yes, ", "42."))
    client = clients["Ollama"]
    answer = client.ask(session := client.with_sample(), "How much?")
    assert answer.text.replace("\n", "") == f"{shown}It is 42."
    assert client.ask(session, "Sure?").text == "Yes, 42."
