"""The manual's examples run, and it leaves nothing out."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import typer

from api.cli import app as commands
from api.evaluation.cases import load_cases
from api.index import app
from api.settings import Settings, variable_of
from api.tools.registry import TOOLS
from tests.servers import ROOT

PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
}
COSTS = "site,payee,amount\nNorth,Ana Cruz,10.50\nSouth,Ana Lim,4.25\n"


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [pytest.param(block, id=name) for name in sorted(PAGES) for block in pattern.findall(PAGES[name])]


@pytest.fixture
def run(environment, tmp_path):
    """Run a command in a folder that has costs.csv, with this checkout as the `tanong` package and command."""
    (tmp_path / "costs.csv").write_text(COSTS)
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/tanong").symlink_to(ROOT / "api")
    variables = os.environ | environment | {"PYTHONPATH": str(tmp_path / "packages"), "GEMINI_API_KEY": ""}

    def output_of(*command):
        done = subprocess.run(
            command, env=variables, cwd=tmp_path, input="", capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output_of


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples(run, code):
    assert "assert" in code
    run(sys.executable, "-c", code)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize("session", blocks("console"))
def test_console_examples(run, serve, session):
    """The lines under a command are parts of what it prints."""
    url = serve(gemini_api_key=None).url
    for example in session.removeprefix("$ ").split("\n$ "):
        command, *expected = example.replace("http://127.0.0.1:8000", url).strip().splitlines()
        printed = run("sh", "-c", f'tanong() {{ "{sys.executable}" -m tanong "$@"; }}; {command}')
        assert '"error":"' not in printed
        assert all(part in printed for part in expected), printed


@pytest.mark.parametrize("text", blocks("json"))
def test_json_examples(text):
    assert isinstance(json.loads(text), dict)


def test_the_example_cases_load(tmp_path):
    (tmp_path / "cases.yaml").write_text(re.search(r"```yaml\n(.*?)```", PAGES["accuracy.md"], re.DOTALL)[1])
    assert [len(case.turns) for case in load_cases(tmp_path / "cases.yaml")] == [2, 1, 1]


def test_the_documented_routes_are_the_real_ones():
    real = {
        f"{method.upper()} {path}" for path, methods in app.openapi()["paths"].items() for method in methods
    }
    documented = set(re.findall(r"`((?:GET|POST|PUT|PATCH|DELETE) /[^`]*)`", PAGES["api.md"]))
    shared = "|".join(
        re.findall(r"`(\w+)`", re.search(r"The routes for (.*) are also under", PAGES["api.md"])[1])
    )
    documented |= {
        route.replace("/sessions/", "/projects/")
        for route in documented
        if re.search(rf"sessions/{{id}}/({shared})", route)
    }
    assert documented == real | {"POST /mcp", "GET /", "GET /static/{name}"}


def test_the_documented_settings_are_the_real_ones():
    text, real = (
        PAGES["settings.md"] + PAGES["security.md"],
        {variable_of(name) for name in Settings.model_fields},
    )
    assert {name for name in real if f"`{name}`" not in text} == set()
    assert set(re.findall(r"TANONG_[A-Z_]+", "".join(PAGES.values()))) - real == {
        "TANONG_URL",
        "TANONG_TOKEN",
        "TANONG_DATABASE_SHOP",
    }


def test_the_documented_limits_are_the_real_ones():
    rows = re.findall(
        r"^\| `TANONG_(\w+)` \| ([\d,]+) \|.*\| ?([\d,]*) \|$", PAGES["settings.md"], re.MULTILINE
    )
    usual, on_vercel = Settings(), Settings(on_vercel=True)
    assert len(rows) > 20
    for name, default, there in rows:
        assert f"{getattr(usual, name.lower()):,g}" == default
        assert f"{getattr(on_vercel, name.lower()):,g}" == (there or default)


def test_every_command_option_and_tool_is_documented():
    for name, command in typer.main.get_command(commands).commands.items():
        assert f"`tanong {name}" in PAGES["commands.md"]
        for option in (
            flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")
        ):
            assert f"`{option}`" in PAGES["commands.md"]
    assert [name for name in TOOLS if f"`{name}`" not in PAGES["architecture.md"]] == []


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links_lead_somewhere(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    assert name == "README.md" or f"(docs/{name})" in PAGES["README.md"]
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[name]):
        assert (folder / target).exists()
        headings = re.findall(r"^#+ (.*)", PAGES.get((folder / (target or name)).name, ""), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
        ]
