"""Connecting a database on the page, and working with it there."""

from playwright.sync_api import expect

from tests.databases.servers import Postgres
from tests.databases.shop import open_shop
from tests.page.tab import PHONE


def test_connect_look_query_and_disconnect_on_a_phone(visit, serve):
    shop = open_shop(Postgres.shared().when_ready())
    tab = visit(serve(gemini_api_key=None).url, **PHONE)
    tab.expected.append("400")
    tab.button("Connect a database").click()
    tab.dialog.get_by_label("Name").fill("shop")
    tab.dialog.get_by_label("URL", exact=True).fill(shop.as_user("boss", "wrong"))
    tab.button("Connect").click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text("password")
    tab.dialog.get_by_label("URL", exact=True).fill(shop.url)
    tab.button("Connect").click()
    expect(tab.toast).to_contain_text("Its account can write")

    card = tab.page.get_by_role("region", name="shop")
    expect(card).to_contain_text("PostgreSQL · 2 tables")
    card.get_by_text("customers").click()
    expect(card).to_contain_text("José Peña")

    tab.button("Write SQL").click()
    tab.dialog.get_by_label("SQL", exact=True).fill("SELECT n FROM generate_series(1, 10001) AS n")
    tab.button("Run", tab.dialog).click()
    expect(tab.dialog.locator(".origin")).to_contain_text("cover its first 10,000 rows")
    tab.dialog.get_by_label("Source").select_option("files")
    expect(tab.dialog).to_contain_text("The result below is from shop")
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360
    tab.button("Close").click()

    tab.button("Show conversations").click()
    tab.button("Databases").click()
    tab.button("Disconnect shop").click()
    tab.button("Disconnect").click()
    expect(card).to_have_count(0)
