"""A turn never depends on its reader, and always says why it ended."""

import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.deploy.scenes import SLOW, half_answered, history, refused, resumed
from tests.servers import new_session, user, wait_until
from tests.standin import calls, say, sql


def test_a_turn_outlives_its_client(client, gemini):
    with half_answered(client, gemini, session := new_session()) as dropped:
        pass
    with resumed(client, session) as reading:
        dropped.go_on.set()
        assert reading.rest().text == "So far and the rest."
    assert history(client, session)[-1] == "So far and the rest."


def test_a_reader_that_never_reads_holds_no_one_up(server, gemini):
    # Each letter takes six bytes on the wire, so this is more than the sockets' buffers hold.
    piece, session = "é" * 9_999 + " ", new_session()
    gemini.script(say(*[piece] * 100, go_on := threading.Event(), "The end."))
    body = json.dumps({"id": session, "messages": [user("At length?")]})
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", server.client.base_url.port))
        head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        stalled.sendall(f"POST /api/chat HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        wait_until(lambda: gemini.requests)

        with resumed(server.client, session) as reading:
            go_on.set()
            assert reading.rest().text == piece * 100 + "The end."
        assert server.client.ask(session, "And briefly?").text == "Fine."


def test_the_deadline_ends_a_turn_and_its_query(serve, gemini):
    server = serve()
    assert server.client.sql("s", "SELECT 1").is_success and server.client.ask("s", "Ready?").text == "Fine."
    server.core.settings.turn_seconds = 1.5
    gemini.default = calls(sql(SLOW))

    answer = server.client.ask("s", "Slowly?")

    assert answer.error == "The answer took over 1.5 seconds (TANONG_TURN_SECONDS), so it was ended."
    server.core.settings.turn_seconds = 60
    gemini.default = say("Fine.")
    assert server.client.ask("s", "Quickly?").text == "Fine."


def test_sigterm_ends_every_request_in_words_and_keeps_the_text(spawn, serve, gemini, tmp_path):
    server = spawn()
    with half_answered(server.client, gemini) as reading, ThreadPoolExecutor() as threads:
        gemini.script(say(threading.Event()))
        plain = threads.submit(server.client.post, "/api/analyze", json={"session_id": "p", "query": "Well?"})
        query = threads.submit(server.client.sql, "q", SLOW)
        wait_until(lambda: len(gemini.requests) == 2 and server.client.get("/api/sessions/q").is_success)

        server.process.send_signal(signal.SIGTERM)

        assert reading.rest().error == "The server is shutting down, so please ask again in a moment."
        assert "shutting down" in refused(plain.result(), 503)
        assert "shutting down" in refused(query.result(), 503)
    server.process.wait(30)
    assert "Traceback" not in server.log.read_text()
    restarted = serve(data_dir=tmp_path / "home").client
    assert history(restarted) == ["Tell me a story?", "So far"]
    assert restarted.ask("s", "Go on?").text == "Fine."
