import shutil
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.tab import Tab

expect.set_options(timeout=60_000)


# Playwright keeps an event loop running in this thread, which async tests in later modules could not share.
@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(
            None,
            map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")),
        ),
        None,
    )
    if path is None:
        pytest.skip("There is no Chromium on PATH.")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=path, args=flags)) as opened,
    ):
        yield opened


@pytest.fixture
def visit(browser):
    """Open a page in a fresh profile. A console error, policy violation or foreign request fails the test."""
    tabs = []
    with ExitStack() as stack:

        def open_tab(url, **options):
            # With no GPU, a spinner keeps a core busy.
            context = stack.enter_context(closing(browser.new_context(reduced_motion="reduce", **options)))
            context.set_default_timeout(60_000)
            tabs.append(Tab(context.new_page(), url))
            return tabs[-1]

        yield open_tab
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(visit, server):
    """A conversation that has the sample."""
    return visit(f"{server.url}/#{server.client.with_sample()}")
