"""What the page does on servers that are keyless, locked, closed, temporary or behind a prefix."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.standin import KEY


class _Bucket(BaseHTTPRequestHandler):
    """Just enough of S3 to keep objects, and to let a browser send one."""

    def log_message(self, *arguments):
        pass

    def _answer(self):
        key, objects = self.path.partition("?")[0], self.server.objects
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.command == "PUT":
            objects[key] = sent
            self.server.origins.append(self.headers.get("origin"))
        body = objects.get(key, b"") if self.command in ("GET", "HEAD") else b""
        self.send_response(200 if key in objects or self.command == "OPTIONS" else 404)
        for name in ("Origin", "Methods", "Headers"):
            self.send_header(f"Access-Control-Allow-{name}", "*")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.send_header("Last-Modified", self.date_time_string())
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_OPTIONS = _answer


@pytest.fixture
def bucket():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Bucket) as running:
        running.objects, running.origins = {}, []
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        yield running
        running.shutdown()


def test_the_local_owner_pastes_a_key(visit, serve):
    tab = visit(serve(gemini_api_key=None).url)
    tab.button("Add a key").click()
    expect(tab.dialog).to_contain_text("forbid personal or confidential data")
    tab.page.get_by_label("API key").fill(KEY)
    tab.button("Save key").click()

    expect(tab.page.get_by_text("There is no Gemini key")).to_be_hidden()
    expect(tab.dialog).to_be_hidden()
    expect(tab.ask("Hello there?")).to_contain_text("Fine.")
    assert KEY not in tab.page.content()


def test_signing_in_and_sending_a_large_file_to_the_bucket(visit, serve, bucket):
    host = f"127.0.0.1:{bucket.server_port}"
    keys = {
        "aws_access_key_id": "id",
        "aws_secret_access_key": "secret",
        "aws_endpoint_url": f"http://{host}",
    }
    server = serve(on_vercel=True, tokens="ana:a-long-test-token", files_url="s3://files/tanong", **keys)
    tab = visit(server.url)
    tab.expected.append("401")
    tab.hosts.add(host)
    tab.page.get_by_label("Access token").fill("wrong")
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_role("alert")).to_have_text("That token is not valid.")
    tab.page.get_by_label("Access token").fill("a-long-test-token")
    tab.page.keyboard.press("Enter")
    expect(tab.button("Try the sample")).to_be_visible()

    tab.upload("large.csv", "n,words\n" + f"1,{'word ' * 180}\n" * 5000)
    expect(tab.page.get_by_text("5,000 rows")).to_be_visible()
    assert bucket.origins[0] == server.url
    tab.button("Sign out").click()
    expect(tab.page.get_by_label("Access token")).to_be_visible()


def test_a_temporary_server_says_so_and_states_its_limit(visit, serve):
    tab = visit(serve(on_vercel=True, public=True, gemini_api_key=None).url)
    posted = []
    tab.page.on("request", lambda request: request.method == "POST" and posted.append(request.url))

    expect(tab.page.get_by_text("Conversations are temporary")).to_be_visible()
    expect(tab.page.get_by_text("Up to 4.1 MB each")).to_be_visible()
    expect(tab.button("Add a key")).to_be_hidden()
    tab.upload("large.csv", "x" * 4_400_001)
    expect(tab.page.get_by_role("alert")).to_contain_text("larger than the 4.1 MB")
    assert posted == []


def test_a_closed_server_says_what_to_set(visit, serve):
    tab = visit(serve(on_vercel=True).url)

    expect(tab.page.get_by_role("main")).to_contain_text("TANONG_TOKENS or TANONG_PUBLIC")
    expect(tab.box).to_be_hidden()


def test_the_page_works_under_a_path_prefix(visit, server):
    tab, paths = visit(server.url), []
    expect(tab.button("Try the sample")).to_be_visible()

    def strip_prefix(route):
        paths.append(route.request.url.removeprefix(server.url))
        route.continue_(url=route.request.url.replace("/tools/tanong", ""))

    tab.page.route("**/*", strip_prefix)
    tab.page.goto(f"{server.url}/tools/tanong/")

    expect(tab.ask("Hello there?")).to_contain_text("Fine.")
    assert "/tools/tanong/api/chat?html=true" in paths
    assert [path for path in paths if not path.startswith("/tools/tanong/")] == []
