"""The transport in docs/own-page.md, run with the AI SDK's own chat class, which `useChat` wraps."""

import json
import re
import shutil
import subprocess

import pytest

from tests.servers import ROOT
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
const behind = actions(chat);
await actions(chat).regenerate();
await actions(chat).edit(chat.messages[2].id, "Three?");
await chat.sendMessage({ text: "find francis" });
const list = chat.lastMessage.parts.find(({ type }) => type === "data-clarification").data;
await chat.sendMessage({ text: "Four?" });
await actions(chat).pick(list, 1);
const { messages } = chat;
const refusal = await behind.regenerate().catch((error) => error.message);
console.log(JSON.stringify({ messages, refusal, name: list.options[1].name }));
"""


def texts(messages):
    return ["".join(part.get("text", "") for part in message["parts"]) for message in messages]


def test_the_documented_transport_asks_regenerates_edits_and_picks(server, gemini):
    if not (shutil.which("node") and (ROOT / "node_modules" / "ai").is_dir()):
        pytest.skip("This needs Node.js and `npm install`.")
    documented = re.search(
        r"const transport = .*?(?=export function)", (ROOT / "docs" / "own-page.md").read_text("utf-8"), re.S
    )[0]
    transport = documented.replace("http://127.0.0.1:8000", server.url)
    script = f'import {{ AbstractChat, DefaultChatTransport }} from "ai";\n{transport}{DRIVER}'
    gemini.script(calls(sql("SELECT 1")), say("First."), say("Second."), say("Again."), say("Edited."))
    session = server.client.with_sample()

    command = ["node", "--input-type=module", "-e", script, session]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=120)

    assert run.returncode == 0, run.stderr
    told, stored = json.loads(run.stdout), server.client.get(f"/api/sessions/{session}").json()["messages"]
    shown = told["messages"]
    assert texts(shown) == texts(stored)
    assert texts(shown)[:4] == ["One?", "First.", "Three?", "Edited."]
    assert stored[-2]["parts"][0]["text"] == told["name"] and told["name"] in texts(stored)[-1]
    assert "newer messages" in told["refusal"]
    assert [part["output"]["rows"] for part in shown[1]["parts"] if "output" in part] == [[[1]]]
