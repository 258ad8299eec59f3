"""Asking and answering in a real browser."""

import re
import threading

from playwright.sync_api import expect

from tests.page.tab import BY_SITE, query_then
from tests.standin import KEY, quota_error, say


def test_from_the_sample_to_an_answer_and_back_after_a_reload(visit, server, gemini):
    gemini.script(*query_then(BY_SITE, "**Makati Tower** spent", go_on := threading.Event(), " the most."))
    tab = visit(server.url)
    tab.button("Try the sample").click()
    expect(tab.page.get_by_role("cell", name="OR-1001")).to_be_visible()

    tab.send("Which site spent the most?")
    expect(tab.answer.locator(".prose strong")).to_have_text("Makati Tower")
    expect(tab.answer.get_by_role("row")).to_have_count(6)
    tab.page.reload()
    expect(tab.answer.locator(".prose")).to_have_text("Makati Tower spent")
    go_on.set()
    expect(tab.page.locator("#live")).to_have_text("Makati Tower spent the most.")

    tab.page.reload()
    expect(tab.answer.locator(".prose")).to_have_text("Makati Tower spent the most.")
    expect(tab.answer.get_by_role("cell").nth(1)).to_have_text(re.compile(r"^\d,\d{3},\d{3}\.\d\d$"))
    expect(tab.plot().locator(".bars .point")).to_have_count(5)
    tab.button("Download").click()
    name, saved = tab.download(tab.button("Markdown"))
    assert (name, BY_SITE.encode() in saved) == ("which_site_spent_the_most.md", True)

    tab.answer.locator(".suggestion").first.click()
    expect(tab.page.get_by_role("article")).to_have_count(2)
    expect(tab.finished().locator(".repeat table")).to_be_hidden()
    expect(tab.answer.locator(".repeat")).to_have_count(1)
    assert len(gemini.requests) == 2


def test_stop_regenerate_edit_and_retry(tab, gemini):
    gemini.script(
        say("Half", threading.Event()),
        say("Whole."),
        say("Second."),
        say("Cut", finish="OTHER"),
        say("Edited."),
    )
    tab.send("First?")
    expect(tab.answer).to_contain_text("Half")
    tab.button("Stop").click()
    expect(tab.finished()).to_contain_text("You stopped this answer.")
    tab.button("Regenerate").click()
    expect(tab.finished()).to_contain_text("Whole.")
    tab.ask("Next?")

    tab.edit("Changed?").press("Enter")
    expect(tab.page.get_by_role("alert")).to_be_visible()
    tab.button("Retry").click()
    expect(tab.finished()).to_contain_text("Edited.")

    tab.page.reload()
    expect(tab.page.locator(".bubble, .prose")).to_have_text(["Changed?", "Edited."])


def test_a_double_click_does_not_stop_the_answer_and_a_wait_is_shown_only_while_it_lasts(tab, gemini):
    busy = quota_error("PerMinute", "0.3s")
    gemini.script(busy, busy, say("At", go_on := threading.Event(), " last."))
    stops = tab.hold("**/stop")
    tab.box.fill("Well?")
    tab.button("Send").dblclick(delay=30)
    expect(tab.answer.get_by_text("I am waiting")).to_have_count(1)
    expect(tab.answer).to_have_text("At")
    go_on.set()
    expect(tab.finished().locator(".parts")).to_have_text("At last.")

    tab.page.reload()
    expect(tab.answer.locator(".parts")).to_have_text("At last.")
    assert stops == []


def test_retry_is_offered_only_where_it_can_work(visit, serve, gemini):
    tab = visit(serve(gemini_api_key=None, max_question_chars=20).url)
    tab.expected += ["413", "429"]
    retry = tab.button("Retry")
    expect(tab.ask("Why is that?")).to_contain_text("needs a Gemini key")
    expect(retry).to_be_hidden()
    tab.button("Add a key").click()
    tab.page.get_by_label("API key").fill(KEY)
    tab.button("Save key").click()
    retry.click()
    expect(tab.said).to_have_text(["Why is that?", "Fine."])
    tab.finished()

    gemini.script(quota_error("PerDay", "1s"), say(finish="SAFETY"))
    for question, words in (("And?", "daily"), ("So?", "filter"), ("Long " * 5, "20 characters")):
        expect(tab.ask(question).get_by_role("alert")).to_contain_text(words)
        expect(retry).to_be_hidden()
    for wait, offered in (("23 h", 0), ("40 s", 1)):
        refusal = {"error": f"That is too many, so try again in {wait}."}
        tab.page.route("**/api/chat?*", lambda route, _, json=refusal: route.fulfill(status=429, json=json))
        expect(tab.ask("Now?")).to_contain_text(wait)
        expect(retry).to_have_count(offered)


def test_a_dropped_stream_is_rejoined(tab, gemini):
    gemini.script(say("All of it."))

    def drop(route):
        route.fulfill(body=route.fetch().text().partition("text-end")[0])

    tab.page.route("**/api/chat?*", drop)

    expect(tab.ask("Well?").locator(".prose")).to_have_text(["All of it."])
    expect(tab.button("Regenerate")).to_be_visible()


def test_without_a_key_a_reading_is_picked_and_sql_runs(visit, serve):
    server = serve(gemini_api_key=None)
    tab = visit(f"{server.url}/#{server.client.with_sample()}", viewport={"width": 360, "height": 740})
    tab.ask("amount by site")
    tab.page.reload()
    options = tab.page.get_by_role("group", name="Which one?").get_by_role("button")
    expect(options).to_have_text(["1 Total amount by site", "2 Average amount by site"])
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360
    options.nth(1).click()
    expect(tab.answer).to_contain_text("No model wrote this answer")
    expect(tab.finished()).to_contain_text("Average amount by site")
    expect(tab.ask("select count(*) as n from expenses")).to_contain_text("n: 480")


def test_which_one_by_button_and_by_typing(tab):
    options = tab.ask("find francis").get_by_role("group", name="Which one?").get_by_role("button")
    expect(options.first).to_contain_text(re.compile(r"Francis .* \d+ rows"))
    name = options.nth(1).locator("strong").inner_text()
    options.nth(1).click()
    expect(tab.page.locator(".bubble").last).to_have_text(name)
    expect(tab.finished().get_by_role("cell", name=name).first).to_be_visible()

    tab.ask("find francis")
    expect(tab.ask("2").get_by_role("cell", name=name).first).to_be_visible()
    expect(tab.page.locator(".bubble").last).to_have_text(f"2. {name}")

    tab.ask("find maria")
    oldest = tab.page.locator(".option").first
    name = oldest.locator("strong").inner_text()
    oldest.dblclick()
    expect(tab.finished().get_by_role("cell", name=name).first).to_be_visible()
    with tab.page.expect_response("**/api/chat?*"):
        tab.button("Regenerate").click()
    expect(tab.finished().get_by_role("cell", name=name).first).to_be_visible()
    expect(tab.page.get_by_role("article")).to_have_count(6)


def test_figures_are_marked_and_lead_to_their_query(tab, gemini):
    gemini.script(*query_then("SELECT 4321.5 AS total", "Done."), say("It was **4,321.50**, and not 321.50."))
    tab.ask("What is the sum?")
    answer = tab.ask("Say it again")

    expect(answer.locator("mark")).to_have_text(["321.50"])
    expect(answer.locator(".doubt")).to_contain_text("321.50")
    tab.button("4,321.50").click()
    expect(tab.page.get_by_role("textbox", name="SQL")).to_have_value("SELECT 4321.5 AS total")


def test_a_mark_goes_by_position_and_tells_contradicted_from_not_found(tab, gemini):
    answer = "🧾 On March 12:\n\n12. [North](https://example.com/12) had **12** receipts.\n"
    answer += "13. South had 30, on 777 pages."
    gemini.script(*query_then("FROM (VALUES ('North', 17), ('South', 30)) t(site, receipts)", answer))
    shown = tab.ask("How many receipts?")

    expect(shown.locator("strong mark.contradicted")).to_have_text("12")
    expect(shown.locator("mark")).to_have_text(["12", "777"])
    expect(shown.locator(".verdict.contradicted")).to_contain_text("12 (receipts is 17 for North)")
    expect(shown.locator(".verdict.not_found")).to_contain_text("777")


def test_scrolling_leaves_a_reader_alone(tab, gemini):
    gemini.script(say("A line.\n\n" * 80, go_on := threading.Event(), "More.\n\n" * 40 + "The end."))
    tab.send("Go on at length")
    expect(tab.answer.locator(".prose p").nth(79)).to_be_in_viewport()
    tab.page.locator("#scroller").evaluate("box => box.scrollTop = 100")
    go_on.set()
    tab.finished()

    assert tab.page.locator("#scroller").evaluate("box => box.scrollTop") == 100
    tab.button("Go to the latest").click()
    expect(tab.answer.get_by_text("The end.")).to_be_in_viewport()


def test_conversations_on_a_phone_by_keyboard(visit, server, gemini):
    gemini.script(*query_then("FROM expenses", "Here they are."))
    _, session = server.client.with_sample(), server.client.with_sample()
    tab = visit(f"{server.url}/#{session}", viewport={"width": 360, "height": 700})
    tab.box.fill("Show")
    tab.box.press("Shift+Enter")
    expect(tab.box).to_have_value("Show\n")
    tab.ask("Show me everything")
    assert tab.page.locator("#scroller").evaluate("box => box.scrollWidth <= box.clientWidth")

    tab.button("Show conversations").press("Enter")
    item = tab.page.locator("li:has([aria-current])")
    tab.button("Rename", item).press("Enter")
    tab.page.keyboard.type("Receipts\n")
    expect(tab.page).to_have_title("Receipts · Tanong")
    expect(tab.button("Rename", item)).to_be_focused()
    other = tab.page.locator("#conversations li").nth(1)
    tab.button("Delete", other).press("Enter")
    tab.button("Delete", tab.dialog).press("Enter")
    expect(tab.dialog).to_be_hidden()
    expect(tab.page.locator("#conversations a:focus")).to_have_count(1)
    tab.button("Delete", item).press("Enter")
    tab.button("Delete", tab.dialog).press("Enter")

    expect(tab.button("Try the sample")).to_be_visible()
    expect(tab.box).to_be_focused()
    assert server.client.get(f"/api/sessions/{session}").status_code == 404


def test_hostile_text_stays_text(visit, server, gemini):
    image, link = "<img src=//localhost:1/x onerror=alert(1)>", "<a href='//localhost:1'>x</a>"
    markdown = (
        f"{image} <script>alert(1)</script> ![p](http://localhost:1/p.png) [j](javascript:alert(1)) "
        "[d](data:image/png;base64,AA) [r](api/health)\n\n| a |\n|--:|\n| 1 |"
    )
    chart = {"type": "bar", "x": link, "y": ["n"], "series": "kind", "title": image}
    gemini.script(*query_then("FROM img_src_x_onerror_alert_1", markdown, chart=chart))
    tab = visit(server.url)
    tab.upload("<img src=x onerror=alert(1)>.csv", f"{link},kind,n\n{link},{link},1\n{image},%{{y}},2\n")
    expect(tab.page.get_by_role("cell", name=image)).to_be_visible()
    answer = tab.ask(f"Chart {image}")

    expect(tab.plot().locator(".legendtext").first).to_contain_text("<a href=")
    tab.plot().locator(".bars .point").first.hover(force=True)
    expect(tab.plot().locator(".hovertext")).to_contain_text(link)
    assert tab.download(tab.button("Save as PNG"))[1].startswith(b"\x89PNG")
    expect(answer.locator(".prose")).to_contain_text(f"{image} <script>alert(1)</script>")
    expect(tab.page.locator("#thread :is(img, script), #data :is(img, a), #conversations img")).to_have_count(
        0
    )
    # An image is reduced to a link, which loads nothing until it is clicked.
    expect(answer.locator("a")).to_have_text(["p"])
