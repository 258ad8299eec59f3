import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.servers import ROOT
from tests.standin import calls, http_error, say, sql


@pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "node_modules/ai").is_dir()), reason="needs Node, and `npm install`"
)
def test_the_real_client_holds_a_conversation(server, client, gemini):
    awkward = sql("SELECT 'nan'::DOUBLE AS __proto__, 9007199254740993", **{"__proto__": {"a": 1}})
    gemini.script(
        calls({"text": "Checking. "}, awkward, sql("SELECT nope")),
        say("One", "\u2028."),
        http_error(404),
        say("Two."),
        say("Two, edited."),
    )

    command = ["node", Path(__file__).with_name("ai_client.mjs"), server.url, client.with_sample()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)

    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    first, failed, regenerated, edited, asked = seen["steps"]
    assert first == {"error": None, "texts": ["First", "Checking. One\u2028."]}
    assert "TANONG_MODEL" in failed["error"]
    assert (regenerated["error"], regenerated["texts"][2:]) == (None, ["Second", "Two."])
    assert edited["texts"][2:] == ["Second, edited", "Two, edited."]
    assert "Francis Santos" in asked["texts"][-1]
    assert seen["live"] == seen["stored"]
