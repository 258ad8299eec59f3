"""The page, as a user works it."""

from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.servers import wait_until
from tests.standin import calls, say, sql

BY_SITE = "SELECT site, sum(amount) AS total FROM expenses GROUP BY site ORDER BY total DESC"
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def query_then(statement, *pieces, **more):
    return calls(sql(statement, **more)), say(*pieces)


class Tab:
    def __init__(self, page, url):
        self.page = page
        self.faults = []
        self.hosts = {urlsplit(url).netloc}
        self.expected = []
        """Words of the console errors that a test brings about, such as a refused request's status."""
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: (self.faults.append("a script ran"), dialog.dismiss()))
        page.on("request", self._requested)
        page.goto(url)
        self.box = page.get_by_label("Ask a question")
        self.answer = page.get_by_role("article").last
        self.dialog = page.get_by_role("dialog")
        self.said = page.locator(".bubble, .prose")
        self.tray = page.locator("#tray")
        self.toast = page.locator("#toast")

    def _logged(self, message):
        if message.type == "error" and not any(words in message.text for words in self.expected):
            self.faults.append(message.text)

    def _requested(self, request):
        url = urlsplit(request.url)
        if url.scheme not in ("blob", "data") and url.netloc not in self.hosts:
            self.faults.append(request.url)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def send(self, text):
        self.box.fill(text)
        self.box.press("Enter")
        expect(self.box).to_have_value("")

    def finished(self):
        expect(self.button("Send")).to_be_visible()
        return self.answer

    def ask(self, text):
        self.send(text)
        return self.finished()

    def edit(self, text, at=0):
        """Open a question for editing, and type."""
        self.button("Edit question").nth(at).click()
        editor = self.page.get_by_label("Your question")
        editor.fill(text)
        return editor

    def regain_focus(self):
        """A headless tab never loses it."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def hold(self, pattern):
        """Keep matching requests from the server. Each is in the list, to be continued."""
        held = []
        self.page.route(pattern, lambda route: held.append(route))
        return held

    def until(self, condition):
        """Unlike a sleep, a round trip lets the page's events through."""
        wait_until(lambda: self.page.evaluate("true") and condition())

    def upload(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content.encode()}
        self.page.locator("input[type=file]").set_input_files(file)

    def download(self, button):
        with self.page.expect_download() as event:
            button.click()
        return event.value.suggested_filename, Path(event.value.path()).read_bytes()

    def plot(self):
        """The last chart, once it is drawn."""
        plot = self.page.locator(".plot").last
        plot.scroll_into_view_if_needed()
        expect(plot).not_to_have_attribute("aria-busy", "true")
        return plot
