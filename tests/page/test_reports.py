"""A report's file, opened with no server."""

from playwright.sync_api import expect

from tests.page.tab import BY_SITE, query_then

HOSTILE = "</script><img src=x onerror=alert(1)><!--"


def test_a_conversation_opens_offline_with_its_charts_and_text_as_text(tab, visit, gemini, tmp_path):
    labelled = f"SELECT '{HOSTILE}' || n AS \"{HOSTILE}\", n FROM range(150) AS t(n)"
    gemini.script(
        *query_then(BY_SITE, f"It is 987,654. {HOSTILE}"),
        *query_then(labelled, "Done.", chart={"type": "line", "x": HOSTILE, "y": ["n"]}),
    )
    expect(tab.ask(HOSTILE)).to_contain_text("987,654")
    tab.finished()
    expect(tab.ask("And all of them?")).to_contain_text("Done.")
    tab.finished()
    tab.button("Download").click()
    name, content = tab.download(tab.button("Web page, with charts"))
    (tmp_path / name).write_bytes(content)

    report = visit((tmp_path / name).as_uri(), offline=True).page

    expect(report.get_by_role("heading", level=2)).to_have_text([HOSTILE, "And all of them?"])
    expect(report.locator(".plot .bars .point")).to_have_count(5)
    # The second is far down the page, and must be there to print.
    expect(report.locator(".plot .js-line")).to_have_count(1)
    assert report.locator(".plot").last.evaluate("plot => plot.data[0].y.length") == 150
    expect(report.get_by_role("cell", name="2,584,958.96")).to_be_visible()
    expect(report.get_by_text("Not found in the results: 987,654")).to_be_visible()
    expect(report.get_by_text(BY_SITE)).to_be_hidden()
    report.get_by_text("SQL", exact=True).first.click()
    expect(report.get_by_text(BY_SITE)).to_be_visible()
    assert report.locator("img").count() == 0
