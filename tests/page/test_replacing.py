"""A regenerate, an edit or a tab that is behind never costs an answer."""

import threading

from playwright.sync_api import expect

from tests.page.tab import PHONE
from tests.servers import new_session
from tests.standin import http_error, quota_error, say

BOTH = ["One?", "First.", "Two?", "Second."]


def two_answers(server, gemini):
    session = new_session()
    gemini.script(say("First."), say("Second."))
    server.client.ask(session, "One?")
    server.client.ask(session, "Two?")
    return session


def test_earlier_answers_stay_until_there_is_a_new_one(visit, server, gemini):
    tab = visit(f"{server.url}/#{two_answers(server, gemini)}", **PHONE)
    tab.expected.append("ERR_FAILED")
    note = tab.page.locator(".note")
    gemini.script(quota_error("PerDay", "1s"), say(threading.Event()))
    tab.button("Regenerate").click()
    expect(note).to_contain_text("daily")
    expect(note).to_be_in_viewport()
    expect(tab.button("Retry")).to_be_hidden()

    tab.button("Regenerate").click()
    expect(note).to_contain_text("Thinking")
    expect(tab.said).to_have_text(BOTH)
    tab.until(lambda: len(gemini.requests) == 4)
    tab.button("Stop").click()
    expect(note).to_contain_text("stopped")

    tab.page.route("**/api/chat?*", lambda route: route.abort(), times=1)
    editor = tab.edit("Changed?")
    tab.button("Ask again").click()
    expect(note.first).to_contain_text("cannot be reached")

    gemini.script(say("Half", cut := threading.Event(), finish="OTHER"))
    tab.button("Retry").click()
    expect(tab.said).to_have_text(["Changed?", "Half"])
    cut.set()
    expect(tab.page.get_by_role("alert")).to_contain_text("The earlier answer is kept.")
    expect(tab.said).to_have_text(BOTH[1:])
    expect(editor).to_have_value("Changed?")

    tab.page.reload()
    editor.press("Enter")
    expect(tab.said).to_have_text(["Changed?", "Fine."])
    tab.finished()
    tab.page.reload()
    expect(tab.said).to_have_text(["Changed?", "Fine."])
    expect(tab.box).to_have_value("")


def test_a_replacement_that_is_joined_and_then_fails_gives_the_answers_back(visit, server, gemini):
    session = two_answers(server, gemini)
    tab, other = visit(f"{server.url}/#{session}"), visit(f"{server.url}/#{session}")
    expect(other.said).to_have_text(BOTH)
    gemini.script(say(write := threading.Event(), "Half", cut := threading.Event(), finish="OTHER"))
    tab.edit("Changed?").press("Enter")
    tab.until(lambda: len(gemini.requests) == 3)
    other.regain_focus()
    expect(other.page.locator(".note")).to_contain_text("Changed?")
    expect(other.said).to_have_text(BOTH)

    write.set()
    tab.until(lambda: not server.client.get(f"/api/sessions/{session}").json()["replacing"])
    tab.page.reload()
    for each in (tab, other):
        expect(each.said).to_have_text(["Changed?", "Half"])
    cut.set()

    expect(other.said).to_have_text(BOTH)
    expect(tab.said).to_have_text(BOTH[1:])
    expect(tab.page.get_by_label("Your question")).to_have_value("Changed?")
    expect(tab.page.get_by_role("alert")).to_contain_text("ended the answer early")


def test_a_tab_that_is_behind_removes_nothing(visit, server, gemini):
    session = two_answers(server, gemini)
    tab = visit(f"{server.url}/#{session}")
    tab.expected.append("409")
    editor = tab.edit("Changed?", at=1)
    server.client.ask(session, "Three?")
    editor.press("Enter")
    expect(tab.tray).to_contain_text("newer messages")
    expect(tab.said).to_have_text(["One?", "First.", "Second.", "Three?", "Fine."])
    expect(editor).to_have_value("Changed?")
    editor.press("Escape")

    server.client.ask(session, "Four?")
    tab.ask("Five?")
    expect(tab.page.locator(".bubble")).to_have_text(["One?", "Two?", "Three?", "Four?", "Five?"])

    gemini.script(say("Slow", go_on := threading.Event(), "ly."), http_error(403))
    with server.client.asking(session, "Six?"):
        tab.box.fill("Seven?")
        tab.box.press("Enter")
        expect(tab.tray).to_contain_text("still being written")
        expect(tab.box).to_have_value("Seven?")
        go_on.set()
        expect(tab.finished()).to_contain_text("Slowly.")


def test_a_tab_catches_up_and_keeps_its_work(visit, server, gemini):
    session = new_session()
    gemini.script(say("A line.\n\n" * 60))
    server.client.ask(session, "One?")
    tab = visit(f"{server.url}/#{session}")
    tab.expected.append("404")
    tab.box.fill("A draft")
    editor = tab.edit("An edit")
    tab.page.locator("#scroller").evaluate("box => box.scrollTop = 20")

    for question in ("Two?", "Three?", "Four?"):
        server.client.ask(session, question)
    server.client.upload(session, "more.csv", "n\n1\n")
    server.client.patch(f"/api/sessions/{session}", json={"title": "Renamed"})
    tab.regain_focus()
    expect(tab.page.locator(".bubble")).to_have_text(["Two?", "Three?", "Four?"])
    expect(tab.page.locator("#table-count")).to_have_text("1")
    expect(tab.page).to_have_title("Renamed · Tanong")
    expect(editor).to_be_focused()
    assert tab.page.locator("#scroller").evaluate("box => box.scrollTop") == 20

    server.client.delete(f"/api/sessions/{session}")
    tab.regain_focus()
    expect(tab.tray).to_contain_text("“Renamed” was deleted")
    expect(tab.said).to_have_count(0)
    expect(tab.box).to_have_value("An edit\n\nA draft")

    tab.page.goto(f"{server.url}/#{new_session()}")
    expect(tab.tray).to_contain_text("has expired")
