"""Hundreds of turns on two instances, while the model fails and users stop, drop, edit, upload and delete."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from api.chat import model_call
from tests.deploy.scenes import COSTS, TOTAL
from tests.servers import Answer, chunks_of, user, wait_until
from tests.standin import Reply, call, calls, http_error, question, quota_error, responses, say, sql

USERS, TURNS = 4, 75
FAULTS = [
    http_error(503),
    http_error(400, "New rule."),
    http_error(404),
    quota_error("RequestsPerMinute", "0.01s"),
    quota_error("RequestsPerDay", "1s"),
    say(),
    say("Half", finish=None),
    say("Long", finish="MAX_TOKENS"),
    say(finish="SAFETY"),
    say(finish="MALFORMED_FUNCTION_CALL"),
    Reply([[sql(TOTAL)]], finish=None),
]
CALLS = [sql(TOTAL), sql("SELECT nonsense"), call("no_such_tool"), call("describe_table", table="costs")]
MISHAPS = ["nothing"] * 5 + ["stop", "drop", "upload", "delete", "kill"]


class Model:
    """Its replies to a question depend only on that question, so each user's run is the same every time."""

    def __init__(self):
        self._chances = {}
        self.gates = {}

    def __call__(self, request):
        asked = question(request)
        chance = self._chances.setdefault(asked, random.Random(asked))
        if chance.random() < 0.2:
            return chance.choice(FAULTS)
        if not responses(request) and chance.random() < 0.5:
            return calls(*chance.sample(CALLS, chance.randint(1, 2)))
        return say("The answer ", self.gates[asked], f"to {asked}")


class User:
    """Asks in one conversation, and keeps what its history must be, from nothing but what it was told."""

    def __init__(self, number, servers, model):
        self.session, self.servers, self.model = f"chaos-{number}", servers, model
        self.chance = random.Random(number)
        self.expected = []
        self.seen = Counter()

    def run(self):
        for number in range(TURNS):
            self.turn(f"{self.session} question {number}?", f"q{number}")
            assert self.stored() == self.expected, f"{self.session}, turn {number}"

    @property
    def client(self):
        return self.chance.choice(self.servers).client

    def stored(self):
        response = self.servers[0].client.get(f"/api/sessions/{self.session}?limit=100")
        messages = [] if response.status_code == 404 else response.json()["messages"]
        return [
            (asked["id"], answer["id"], "".join(part.get("text", "") for part in answer["parts"]))
            for asked, answer in zip(messages[::2], messages[1::2], strict=True)
        ]

    def turn(self, text, question_id):
        mishap, gate = self.chance.choice(MISHAPS), self.model.gates.setdefault(text, threading.Event())
        server, elsewhere = self.chance.choice(self.servers), self.client
        after, edits, where = self.chance.randint(1, 4), self.chance.random() < 0.25, self.chance.random()
        position, body = len(self.expected), {}
        if edits and self.expected:
            position = int(where * position)
            question_id = self.expected[position][0]
            body = {"messageId": question_id, "seen": self.expected[-1][1]}
        with server.client.asking(self.session, "", messages=[user(text, question_id)], **body) as response:
            stream, chunks = chunks_of(response), []
            while len(chunks) < after and not (chunks and chunks[-1]["type"] in ("text-delta", "finish")):
                chunks.append(next(stream))
            self.meet(mishap, server, elsewhere)
            gate.set()
            answer = None if mishap == "drop" else Answer([*chunks, *stream])

        if mishap == "drop":
            self.expected = self.after_a_drop(position, question_id, chunks[0]["messageId"])
        elif mishap == "delete":
            self.expected = []
        elif answer.chunks[-1]["messageMetadata"].get("saved", True):
            self.expected[position:] = [(question_id, answer.id, answer.text)]
        else:
            assert body and "not saved" in answer.data("notice")[-1]["message"]
            self.seen["kept"] += 1
        if answer:
            assert "on our side" not in (answer.error or "")
            self.seen[answer.chunks[-1]["messageMetadata"]["ending"]] += 1
        self.seen[mishap] += 1

    def meet(self, mishap, server, client):
        if mishap == "stop":
            assert client.post(f"/api/chat/{self.session}/stop").status_code == 204
        elif mishap == "delete":
            assert client.delete(f"/api/sessions/{self.session}").status_code == 204
        elif mishap == "upload":
            # Another user may kill the worker that reads it.
            assert client.upload(self.session, "costs.csv", COSTS).status_code in (200, 422)
        elif mishap == "kill":
            for pid in server.core._workers.pids[:1]:
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(pid).kill()

    def after_a_drop(self, position, question_id, answer_id):
        """The turn goes on unseen, and must end up in its place, unless it was an edit that failed."""
        wait_until(
            lambda: self.servers[0].client.get(f"/api/sessions/{self.session}").json()["running"] is False
        )
        wait_until(lambda: self.servers[0].client.get(f"/api/chat/{self.session}/stream").status_code == 204)
        stored = self.stored()
        if position < len(self.expected) and stored == self.expected:
            return stored
        assert (stored[:-1], stored[-1][:2]) == (self.expected[:position], (question_id, answer_id))
        return stored


def test_every_finished_turn_is_in_the_history_once(serve, gemini, monkeypatch):
    monkeypatch.setattr(model_call, "_pause", lambda state: 0)
    gemini.default = model = Model()
    servers = [serve(), serve()]
    users = [User(number, servers, model) for number in range(USERS)]

    with ThreadPoolExecutor(USERS) as threads:
        list(threads.map(User.run, users))

    seen = sum((one.seen for one in users), Counter())
    assert all(seen[kind] >= 3 for kind in (*MISHAPS, "answered", "failed", "stopped", "length", "kept")), (
        seen
    )
