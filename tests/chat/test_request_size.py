"""Every request fits TANONG_CONTEXT_TOKENS, and keeps what the question needs most."""

import json

from api.chat.short_prompt import shortened
from api.llm.tokens import tokens_in
from tests.servers import new_session
from tests.standin import calls, question, responses, say, sql


def test_a_long_conversation_on_wide_data_fits(serve, gemini):
    client = serve(context_tokens=4096).client
    session = client.with_sample()
    client.upload(session, "wide.csv", ",".join(f"name_{n}" for n in range(500)) + "\n" + ",".join("1" * 500))
    for number in range(4):
        gemini.script(
            calls(sql("FROM expenses"), sql("FROM shifts")), say(f"Answer {number}. " + "So on. " * 60)
        )
        answer = client.ask(session, f"Question {number}?")
        assert answer.error is None and "Tables" in answer.data("notice")[0]["message"]
        asked, answered = gemini.requests[-2:]
        assert question(asked) == question(answered) == f"Question {number}?"
        assert not number or f"Answer {number - 1}." in json.dumps(asked)
        assert all(one["rows"] and one["truncated"] and "cut" in one["note"] for one in responses(answered))

    assert max(len(json.dumps(request)) for request in gemini.requests) < 4096 * 3.5
    (prompt,) = {request["systemInstruction"]["parts"][0]["text"] for request in gemini.requests}
    assert all(part in prompt for part in ("# How to answer", '"hourly_rate"', '"name_0"', "Today is"))
    assert all(
        name in json.dumps(gemini.requests[0]["tools"]) for name in ("describe_table", "search_tables")
    )

    gemini.requests.clear()
    assert "TANONG_CONTEXT_TOKENS" in client.ask(new_session(), "Why? " * 3000).error
    assert gemini.requests == []


def test_of_many_subsections_the_first_keep_their_lines():
    tables = [f"## t{n}\n" + "\n".join(f"t{n}_{name} TEXT" for name in "abcde") for n in range(80)]
    text = shortened("\n\n".join(["# Shop\nOne.\nTwo.\nThree.", *tables, "Today."]), 300).text
    assert all(part in text for part in ("Three.", tables[0], tables[1])) and "t79" not in text


def test_detail_goes_before_lines_and_a_short_section_stays_whole():
    values = "{" + ",".join(f'"value {n}"' for n in range(20)) + "}"
    rules = "# Rules\n- Be right."
    prompt = f"{rules}\n\n# Things\n" + "\n".join(f'"c{n}" TEXT {values}' for n in range(30)) + "\n\nToday."
    cut = {room: shortened(prompt, room) for room in (9000, 1500, 400, 100)}

    assert all(tokens_in(short.text) <= room and rules in short.text for room, short in cut.items())
    assert cut[9000].text == prompt
    assert '"c0" TEXT {"value 0","value 1","value 2",…}' in cut[1500].text
    assert all(f'"c{n}" TEXT' in cut[400].text for n in range(30))
    assert [short.lost for short in cut.values()] == [(), (), (), ("Things",)]
