"""The model's Markdown as HTML that runs nothing and loads nothing, for clients that ask for it."""

import asyncio
import time
from functools import cache
from typing import TYPE_CHECKING

from ..events import JsonObject

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # This preset escapes HTML and refuses `javascript:` links.
    return MarkdownIt("js-default").disable("image")


def render(text: str) -> str:
    html: str = _parser().render(text)
    return html


def add_html(messages: list[JsonObject]) -> None:
    for message in messages:
        for part in message["parts"] if message["role"] == "assistant" else []:
            if part["type"] == "text":
                part["html"] = render(part["text"])


class HtmlFollower:
    """Follows a stream's text parts, and renders each anew as it grows."""

    def __init__(self) -> None:
        self.rest = 0.0
        """How long to let text gather before the next rendering, which keeps its cost to a fifth of the time."""
        self._texts: dict[str, str] = {}

    async def with_html(self, chunks: list[JsonObject]) -> list[JsonObject]:
        self.rest = 0
        followed = []
        for chunk in chunks:
            followed.append(chunk)
            if chunk["type"] == "text-delta":
                text = self._texts[chunk["id"]] = self._texts.get(chunk["id"], "") + chunk["delta"]
                started = time.perf_counter()
                html = await asyncio.to_thread(render, text)
                self.rest = min(1, max(0.04, 4 * (time.perf_counter() - started)))
                followed.append(
                    {"type": "data-html", "data": {"id": chunk["id"], "html": html}, "transient": True}
                )
        return followed
