"""The page's files and headers, and the model's Markdown."""

from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from api.report.markdown import inert, render
from api.routes.page import _bucket_origin
from api.settings import Settings
from api.stores import open_files


def test_the_policy_allows_nothing_foreign_or_inline(client):
    response = client.get("/")

    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "connect-src 'self';" in policy
    assert not any(word in policy for word in ("unsafe", "http", "*"))
    assert response.headers["cache-control"] == "no-store"


def test_files_are_revalidated_and_plotly_fits_a_vercel_response(client):
    first = client.get("/static/plotly.min.js")

    assert first.headers["content-encoding"] == "gzip" and first.num_bytes_downloaded < 2_000_000
    assert (
        client.get("/static/plotly.min.js", headers={"If-None-Match": first.headers["etag"]}).status_code
        == 304
    )
    plain = client.get("/static/_js/main.js", headers={"Accept-Encoding": "gzip;q=0"})
    assert "content-encoding" not in plain.headers and "import " in plain.text
    assert plain.headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize("name", ["..%2Fsettings.py", "_js", "_js/types.d.ts", "%00"])
def test_only_the_pages_own_files_are_served(client, name):
    assert client.get(f"/static/{name}").status_code == 404


@pytest.mark.parametrize(
    "where", [{}, {"aws_region": "eu-west-1"}, {"aws_endpoint_url": "http://127.0.0.1:9/s3"}]
)
def test_the_policy_names_the_origin_that_uploads_are_signed_for(tmp_path, where):
    keys = {"aws_access_key_id": "id", "aws_secret_access_key": "secret"}
    settings = Settings(data_dir=tmp_path, files_url="s3://files/prefix", **keys, **where)

    signed = urlsplit(open_files(settings).upload_url("key"))

    assert _bucket_origin(settings) == f"{signed.scheme}://{signed.netloc}"


def test_html_has_no_inline_style_and_links_show_where_they_lead():
    html = render('| a |\n|--:|\n| [safe](https://example.com/x "Your bank") |')

    assert 'class="align-right"' in html and "style" not in html
    assert 'title="https://example.com/x"' in html and 'rel="noopener noreferrer"' in html


@pytest.mark.parametrize(
    "text",
    ["<img src=x>", r"\\<img src=x>", "![a](http://example.com/a)", "```\nopen", "```", "a\r<img src=x>"],
)
def test_saved_markdown_loads_nothing_in_another_viewer(text):
    html = MarkdownIt("commonmark").render(inert(text) + "\n\n```sql\n<img src=y>\n```")

    assert "<img" not in html and 'class="language-sql"' in html


def test_saved_markdown_keeps_code_and_comparisons():
    text = "**1 < 2**\n\n```sql\nSELECT a <b\n```"

    assert inert(text) == text
