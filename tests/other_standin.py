"""A strict stand-in for chat completions (Ollama's too), OpenAI's Responses and Anthropic's Messages.

It plays the replies of `tests.standin`, in the format that the request's path asks for.
"""

import json
from itertools import count, pairwise

from tests.standin import Reply, StandIn

KEY = "dummy-key-of-another-provider"
SIGNATURE = "signed-by-the-stand-in"
_IDS = count()


def think(text):
    return [{"text": text, "thought": True}]


def delta(**fields):
    """A chunk of chat completions, for a server's quirk."""
    return _chat(fields)


def failure(status, kind, message="It failed.", code=None, **headers):
    body = {"type": "error", "error": {"type": kind, "code": code, "message": message}}
    return Reply(status=status, body=body, headers=headers)


def turns(request):
    """A request of any format as (role, text, ids of calls, ids of results), without its system prompt."""
    for item in request.get("messages") or request["input"]:
        content = item.get("content") or []
        blocks = [{"text": content}] if isinstance(content, str) else content
        text = "".join(block.get("text", "") for block in blocks)
        if item.get("type") == "function_call":
            yield "assistant", "", [item["call_id"]], []
        elif item.get("type") == "function_call_output" or item.get("role") == "tool":
            yield "user", "", [], [item.get("call_id") or item["tool_call_id"]]
        elif item.get("role") in ("user", "assistant"):
            called = [c["id"] for c in item.get("tool_calls", [])]
            called += [block["id"] for block in blocks if block.get("type") == "tool_use"]
            yield item["role"], text, called, [b["tool_use_id"] for b in blocks if "tool_use_id" in b]


def breach(request):
    history, awaited, used = list(turns(request)), [], []
    if history[0][0] != "user" or history[-1][0] != "user":
        return "A history starts and ends with the user."
    if any(a[0] == b[0] == "user" and a[1] and b[1] for a, b in pairwise(history)):
        return "Roles must alternate."
    for _, text, called, answered in history:
        if not (text.strip() or called or answered):
            return "A message is empty."
        if answered != awaited[: len(answered)] or (awaited and not (called or answered)):
            return "Each call needs its result, in the next messages."
        awaited, used = awaited[len(answered) :] + called, used + called
    if awaited or len(set(used)) < len(used) or not all(used):
        return "Each call needs an id of its own, and a result."
    for message in request.get("messages", []):
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block.get("type") == "thinking" and block["signature"] != SIGNATURE:
                return "Invalid signature in thinking block."
    return None


class OtherStandIn(StandIn):
    def identify(self, path, headers):
        return [path.partition("?")[0], headers.get("x-api-key") or headers["authorization"].split()[-1]]

    def reply_to(self, raw, identity):
        if identity[1] != KEY:
            return failure(401, "authentication_error", f"Wrong key: {identity[1]}")
        self.requests.append(request := json.loads(raw))
        if message := breach(request):
            self.breaches.append(message)
            return failure(400, "invalid_request_error", message)
        reply = self._script.popleft() if self._script else self.default
        return reply(request) if callable(reply) else reply

    def events(self, reply, identity):
        formats = {
            "/v1/chat/completions": _completions,
            "/v1/responses": _responses,
            "/v1/messages": _messages,
        }
        return formats[identity[0]](reply, list(_blocks(reply)))


def _blocks(reply):
    """(kind, name, pieces). Pauses and raw bytes go among the pieces of the block before them."""
    block = ("start", None, [])
    for chunk in reply.chunks:
        if not isinstance(chunk, list):
            block[2].append(chunk)
            continue
        for part in chunk:
            called = part.get("functionCall")
            kind = "call" if called else "thought" if part.get("thought") else "text"
            if called or kind != block[0]:
                yield block
                block = (kind, called and called["name"], [])
            text = json.dumps(called["args"]) if called else part["text"]
            block[2].extend([text[:5], text[5:]] if called else [text])
    yield block


def _pieces(pieces, event):
    return (event(piece) if isinstance(piece, str) else piece for piece in pieces)


def _event(type, **fields):
    return f"event: {type}\ndata: {json.dumps({'type': type, **fields})}\n\n".encode()


def _chat(delta, finish=None, **more):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}
    return f"data: {json.dumps(chunk | more)}\n\n".encode()


def _completions(reply, blocks):
    for index, (kind, name, pieces) in enumerate(blocks):
        if kind == "call":
            function = {"name": name, "arguments": ""}
            yield delta(tool_calls=[{"index": index, "id": f"call_{next(_IDS)}", "function": function}])
            yield from _pieces(
                pieces,
                lambda text, n=index: delta(tool_calls=[{"index": n, "function": {"arguments": text}}]),
            )
        else:
            field = "reasoning_content" if kind == "thought" else "content"
            yield from _pieces(pieces, lambda text, field=field: _chat({field: text}))
    if reply.finish:
        reason = {"STOP": "stop", "MAX_TOKENS": "length", "SAFETY": "content_filter"}[reply.finish]
        yield _chat({}, reason, usage={"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107})
        yield b"data: [DONE]\n\n"


def _messages(reply, blocks):
    usage = {"input_tokens": 100, "output_tokens": 0}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    yield _event("message_start", message=message)
    yield from blocks[0][2]
    for index, (kind, name, pieces) in enumerate(blocks[1:]):
        block, type, field = {
            "text": ({"type": "text", "text": ""}, "text_delta", "text"),
            "thought": ({"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking"),
            "call": (
                {"type": "tool_use", "id": f"toolu_{next(_IDS)}", "name": name, "input": {}},
                "input_json_delta",
                "partial_json",
            ),
        }[kind]
        yield _event("content_block_start", index=index, content_block=block)
        for piece in pieces:
            is_text = isinstance(piece, str)
            yield (
                _event("content_block_delta", index=index, delta={"type": type, field: piece})
                if is_text
                else piece
            )
        if kind == "thought":
            signature = {"type": "signature_delta", "signature": SIGNATURE}
            yield _event("content_block_delta", index=index, delta=signature)
        yield _event("content_block_stop", index=index)
    if reply.finish:
        reason = {"STOP": "end_turn", "MAX_TOKENS": "max_tokens", "SAFETY": "refusal"}[reply.finish]
        yield _event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 7})
        yield _event("message_stop")


def _responses(reply, blocks):
    response = {"id": "resp", "object": "response", "created_at": 1, "model": "m", "output": []}
    yield _event("response.created", response=response | {"status": "in_progress"})
    yield from blocks[0][2]
    for index, (kind, name, pieces) in enumerate(blocks[1:]):
        n = next(_IDS)
        item, type = {
            "text": (
                {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": []},
                "output_text",
            ),
            "thought": ({"type": "reasoning", "id": f"rs_{n}", "summary": []}, "reasoning_summary_text"),
            "call": (
                {
                    "type": "function_call",
                    "id": f"fc_{n}",
                    "call_id": f"call_{n}",
                    "name": name,
                    "arguments": "",
                },
                "function_call_arguments",
            ),
        }[kind]
        place = {"item_id": item["id"], "output_index": index, "content_index": 0, "summary_index": 0}
        yield _event("response.output_item.added", output_index=index, item=item)
        for piece in pieces:
            yield _event(f"response.{type}.delta", delta=piece, **place) if isinstance(piece, str) else piece
        if kind == "thought":
            signed = item | {"encrypted_content": SIGNATURE}
            yield _event("response.output_item.done", output_index=index, item=signed)
    response["usage"] = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
    if reply.finish == "STOP":
        yield _event("response.completed", response=response | {"status": "completed"})
    elif reply.finish:
        reason = {"reason": {"MAX_TOKENS": "max_output_tokens", "SAFETY": "content_filter"}[reply.finish]}
        yield _event(
            "response.incomplete", response=response | {"status": "incomplete", "incomplete_details": reason}
        )
