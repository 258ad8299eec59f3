"""The monthly routine, and a project in two tabs."""

from playwright.sync_api import expect

from tests.page.tab import PHONE, query_then

TOTAL = "SELECT sum(amount) AS revenue FROM sales"
BY_REGION = "SELECT region, sum(amount) AS revenue FROM sales GROUP BY 1 ORDER BY 1"
HOSTILE = "<img src=x onerror=alert(1)>"


def month(number):
    return f"sales_2025_0{number}.csv", f"region,amount\nNorth,{number}000\nSouth,{number}0\n"


def titles(tab):
    return tab.page.locator(".tile h2")


def submit(tab, label, text):
    tab.dialog.get_by_label(label, exact=True).fill(text)
    tab.page.keyboard.press("Enter")
    expect(tab.dialog).to_have_count(0)


def test_next_month_one_file_brings_the_board_and_the_report_up_to_date(visit, server, gemini):
    tab = visit(server.url)
    tab.expected.append("422")
    page = tab.page
    expect(tab.button("Try the sample")).to_be_visible()
    expect(page.get_by_role("main").get_by_text("project").filter(visible=True)).to_have_count(0)
    tab.upload(*month(1))
    tab.upload(*month(2))
    gemini.script(*query_then(TOTAL, "Done."), *query_then(BY_REGION, "Done."), *query_then(TOTAL, "Anew."))

    tab.button("Save to board", tab.ask("What is our revenue?")).click()
    expect(tab.answer.get_by_role("link", name="On the board")).to_be_visible()
    page.reload()
    expect(tab.answer.get_by_role("link", name="On the board")).to_be_visible()
    tab.ask("And by region?").get_by_label("Chart type").select_option("pie")
    tab.button("Save to board", tab.answer).click()
    submit(tab, "Title", "Revenue by region")
    expect(tab.ask("what is our revenue")).to_contain_text("3,030")
    tab.button("Ask the model instead").click()
    expect(tab.answer).to_contain_text("Anew.")
    expect(page.get_by_role("article")).to_have_count(3)
    asked = len(gemini.requests)

    page.get_by_role("link", name="Open the project Sales").click()
    expect(titles(tab)).to_have_text(["What is our revenue?", "Revenue by region"])
    tab.upload(*month(3))
    expect(tab.tray).to_contain_text("sales_2025_03.csv joined the table sales.")
    expect(page.get_by_role("cell", name="6,060")).to_be_visible()
    expect(page.locator(".tile .slice")).to_have_count(2)
    name, report = tab.download(tab.button("Download report"))
    assert (name, b">6,060<" in report) == ("sales.html", True)

    tab.send("What is our revenue?")
    expect(tab.answer).to_contain_text("6,060")
    expect(page.get_by_role("list", name="In Sales").get_by_role("link")).to_have_count(2)
    assert len(gemini.requests) == asked


def test_tiles_are_arranged_on_a_phone_and_another_tab_follows(visit, server, client):
    project = client.project([month(1), month(2)])
    queries = {"Revenue": TOTAL, "January": "FROM sales_2025_01", HOSTILE: "SELECT 1 AS one"}
    for question, statement in queries.items():
        client.post(f"{project}/questions", json={"question": question, "sql": statement}).raise_for_status()
    address = f"{server.url}/#{project.removeprefix('/api/')}"
    phone, other = visit(address, **PHONE), visit(address)
    for tab in (phone, other):
        tab.expected += ["400", "404"]

    phone.button("Move later").first.press("Enter")
    phone.page.keyboard.press("Enter")
    expect(titles(phone)).to_have_text(["January", HOSTILE, "Revenue"])
    phone.button("More").last.tap()
    phone.button("Rename", phone.page.locator(".tile").last).tap()
    submit(phone, "Title", "All revenue")
    assert phone.page.locator("#scroller").evaluate("box => box.scrollWidth <= box.clientWidth")

    client.delete(f"{project}/files/sales_2025_01.csv").raise_for_status()
    other.regain_focus()
    expect(titles(other)).to_have_text(["January", HOSTILE, "All revenue"])
    broken = other.page.get_by_role("region", name="January")
    expect(broken.get_by_role("alert")).to_contain_text("sales_2025_01 does not exist")
    expect(broken.get_by_role("cell")).to_have_count(0)
    expect(other.page.get_by_role("cell", name="2,020")).to_be_visible()
    other.button("More", broken).click()
    other.button("Remove", broken).click()
    other.button("Remove", other.dialog).click()
    expect(titles(other)).to_have_text([HOSTILE, "All revenue"])

    other.box.fill("Half a question")
    client.delete(project).raise_for_status()
    other.regain_focus()
    expect(other.tray).to_contain_text("The project “Books” was deleted")
    expect(other.box).to_have_value("Half a question")


def test_instructions_and_saved_tables_go_with_a_conversation_into_its_project(tab, client, gemini):
    page, session = tab.page, tab.page.url.split("#")[1]
    gemini.script(*query_then("SELECT site, amount FROM expenses LIMIT 3", "Three."))
    expect(tab.ask("Remember: sites are branches")).to_contain_text("sites are branches")
    tab.finished()
    tab.button("Keep", tab.ask("Show three")).click()
    tab.button("As a table…").click()
    submit(tab, "Table name", "three")
    tab.button("Keep as a project").click()
    submit(tab, "Project name", HOSTILE)

    page.get_by_role("link", name=HOSTILE, exact=True).click()
    page.get_by_role("tab", name="Instructions").click()
    tab.button("Edit instruction").click()
    submit(tab, "Instruction", "Sites are shops")
    page.get_by_label("New instruction").fill("Amounts are pesos")
    page.keyboard.press("Enter")
    expect(page.locator(".instructions li")).to_have_text(["Sites are shops", "Amounts are pesos"])
    stored = client.get(f"/api/sessions/{session}").json()
    assert [one["text"] for one in stored["project_instructions"]] == ["Sites are shops", "Amounts are pesos"]

    page.get_by_role("tab", name="Data").click()
    tab.button("Remove", page.locator(".table-card", has_text="expenses.csv")).click()
    tab.button("Remove", tab.dialog).click()
    broken = page.locator(".table-card", has_text="No longer runs")
    expect(broken.get_by_role("alert")).to_contain_text("expenses does not exist")
    tab.button("Remove", broken).click()
    tab.button("Remove", tab.dialog).click()
    expect(page.locator(".table-card .titles .name")).to_have_text(["shifts"])


def test_a_tile_that_was_saved_on_the_first_month_offers_to_read_them_all(visit, server, client):
    project = client.project([month(1)])
    for question in ("Revenue", "January"):
        saved = {"question": question, "sql": "SELECT sum(amount) FROM sales_2025_01"}
        client.post(f"{project}/questions", json=saved).raise_for_status()
    tab = visit(f"{server.url}/#{project.removeprefix('/api/')}")
    tab.upload(*month(2))
    expect(tab.button("Read all of sales")).to_have_count(2)

    tab.button("Leave it as it is").last.click()
    tab.button("Read all of sales").first.click()
    tab.button("Save", tab.dialog).click()

    expect(tab.page.get_by_role("cell")).to_have_text(["3,030", "1,010"])
    expect(tab.page.locator(".tile .warnings li")).to_have_count(0)
