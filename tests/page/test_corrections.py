"""Seeing what a reading doubts or left out, and correcting it."""

from pathlib import Path

from playwright.sync_api import expect

from tests.page.tab import PHONE, query_then
from tests.servers import new_session
from tests.standin import calls, sql

MESSY = Path(__file__).parents[1] / "ingest" / "messy"
COSTS = "site,amount\nNorth,300\nSouth,200\nWest,160\nTotal,680\n"


def total(server, session, statement):
    return server.client.sql(session, statement).json()["rows"][0][0]


def read_again(tab):
    tab.button("Read again").click()
    expect(tab.dialog).to_be_hidden()


def test_a_warning_follows_the_table_and_rows_are_put_back(visit, server, gemini):
    session, amounts = new_session(), "SELECT sum(amount) FROM costs"
    server.client.upload(session, "costs.csv", COSTS)
    tab = visit(f"{server.url}/#{session}", **PHONE)
    expect(tab.page.get_by_role("list", name="Warnings")).to_contain_text("680")

    tab.button("Fix reading").click()
    expect(tab.dialog.get_by_label("Row 5 is in the table")).not_to_be_checked()
    tab.dialog.get_by_label("Row 5 is in the table").check()
    tab.dialog.get_by_label("Row 2 is in the table").uncheck()
    read_again(tab)
    assert total(server, session, amounts) == 1040

    tab.upload("costs.csv", COSTS)
    expect(tab.page.get_by_role("list", name="How it was read")).to_contain_text("do not carry over")
    gemini.script(*query_then(amounts, "It is 660."))
    expect(tab.ask("Are we over?").get_by_role("list", name="Warnings")).to_contain_text("680")


def test_a_result_that_the_model_repaired_is_folded_away(visit, server, gemini):
    session, total = new_session(), "SELECT sum(amount) FROM prices"
    server.client.upload(session, "prices.csv", "amount,currency\n100,PHP\n5,USD\n20,PHP\n")
    tab = visit(f"{server.url}/#{session}")
    gemini.script(calls(sql(total)), *query_then(f"{total} WHERE currency = 'PHP'", "It is 120."))
    warning = tab.ask("What does it all come to?").get_by_text("in different units")
    expect(warning).to_be_hidden()
    tab.page.reload()
    tab.page.get_by_text("A query was corrected").click()
    expect(warning).to_be_visible()

    tab.button("Save to board").click()
    tab.page.get_by_role("link", name="On the board").click()
    expect(tab.page.locator(".tile").get_by_role("cell")).to_have_text("120")


def test_each_sheet_keeps_its_own_header_row(visit, server):
    session = new_session()
    server.client.upload(session, "book.xlsx", (MESSY / "two_headers.xlsx").read_bytes())
    tab = visit(f"{server.url}/#{session}")
    for place, row in enumerate("32"):
        tab.button("Fix reading").nth(place).click()
        tab.dialog.get_by_label("Header row").fill(row)
        read_again(tab)
    sheets = server.client.get(f"/api/sessions/{session}/tables").json()["files"][0]["options"]["sheets"]
    assert {name: own["header_row"] for name, own in sheets.items()} == {"North": 3, "South": 2}


def test_a_header_alone_replaces_a_file_only_when_asked(visit, server):
    session, count = new_session(), "SELECT count(*) FROM costs"
    server.client.upload(session, "costs.csv", COSTS)
    tab = visit(f"{server.url}/#{session}")
    tab.expected.append("409")
    expect(tab.button("Fix reading")).to_be_visible()
    tab.upload("costs.csv", "site,amount\n")
    expect(tab.page.get_by_role("alert")).to_contain_text("no rows")
    assert total(server, session, count) == 3
    tab.button("Replace anyway").click()
    tab.until(lambda: total(server, session, count) == 0)


def test_a_column_is_hidden_from_the_model_and_shown_again(visit, server):
    def hidden():
        return [
            table.get("hidden")
            for table in server.client.get(f"/api/sessions/{session}/tables").json()["tables"]
        ]

    session = new_session()
    logins = "login,password,age\nana,k3Jd9sLq,30\nben,Zp01mXa7,41\ncy,Qq81mXa7,52\n"
    server.client.upload(session, "staff.csv", f"name,salary\nAna,100\nBen,250\nCy,7\n\n\n{logins}")
    tab = visit(f"{server.url}/#{session}", **PHONE)

    tab.button("Fix reading").first.click()
    tab.dialog.get_by_label("Hide salary from the model").check()
    read_again(tab)
    assert hidden() == [["salary"], ["password"]]

    tab.button("Fix reading").last.click()
    tab.dialog.get_by_label("Hide password from the model").uncheck()
    read_again(tab)
    assert hidden() == [["salary"], None]
