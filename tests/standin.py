"""A strict stand-in for Gemini on loopback. Like the service, it answers 400 to a history that breaks a rule."""

import base64
import hashlib
import json
import select
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from jsonschema import Draft202012Validator

KEY = "dummy-key-for-tests"


@dataclass
class Reply:
    """`chunks` holds lists of parts, numbers (seconds to pause), events to wait for, and raw bytes."""

    chunks: list = field(default_factory=list)
    finish: str | None = "STOP"
    status: int = 200
    body: dict | None = None
    headers: dict = field(default_factory=dict)


def say(*pieces, finish="STOP"):
    return Reply([[{"text": piece}] if isinstance(piece, str) else piece for piece in pieces], finish)


def call(name, **arguments):
    return {"functionCall": {"name": name, "args": arguments}}


def sql(statement, **more):
    return call("execute_analytical_query", sql=statement, **more)


def calls(*parts):
    return Reply([[part] for part in parts])


def http_error(status, message="It failed.", *details):
    return Reply(
        status=status, body={"error": {"code": status, "message": message, "details": list(details)}}
    )


def quota_error(quota_id, delay):
    return http_error(429, "Quota exceeded.", {"violations": [{"quotaId": quota_id}]}, {"retryDelay": delay})


def responses(request):
    """What the tools answered, in the last message of a request."""
    parts = request["contents"][-1]["parts"]
    return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]


def question(request):
    texts = [p["text"] for c in request["contents"] if c["role"] == "user" for p in c["parts"] if "text" in p]
    return texts[-1]


def analyst(queries):
    """A model that answers each question with its query, and then quotes the rows that came back."""

    def reply(request):
        if results := responses(request):
            return say("The result is ", f"{results[0].get('rows', results[0])}.")
        return calls(sql(queries[question(request)]))

    return reply


def _canonical(calls):
    return json.dumps([{"args": {}} | call for call in calls if call], sort_keys=True)


def _signature(part, identity):
    content = json.dumps([identity, _canonical([part.get("functionCall")]), part.get("text")])
    return base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()


def _keys(value):
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from _keys(item)


def field_of(value, name):
    """The service takes either spelling of a field."""
    snake = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)
    return value.get(name, value.get(snake))


@cache
def _schema_fault(text, strict):
    """With `strict` it must be flat, unlike for the service, which takes any JSON Schema as `parametersJsonSchema`."""
    declaration = json.loads(text)
    schemas = [field_of(declaration, name) for name in ("parameters", "parametersJsonSchema")]
    if schemas.count(None) != 1:
        return "A declaration needs either parameters or parametersJsonSchema."
    schema = schemas[0] or schemas[1]
    unknown = {"additionalProperties", "$schema", "$ref", "$defs", "const"} & set(_keys(schema))
    if unknown and (strict or schemas[0]):
        return "Unknown name in parameters."
    if (
        not Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(schema)
        or schema["type"] != "object"
    ):
        return "The parameters must be the JSON Schema of an object."
    if not set(schema.get("required", ())) <= set(schema["properties"]):
        return "A required parameter is not defined."
    return None


def breach(request, identity, replies, strict=True):
    """The message of the 400 that this request earns, if any. `replies` are the calls of each reply sent."""
    contents = request.get("contents") or [{}]
    if contents[0].get("role") != "user" or "text" not in (contents[0].get("parts") or [{}])[0]:
        return "The first content must be user text."
    if contents[-1].get("role") != "user":
        return "The last content must be the user's."
    awaited, previous = [], None
    for content in contents:
        role, parts = content.get("role"), content.get("parts")
        if role not in ("user", "model") or role == previous == "model":
            return "One model response must be one model content."
        if not parts or any(not (p.get("text") or p.keys() - {"text", "thought"}) for p in parts):
            return "A content or a part is empty."
        answered = [part["functionResponse"] for part in parts if "functionResponse" in part]
        if answered and (not awaited or role != "user"):
            return "Please ensure that function response turn comes immediately after a function call turn."
        if len(answered) != len(awaited) or 0 < len(answered) < len(parts):
            return "The number of function response parts must equal the number of function call parts."
        if [(r.get("name"), r.get("id")) for r in answered] != [(c["name"], c.get("id")) for c in awaited]:
            return "Function responses must match their calls in order, name and id."
        if any(not isinstance(r.get("response"), dict) or "$ref" in _keys(r["response"]) for r in answered):
            return "A function response must be a JSON object without $ref."
        called = [part for part in parts if "functionCall" in part]
        if called and (role != "model" or "thoughtSignature" not in called[0]):
            return "Function call is missing a thought_signature."
        for part in parts if strict else called:
            signature = part.get("thoughtSignature", "").replace("-", "+").replace("_", "/")
            if signature and signature != _signature(part, identity):
                return "Corrupted thought signature."
        awaited, previous = [part["functionCall"] for part in called], role
        if awaited and _canonical(awaited) not in replies:
            return "These function calls are not one whole response."
    for tool in request.get("tools", []):
        for declaration in field_of(tool, "functionDeclarations"):
            if message := _schema_fault(json.dumps(declaration), strict):
                return message
    if {"temperature", "topP", "topK"} & request.get("generationConfig", {}).keys():
        return "Sampling parameters are deprecated."
    return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        standin = self.server.standin
        identity = standin.identify(self.path, self.headers)
        reply = standin.reply_to(self.rfile.read(int(self.headers["content-length"])), identity)
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json" if reply.body else "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        try:
            for chunk in [json.dumps(reply.body).encode()] if reply.body else standin.events(reply, identity):
                if isinstance(chunk, bytes):
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                else:
                    self._wait(chunk)
            self.wfile.write(b"0\r\n\r\n")
        except ConnectionError:
            standin.cancelled.set()
            raise

    def _wait(self, until):
        """Pause for seconds or for an event, and notice if the client hangs up meanwhile."""
        event = until if isinstance(until, threading.Event) else threading.Event()
        deadline = time.monotonic() + (60 if event is until else until)
        while not event.is_set() and (left := deadline - time.monotonic()) > 0:
            readable = select.select([self.connection], [], [], min(left, 0.05))[0]
            if readable and not self.connection.recv(1, socket.MSG_PEEK):
                raise ConnectionResetError


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class StandIn:
    """Queue replies with `script`, or set `default` to a function of the request."""

    def __init__(self, keys=(KEY,), tls=None, strict=True):
        """Without `strict` it takes nested schemas and a text's signature on another part, as other clients send."""
        self.keys = set(keys)
        self._strict = strict
        self._replies = set()
        self.reset()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.requests, self.breaches, self._script = [], [], deque()
        self.cancelled = threading.Event()
        self.default = lambda request: say("Fine.")

    def script(self, *replies):
        self._script.extend(replies)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def identify(self, path, headers):
        return [path.partition("/models/")[2].partition(":")[0], headers.get("x-goog-api-key")]

    def reply_to(self, raw, identity):
        if identity[1] not in self.keys:
            return http_error(400, "API key not valid.", {"reason": "API_KEY_INVALID"})
        constants = []
        request = json.loads(raw, parse_constant=constants.append)
        self.requests.append(request)
        fault = breach(request, identity, self._replies, self._strict)
        if message := "Invalid JSON payload." if constants else fault:
            self.breaches.append(message)
            return http_error(400, message)
        reply = self._script.popleft() if self._script else self.default
        return reply(request) if callable(reply) else reply

    def events(self, reply, identity):
        """Only the first call is signed. A text answer's signature rides on a last, empty part."""
        called = [
            p["functionCall"] for c in reply.chunks if isinstance(c, list) for p in c if "functionCall" in p
        ]
        self._replies.add(_canonical(called))
        signed = False
        for count, chunk in enumerate(reply.chunks, 1):
            if isinstance(chunk, list):
                parts = [dict(part) for part in chunk]
                for part in parts:
                    if "functionCall" in part and not signed:
                        part["thoughtSignature"], signed = _signature(part, identity), True
                chunk = _event(parts, count)
            yield chunk
        if reply.finish:
            last = (
                {"text": ""}
                if signed
                else {"text": "", "thoughtSignature": _signature({"text": ""}, identity)}
            )
            yield _event([last], len(reply.chunks), finishReason=reply.finish)


def _event(parts, count, **candidate):
    usage = {
        "promptTokenCount": 100,
        "candidatesTokenCount": count,
        "totalTokenCount": 100 + count,
        "promptTokensDetails": [{"modality": "TEXT", "tokenCount": 100}],
    }
    body = {
        "candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **candidate}],
        "usageMetadata": usage,
        "modelVersion": "stand-in",
        "responseId": "one-reply",
    }
    return f"data: {json.dumps(body, ensure_ascii=False)}\r\n\r\n".encode()
