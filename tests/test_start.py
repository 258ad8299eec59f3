"""What the server leaves out at its start, since each would delay the first request."""

import subprocess
import sys

from tests.servers import ROOT


def test_the_figure_check_and_the_optional_libraries_load_later():
    program = "import sys, api.cli, api.terminal.serve, api.index; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split())

    assert "api.chat.figure_check" in loaded
    assert not loaded & {
        "api.analysis.figures",
        "duckdb",
        "sqlglot",
        "pydantic_ai",
        "mcp",
        "plotly",
        "mpmath",
        "redis",
        "obstore",
    }
