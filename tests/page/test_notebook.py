"""The manual's example in a real Jupyter kernel, and its chart in a browser."""

import os

import pytest
from jupyter_client.manager import start_new_kernel

from tests.helpers import blocks
from tests.manual.test_docs import COSTS
from tests.servers import ROOT


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """What the notebook shows for the example's `answer`."""
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "costs.csv").write_text(COSTS)
    (folder / "tanong").symlink_to(ROOT / "api")
    variables = {
        "TANONG_DATA_DIR": str(folder / "home"),
        "IPYTHONDIR": str(folder),
        "PYTHONPATH": str(folder),
    }
    manager, kernel = start_new_kernel(cwd=str(folder), env=os.environ | variables, startup_timeout=120)
    outputs = []
    try:
        code = f"{blocks('python.md', 'python')[0]}\nanswer"
        reply = kernel.execute_interactive(code, output_hook=outputs.append, timeout=120)
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    (only,) = (one for one in outputs if one["msg_type"] not in ("status", "execute_input"))
    return only["content"]["data"]["text/html"]


def test_an_answer_shows_its_text_table_and_chart(shown, browser):
    page = browser.new_page()
    page.set_content(shown)

    assert "no model" in page.locator("p").first.locator("..").inner_text().lower()
    assert page.get_by_role("cell", name="4.25").count() >= 1
    page.frame_locator("iframe").locator(".point").nth(1).wait_for()
    page.close()
