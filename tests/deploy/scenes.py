"""Steps that many of these tests share."""

import threading
from contextlib import contextmanager

from tests.servers import Answer, chunks_of
from tests.standin import calls, say, sql

COSTS = "site,amount\nNorth,10.50\nSouth,4.25\nNorth,1.25\n"
TOTAL = "SELECT sum(amount) FROM costs"
SLOW = "SELECT sleep_ms(25000)"


def with_costs(client, session="s"):
    response = client.upload(session, "costs.csv", COSTS)
    assert response.status_code == 200, response.text


def ask_total(client, gemini, session="s", question="How much went out?"):
    """A whole turn, which must get its figure from the session's file."""
    gemini.script(calls(sql(TOTAL)), say("It was 16."))
    answer = client.ask(session, question)
    assert (answer.error, answer.text, answer.outputs[0]["rows"]) == (None, "It was 16.", [[16]])
    return answer


def history(client, session="s"):
    messages = client.get(f"/api/sessions/{session}").json()["messages"]
    return ["".join(part.get("text", "") for part in message["parts"]) for message in messages]


def refused(response, status):
    """The sentence of a refusal."""
    assert response.status_code == status, response.text
    assert list(response.json()) == ["error"]
    return response.json()["error"]


class Reading:
    """A stream that has been read as far as its first chunk of some kind."""

    def __init__(self, response, kind):
        self._chunks = chunks_of(response)
        self.seen = []
        while not self.seen or self.seen[-1]["type"] != kind:
            self.seen.append(next(self._chunks))

    def rest(self):
        return Answer([*self.seen, *self._chunks])


@contextmanager
def half_answered(client, gemini, session="s"):
    """A turn whose model has said "So far", and goes on when the reading's `go_on` is set."""
    gemini.script(say("So far", go_on := threading.Event(), " and the rest."))
    with client.asking(session, "Tell me a story?") as response:
        reading = Reading(response, "text-delta")
        reading.go_on = go_on
        yield reading


@contextmanager
def resumed(client, session="s", kind="text-delta"):
    with client.stream("GET", f"/api/chat/{session}/stream") as response:
        yield Reading(response, kind)
