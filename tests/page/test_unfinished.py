"""Drafts, uploads and waiting questions stay with their conversation, and every outcome is seen."""

import threading

from playwright.sync_api import expect

from tests.page.tab import PHONE
from tests.servers import new_session
from tests.standin import say

CSV = "n\n1\n"


def questions(server, session):
    messages = server.client.get(f"/api/sessions/{session}").json()["messages"]
    return [message["parts"][0]["text"] for message in messages[::2]]


def test_work_stays_with_its_conversation(visit, server, gemini):
    other = new_session()
    server.client.ask(other, "Elsewhere?")
    tab = visit(server.url)
    link = tab.page.locator(f"a[href='#{other}']")
    tab.box.fill("A new draft")
    link.click()
    expect(tab.box).to_have_value("")
    tab.box.fill("Another draft")
    tab.page.reload()
    expect(tab.box).to_have_value("Another draft")
    tab.button("New conversation").click()
    expect(tab.box).to_have_value("A new draft")

    uploads = tab.hold("**/files?*")
    tab.upload("slow.csv", CSV)
    tab.send("Waiting?")
    tab.box.fill("Next")
    session = tab.page.url.partition("#")[2]
    link.click()
    expect(tab.tray).to_be_empty()
    tab.page.get_by_role("link", name="slow.csv").click()
    expect(tab.tray).to_contain_text("Waiting?")
    expect(tab.tray.get_by_role("progressbar")).to_be_visible()
    expect(tab.box).to_have_value("Next")

    link.click()
    expect(tab.box).to_have_value("Another draft")
    uploads.pop().continue_()
    expect(tab.toast).to_contain_text("The answer is ready.")
    assert (questions(server, session), questions(server, other)) == (["Waiting?"], ["Elsewhere?"])
    expect(tab.said).to_have_text(["Elsewhere?", "Fine."])
    expect(tab.page.get_by_label("Has news")).to_be_visible()
    tab.page.go_back()
    expect(tab.said).to_have_text(["Waiting?", "Fine."])

    tab.button("New conversation").click()
    tab.upload("lost.csv", CSV)
    tab.send("Cut short?")
    tab.page.reload()
    expect(tab.tray).to_contain_text("closed while sending lost.csv")
    expect(tab.box).to_have_value("Cut short?")


def test_outcomes_are_seen_on_a_phone(visit, server, gemini):
    session = new_session()
    gemini.script(say("A line.\n\n" * 60), say("Half", cut := threading.Event(), finish="OTHER"))
    server.client.ask(session, "Long?")
    tab = visit(f"{server.url}/#{session}", **PHONE)
    tab.expected += ["422", "404"]
    tab.send("More?")
    expect(tab.answer).to_contain_text("Half")
    tab.page.locator("#scroller").evaluate("box => box.scrollTop = 0")
    cut.set()
    expect(tab.toast).to_contain_text("ended the answer early")

    tab.upload("first.pdf", "%PDF-1.4")
    refusal = tab.tray.get_by_role("alert")
    expect(refusal).to_be_in_viewport(ratio=1)
    tab.button("Dismiss", refusal).click()

    uploads = tab.hold("**/files?*")
    tab.upload("second.pdf", "%PDF-1.4")
    tab.button("Hide data").click()
    tab.send("About that file?")
    tab.button("Write SQL").click()
    tab.until(lambda: uploads)
    uploads.pop().continue_()
    expect(tab.toast).to_contain_text("second.pdf")
    tab.button("Close").click()
    expect(refusal).to_be_in_viewport(ratio=1)
    expect(tab.box).to_have_value("About that file?")
    assert questions(server, session) == ["Long?", "More?"]

    server.client.delete(f"/api/sessions/{session}")
    tab.upload("late.csv", CSV)
    expect(tab.tray).to_contain_text("was deleted")
    expect(tab.box).to_have_value("About that file?")
    assert uploads == []
