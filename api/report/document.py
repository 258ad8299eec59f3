"""The file around a report: the page's own styles and chart code, and a policy under which it loads nothing."""

import base64
import gzip
import json
import re
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime

from ..web_files import WEB, plotly_script
from .blocks import moment
from .html import Html, joined, tag

_STYLES = ("base", "result", "thread", "report")
_ENTRY = "report.js"
_IMPORT = re.compile(r'(?<=from ")\./([\w.]+)(?=";)')


def _modules() -> dict[str, str]:
    """An import map of the report's script and all that it imports. A `data:` URL has no relative imports."""
    urls: dict[str, str] = {}
    wanted = [_ENTRY]
    while wanted:
        if f"tanong/{(name := wanted.pop())}" not in urls:
            source = (WEB / "_js" / name).read_text(encoding="utf-8")
            wanted += _IMPORT.findall(source)
            encoded = base64.b64encode(_IMPORT.sub(r"tanong/\1", source).encode()).decode()
            urls[f"tanong/{name}"] = f"data:text/javascript;base64,{encoded}"
    return urls


def _scripts(nonce: str, charts: bool) -> Iterator[Html]:
    if charts:
        # Packed, it is small enough to send by mail.
        packed = base64.b64encode(gzip.compress(plotly_script(), 6, mtime=0)).decode()
        yield tag("script", Html(packed), type="text/plain", id="packed-plotly")
    yield tag("script", Html(json.dumps({"imports": _modules()})), type="importmap", nonce=nonce)
    yield tag("script", Html(f'import "tanong/{_ENTRY}";'), type="module", nonce=nonce)


def document(title: str, body: Html, *, charts: bool, bare: bool = False) -> bytes:
    """A `bare` one has no heading, for use inside another page."""
    nonce = secrets.token_hex(16)
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; img-src data: blob:; "
        "base-uri 'none'; form-action 'none'"
    )
    styles = "".join((WEB / "css" / f"{name}.css").read_text(encoding="utf-8") for name in _STYLES)
    head = tag(
        "head",
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        tag("title", title),
        tag("style", Html(styles)),
    )
    made = tag("p", "Made with Tanong on ", moment(datetime.now(UTC)), class_="hint")
    main = tag("main", None if bare else tag("header", tag("h1", title), made), body)
    page = tag("html", head, tag("body", main, *_scripts(nonce, charts)), lang="en", data_theme="light")
    return joined(Html("<!doctype html>\n"), page).encode(errors="replace")
