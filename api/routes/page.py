"""The chat page and its files."""

import asyncio
import gzip
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response

from ..errors import NotFound
from ..lru import LruCache
from ..settings import Settings
from ..web_files import WEB, plotly_script

T = TypeVar("T")

router = APIRouter(include_in_schema=False)
# Listed here because on Windows, `mimetypes` may call JavaScript plain text.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# Plotly adds an empty <style>, and then fills it through the CSS object model.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"


@dataclass(frozen=True)
class _Asset:
    gzipped: bytes
    media_type: str
    etag: str


def _asset(content: bytes, suffix: str) -> _Asset:
    etag = f'W/"{hashlib.sha256(content).hexdigest()[:24]}"'
    return _Asset(gzip.compress(content, 6, mtime=0), _TYPES[suffix], etag)


def _own_files() -> dict[str, _Asset]:
    """A request only ever picks from this list, so it cannot name a path."""
    return {
        path.relative_to(WEB).as_posix(): _asset(path.read_bytes(), path.suffix)
        for path in WEB.rglob("*")
        if path.suffix in _TYPES
    }


def _plotly() -> _Asset:
    script = plotly_script()
    # The bundle injects styles for its maps, against our policy, unless an element has their id already.
    placeholders = b"".join(
        b'document.head.appendChild(document.createElement("meta")).id="%s";' % name
        for name in re.findall(rb'getElementById\("([0-9a-f]{64})"\)', script)
    )
    return _asset(placeholders + script, ".js")


async def _cached(request: Request, load: Callable[[], T]) -> T:
    assets: LruCache = request.app.state.page_assets
    return await asyncio.to_thread(assets.get, load, load)


def _bucket_origin(settings: Settings) -> str | None:
    """Where presigned uploads go. The store puts a bucket's name in the path, never in the host."""
    if urlsplit(settings.files_url or "").scheme != "s3":
        return None
    url = urlsplit(
        settings.aws_endpoint_url or f"https://s3.{settings.aws_region or 'us-east-1'}.amazonaws.com"
    )
    origin = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
    return origin if re.fullmatch(r"https?://[\w.:\[\]-]+", origin, re.ASCII) else None


def _policy(settings: Settings) -> str:
    directives = {
        "default-src": "'none'",
        "script-src": "'self'",
        "style-src": f"'self' {_EMPTY_STYLE}",
        "img-src": "'self' data: blob:",
        "connect-src": " ".join(filter(None, ["'self'", _bucket_origin(settings)])),
        "base-uri": "'none'",
        "form-action": "'none'",
        "frame-ancestors": "'none'",
    }
    return "; ".join(f"{name} {sources}" for name, sources in directives.items())


async def _respond(request: Request, asset: _Asset, caching: str) -> Response:
    headers = {
        "Cache-Control": caching,
        "ETag": asset.etag,
        "Vary": "Accept-Encoding",
        "Content-Security-Policy": _policy(request.app.state.settings),
        "Referrer-Policy": "same-origin",
    }
    if asset.etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if re.search(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", request.headers.get("accept-encoding", "")):
        return Response(asset.gzipped, 200, headers | {"Content-Encoding": "gzip"}, asset.media_type)
    return Response(await asyncio.to_thread(gzip.decompress, asset.gzipped), 200, headers, asset.media_type)


@router.api_route("/", methods=["GET", "HEAD"])
async def chat_page(request: Request) -> Response:
    # The page is never cached, so that its response can set a visitor's cookie.
    return await _respond(request, (await _cached(request, _own_files))["index.html"], "no-store")


@router.api_route("/static/{name:path}", methods=["GET", "HEAD"])
async def static_file(name: str, request: Request) -> Response:
    if name == "plotly.min.js":
        return await _respond(request, await _cached(request, _plotly), "no-cache")
    if not (asset := (await _cached(request, _own_files)).get(name)):
        raise NotFound("The page has no such file.")
    return await _respond(request, asset, "no-cache")
