"""The transport in docs/page.md, run with the AI SDK's own chat class, which `useChat` wraps."""

import json
import re
import shutil
import subprocess

import pytest

from tests.servers import ROOT, new_session
from tests.standin import calls, say, sql

DRIVER = """
const state = {
  status: "ready",
  messages: [],
  pushMessage(message) { this.messages = [...this.messages, message]; },
  popMessage() { this.messages = this.messages.slice(0, -1); },
  replaceMessage(at, message) { this.messages = this.messages.with(at, message); },
  snapshot: (value) => structuredClone(value),
};
const chat = new AbstractChat({ id: process.argv[1], transport, state, onError(error) { throw error; } });
await chat.resumeStream();
await chat.sendMessage({ text: "One?" });
await chat.sendMessage({ text: "Two?" });
await chat.regenerate();
await chat.sendMessage({ text: "Three?", messageId: chat.messages[2].id });
console.log(JSON.stringify(chat.messages));
"""


def texts(messages):
    return ["".join(part.get("text", "") for part in message["parts"]) for message in messages]


def test_the_documented_transport_asks_regenerates_and_edits(server, gemini):
    if not (shutil.which("node") and (ROOT / "node_modules" / "ai").is_dir()):
        pytest.skip("This needs Node.js and `npm install`.")
    documented = re.search(
        r"const transport = .*?\n}\);", (ROOT / "docs" / "page.md").read_text("utf-8"), re.S
    )[0]
    transport = documented.replace("http://127.0.0.1:8000", server.url)
    script = f'import {{ AbstractChat, DefaultChatTransport }} from "ai";\n{transport}{DRIVER}'
    gemini.script(calls(sql("SELECT 1")), say("First."), say("Second."), say("Again."), say("Edited."))
    session = new_session()

    command = ["node", "--input-type=module", "-e", script, session]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=120)

    assert run.returncode == 0, run.stderr
    shown, stored = json.loads(run.stdout), server.client.get(f"/api/sessions/{session}").json()["messages"]
    assert texts(shown) == texts(stored) == ["One?", "First.", "Three?", "Edited."]
    assert [part["output"]["rows"] for part in shown[1]["parts"] if "output" in part] == [[[1]]]
