"""Sorting, paging, the SQL editors and reading options, on a phone."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.page.tab import BY_SITE, query_then
from tests.servers import new_session

PHONE = {"viewport": {"width": 360, "height": 740}}


@pytest.fixture
def phone(visit, server):
    tab = visit(f"{server.url}/#{server.client.with_sample()}", **PHONE)
    expect(tab.button("Fix reading").first).to_be_visible()
    return tab


def run(within, statement):
    editor = within.get_by_role("textbox", name="SQL")
    editor.fill(statement)
    editor.press("Control+Enter")


def test_a_result_is_counted_paged_sorted_and_exported_as_a_whole(phone):
    tab, box = phone, phone.dialog
    first = box.get_by_role("cell").first
    tab.button("Write SQL").click()
    run(box, "SELECT 'Lot ' || (range + 1) AS lot FROM range(1550)")
    expect(box).to_contain_text("Rows 1–100 of 1,550")

    for step, place in (("Next", "101–200"), ("Last", "1,501–1,550"), ("Previous", "1,401–1,500")):
        tab.button(f"{step} page").click()
        expect(box).to_contain_text(f"Rows {place} of 1,550")
    for direction in ("ascending", "descending"):
        tab.button("lot").click()
        expect(box.locator("th")).to_have_attribute("aria-sort", direction)
    expect(first).to_have_text("Lot 1550")
    for row, lot in (("1,001", "Lot 550"), ("9999", "Lot 1")):
        box.get_by_label("Go to row").fill(row)
        tab.page.keyboard.press("Enter")
        expect(first).to_have_text(lot)
    expect(tab.button("Last page")).to_be_in_viewport(ratio=1)

    tab.button("Export").click()
    assert tab.download(tab.button("CSV"))[1].startswith(b"lot\nLot 1550\nLot 1549\n")


def test_the_sql_box_never_shows_an_old_result_as_current(phone):
    tab, box = phone, phone.dialog
    tab.expected.append("400")
    cell, doubt = box.get_by_role("cell"), box.locator(".outdated")
    tab.button("Write SQL").click()
    run(box, "SELECT 1")
    expect(cell).to_have_text("1")
    box.get_by_role("textbox").fill("SELECT 2")
    expect(doubt).to_contain_text("The SQL has changed")
    run(box, "SELECT nothing")
    expect(doubt).to_contain_text("The last run failed")

    held = []
    tab.page.route("**/sql", lambda route: held.append(route), times=1)
    run(box, "SELECT 3")
    expect(doubt).to_contain_text("before this run")
    run(box, "SELECT 4")
    expect(cell).to_have_text("4")
    with tab.page.expect_request_finished():
        held[0].continue_()
    expect(doubt).to_be_empty()

    tab.button("Close").click()
    tab.upload("more.csv", "n\n1\n")
    expect(tab.page.locator("summary").first).to_contain_text("more")
    tab.button("Write SQL").click()
    expect(doubt).to_contain_text("The files have changed")
    expect(cell).to_have_text("4")


def test_a_cards_editor_marks_its_rows_and_restore_outlasts_a_late_run(phone, gemini):
    tab = phone
    gemini.script(*query_then(BY_SITE, "There."))
    answer = tab.ask("Spending for each place?")
    tab.button("SQL", answer).click()
    answer.get_by_role("textbox", name="SQL").fill("SELECT 1")
    expect(answer).to_contain_text("The SQL has changed")
    tab.button("Run").click()
    expect(answer.get_by_role("cell")).to_have_text(["1"])

    held = []
    tab.page.route("**/sql", lambda route: held.append(route))
    run(answer, "SELECT 2")
    tab.button("Restore").click()
    with tab.page.expect_request_finished():
        held[0].continue_()
    tab.button("site", answer).click()
    expect(answer.get_by_role("cell").first).to_have_text("Cebu Warehouse")
    expect(answer.locator(".outdated")).to_be_empty()


def test_sheets_are_told_apart_and_take_a_new_header_row(visit, server):
    book, content, session = openpyxl.Workbook(), io.BytesIO(), new_session()
    for title in ("Site expenses January", "Site expenses February"):
        sheet = book.create_sheet(title)
        for row in (["code", "cost"], ["item", "price"], ["sand", "5"], ["lime", "7"]):
            sheet.append([f"{cell}_{title[14:17]}" if cell == "cost" else cell for cell in row])
    book.save(content)
    options = {"header_row": 1, "column_types": '{"cost_Jan": "text", "cost_Feb": "text"}'}
    name = "Consolidated project accounts 2025.xlsx"
    server.client.upload(session, name, content.getvalue(), **options).raise_for_status()
    tab = visit(f"{server.url}/#{session}", **PHONE)
    names = tab.page.locator("summary strong")

    expect(names).to_contain_text(["january", "february"])
    assert names.evaluate_all("all => all.every((name) => name.scrollWidth <= name.clientWidth)")
    expect(names.first).to_be_in_viewport(ratio=1)

    tab.button("Fix reading").first.click()
    for typed in ("-1", "1.5"):
        tab.dialog.get_by_label("Header row").fill(typed)
        tab.button("Read again").click()
        expect(tab.dialog.get_by_role("alert")).to_contain_text("a row number from 1")
    tab.dialog.get_by_label("Header row").fill("2")
    tab.dialog.get_by_label("Type of code").select_option("text")
    tab.button("Read again").click()
    expect(tab.page.get_by_role("list", name="Columns").first).to_contain_text("price integer")
    expect(tab.page.get_by_role("list", name="How it was read").first).to_contain_text("cost_Jan")

    file = f"/api/sessions/{session}/files/{name}"
    (listed,) = server.client.get(f"/api/sessions/{session}/tables").json()["files"]
    assert "cost_Jan" not in listed["options"]["column_types"]
    assert "no column" in server.client.patch(file, json={"column_types": {"typo": "text"}}).json()["error"]
