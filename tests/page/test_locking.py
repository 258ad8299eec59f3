"""Tabs of one browser, when the person at it changes."""

from playwright.sync_api import expect

from tests.page.tab import Tab

TOKENS = "ana:token-of-ana,ben:token-of-ben"
DRAFTS = "Object.keys(sessionStorage).filter((key) => key.startsWith('tanong:'))"


def sign_in(tab, name):
    tab.page.get_by_label("Access token").fill(f"token-of-{name}")
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_text(f"Signed in as {name}", exact=True)).to_be_attached()


def beside(tab):
    other = Tab(tab.page.context.new_page(), tab.page.url)
    other.faults, other.expected = tab.faults, tab.expected
    expect(other.button("Fix reading")).to_be_visible()
    other.page.evaluate("sessionStorage.setItem('tanong:draft', 'payroll')")
    return other


def expect_locked(tab, words):
    expect(tab.page.get_by_role("heading", name="This tab is locked")).to_be_visible()
    expect(tab.page.get_by_role("main")).to_contain_text(words)
    assert "payroll" not in tab.page.content()
    assert tab.page.evaluate(DRAFTS) == []


def test_signing_out_locks_the_other_tabs(visit, serve):
    tab = visit(serve(tokens=TOKENS).url)
    sign_in(tab, "ana")
    tab.upload("payroll.csv", "name,pay\nLuz,1\n")
    expect(tab.button("Fix reading")).to_be_visible()
    other = beside(tab)
    other.button("Fix reading").click()

    tab.button("Sign out").click()
    for each in (tab, other):
        expect_locked(each, "You are signed out")
    sign_in(tab, "ben")
    expect_locked(other, "now signed in as ben")
    other.button("Continue as ben").click()
    expect(other.button("Try the sample")).to_be_visible()


def test_a_tab_that_missed_the_news_acts_as_nobody_else(visit, serve):
    url = serve(tokens=TOKENS, public=True, gemini_api_key=None).url
    tab = visit(url)
    tab.expected.append("401")
    expect(tab.page.locator("#banners")).to_contain_text("This site answers")
    tab.button("Sign in").click()
    sign_in(tab, "ana")
    tab.upload("payroll.csv", "name,pay\nLuz,1\n")
    expect(tab.button("Fix reading")).to_be_visible()
    asking, reloading, looking = (beside(tab) for _ in range(3))
    # This shares the tabs' cookies, and tells them nothing.
    unseen = tab.page.context.request

    unseen.delete(f"{url}/api/sign-in")
    tab.upload("more.csv", "n\n1\n")
    expect_locked(tab, "Continue as a visitor")
    assert unseen.get(f"{url}/api/sessions").json() == {"sessions": []}

    unseen.post(f"{url}/api/sign-in", data={"token": "token-of-ben"})
    asking.box.fill("total pay")
    asking.box.press("Enter")
    reloading.page.reload()
    looking.page.evaluate("dispatchEvent(new Event('focus'))")
    for each in (asking, reloading, looking):
        expect_locked(each, "now signed in as ben")
    assert unseen.get(f"{url}/api/sessions").json() == {"sessions": []}
