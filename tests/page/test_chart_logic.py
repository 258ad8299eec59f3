import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_chart_draws_what_its_rows_say():
    ran = subprocess.run(
        ["node", Path(__file__).with_name("charts.test.mjs")], capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
