"""Files, tables, charts and SQL in a real browser."""

from playwright.sync_api import expect

from tests.page.tab import BY_SITE, query_then
from tests.servers import new_session


def test_a_wrong_guess_about_a_file_is_corrected(visit, server):
    tab = visit(server.url)
    tab.expected.append("422")
    tab.page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["%PDF-1.4"], "scan.pdf"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }""")
    expect(tab.page.get_by_role("alert")).to_contain_text("PDF")
    tab.upload("days.csv", "day,code\n01/02/2025,1\n03/04/2025,2\n")
    expect(tab.page.get_by_role("list", name="Warnings")).to_contain_text("day")

    for order, first_day in (("dmy", "2025-02-01"), ("mdy", "2025-01-02")):
        tab.button("Fix reading").click()
        tab.dialog.get_by_label("Dates").select_option(order)
        tab.dialog.get_by_label("Type of code").select_option("text")
        tab.button("Read again").click()
        expect(tab.dialog).to_be_hidden()
        expect(tab.page.get_by_role("cell").first).to_have_text(first_day)
    expect(tab.page.get_by_role("list", name="Columns")).to_contain_text("code text")

    tab.button("Remove").click()
    tab.button("Remove", tab.dialog).click()
    expect(tab.button("Try the sample")).to_be_visible()


def test_the_encoding_is_corrected(visit, server):
    session = new_session()
    server.client.upload(session, "names.csv", "name,n\nИван,1\n".encode("cp1251"), encoding="latin-1")
    tab = visit(f"{server.url}/#{session}")
    tab.expected.append("422")
    tab.button("Fix reading").click()
    encoding = tab.dialog.get_by_label("Encoding")
    expect(encoding).to_have_value("latin-1")

    encoding.select_option("utf-8")
    tab.button("Read again").click()
    expect(tab.dialog).to_contain_text("not valid UTF-8 in line 2")
    encoding.select_option("windows-1251")
    tab.button("Read again").click()

    expect(tab.page.get_by_role("cell").first).to_have_text("Иван")
    expect(tab.page.get_by_role("list", name="How it was read")).to_contain_text("Windows-1251")


def test_a_query_is_sorted_edited_and_exported(tab, gemini):
    gemini.script(*query_then(BY_SITE, "There."))
    tab.expected.append("400")
    answer = tab.ask("Spending for each place?")
    cells = answer.get_by_role("cell")
    tab.button("site", answer).click()
    expect(cells.first).to_have_text("Cebu Warehouse")

    tab.button("SQL", answer).click()
    editor = answer.get_by_role("textbox", name="SQL")
    editor.fill("SELECT amout FROM expenses")
    editor.press("Control+Enter")
    expect(answer.get_by_role("alert")).to_contain_text("amount")
    editor.fill("SELECT 2025 AS year, 9007199254740993 AS big, -1234.50 AS loss, 1e-7 AS tiny, NULL AS gap")
    tab.button("Run").click()
    expect(cells).to_have_text(["2025", "9,007,199,254,740,993", "-1,234.50", "1e-7", "–"])

    tab.button("Export").click()
    assert tab.download(tab.button("CSV"))[1].endswith(b"\n2025,9007199254740993,-1234.50,1e-07,\n")
    tab.button("Restore").click()
    expect(cells.first).to_have_text("Makati Tower")


def test_every_type_of_chart_is_drawn(tab, gemini):
    gemini.script(*query_then(BY_SITE, "There."))
    tab.ask("Spending for each place?")
    marks = {
        "line": ".js-line",
        "area": ".js-fill",
        "scatter": ".points",
        "pie": ".slice",
        "histogram": ".bars",
    }

    for kind, mark in marks.items():
        tab.page.get_by_label("Chart type").select_option(kind)
        expect(tab.page.get_by_role("img", name=f"{kind} chart").locator(mark).first).to_be_attached()
    tab.button("Switch light or dark").click()
    expect(tab.plot().locator(".main-svg").first).to_have_css("background-color", "rgb(27, 30, 33)")
    tab.page.reload()
    expect(tab.page.get_by_label("Chart type")).to_have_value("histogram")


def test_a_chart_of_a_cut_result_says_so(tab, gemini):
    chart = {"type": "scatter", "x": "n", "y": "wave"}
    gemini.script(
        *query_then("SELECT range AS n, sin(range) AS wave FROM range(12000)", "There.", chart=chart)
    )
    answer = tab.ask("Draw a wave")

    assert tab.plot().evaluate("plot => plot.data[0].x.length") == 10_000
    expect(answer.locator("figure")).to_contain_text("only the first 10,000 of 12,000 rows")
    assert len(tab.download(tab.button("Save as PNG"))[1]) > 200_000
    # An element for each point is what would freeze the page.
    for kind in ("scatter", "bar"):
        tab.page.get_by_label("Chart type").select_option(kind)
        expect(tab.page.get_by_role("img", name=f"{kind} chart")).to_be_visible()
        assert tab.plot().locator("*").count() < 1000


def test_periods_are_drawn_in_order_whatever_the_rows_order(tab, gemini):
    quarters = "SELECT unnest(['2025-Q3', '2024-Q4', '2025-Q1']) AS period, unnest([1, 3, 2]) AS n"
    gemini.script(*query_then(quarters, "There."))
    tab.ask("How did it go?")

    expect(tab.plot().locator(".xtick")).to_have_text(["2024-Q4", "2025-Q1", "2025-Q3"])


def test_earlier_messages_load_on_request(visit, server):
    session = new_session()
    for number in range(26):
        server.client.ask(session, f"Question {number}?")
    tab = visit(f"{server.url}/#{session}")

    expect(tab.page.locator(".bubble").first).to_have_text("Question 1?")
    tab.button("Show earlier messages").click()
    expect(tab.page.locator(".bubble")).to_have_text([f"Question {number}?" for number in range(26)])


def test_a_series_is_one_card_with_its_members_folded_under_it(visit, server):
    session = new_session()
    for month in ("jan", "feb", "mar"):
        server.client.upload(session, f"sales_{month}.csv", f"item,n\n{month},1\n")
    tab = visit(f"{server.url}/#{session}")
    names = tab.page.locator(".table-card > summary .name")
    expect(names).to_have_text(["sales"])

    tab.page.get_by_text("Its 3 tables").click()
    expect(names).to_have_text(["sales", "sales_jan", "sales_feb", "sales_mar"])
    names.last.click()
    tab.button("Remove").click()
    tab.button("Remove", tab.dialog).click()
    expect(tab.page.get_by_text("Its 2 tables")).to_be_visible()
