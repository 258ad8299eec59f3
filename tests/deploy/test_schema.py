"""schemathesis makes valid and invalid requests from our OpenAPI schema."""

import subprocess
import sys

import pytest

from tests.deploy.scenes import TOTAL, with_costs

# Without names of things that exist, few requests would get past a 404.
EXISTING = """
[parameters]
"path.id" = "s"
"path.name" = "costs.csv"
"path.result_id" = "{}"
"path.question_id" = "{}"
"path.instruction_id" = "{}"
"""


@pytest.mark.parametrize("names", ["made up", "existing"])
def test_no_request_gets_a_500(cluster, tmp_path, names):
    server = cluster()
    options = ["--checks", "not_a_server_error", "--seed", "7", "--max-examples", "8", "--no-shrink"]
    options += ["--generation-database", "none", "--suppress-health-check", "all", "--request-timeout", "60"]
    if names == "existing":
        with_costs(server.client)
        result_id = server.client.sql("s", TOTAL).json()["result_id"]
        server.client.put("/api/projects/s", json={"from_session": "s"}).raise_for_status()
        question = server.client.post("/api/projects/s/questions", json={"question": "Total", "sql": TOTAL})
        instruction = server.client.post("/api/projects/s/instructions", json={"text": "Be brief"})
        with_costs(server.client)
        ids = (result_id, question.json()["id"], instruction.json()["id"])
        (tmp_path / "schemathesis.toml").write_text(EXISTING.format(*ids))
        options += ["--phases", "fuzzing", "--exclude-method", "DELETE"]
    else:
        options += ["--phases", "coverage"]

    run = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert run.returncode == 0 and " passed" in run.stdout, run.stdout + run.stderr
