"""The model's Markdown as HTML that runs nothing and loads nothing, for clients that ask for it."""

import asyncio
import re
import time
from typing import TYPE_CHECKING

from ..events import JsonObject

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore

_ESCAPED_OR_LIVE = re.compile(r"\\.|(<(?=[A-Za-z/!?])|(?<=!)\[)")


def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class WebLinksOnly(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return url.lower().startswith(("https://", "http://", "mailto:"))

    # This preset escapes HTML.
    parser = WebLinksOnly("js-default").disable("image")
    parser.core.ruler.push("attributes", _set_attributes)
    return parser


def _set_attributes(state: "StateCore") -> None:
    for token in state.tokens:
        # A strict content security policy refuses a `style` attribute.
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        for child in token.children or []:
            if child.type == "link_open":
                # The title shows where a link really leads, whatever its words say.
                child.attrs |= {
                    "title": child.attrs["href"],
                    "target": "_blank",
                    "rel": "noopener noreferrer",
                }


def render(text: str) -> str:
    html: str = _parser().render(text)
    return html


def inert(text: str) -> str:
    """The same Markdown, for a viewer that would run HTML and fetch images. Fenced code stays as it is."""
    text = re.sub(r"\r\n?", "\n", text) + "\n"
    code: set[int] = set()
    closing = []
    for token in _parser().parse(text):
        if token.type == "fence" and token.level == 0 and token.map:
            code.update(range(*token.map))
            # A stopped answer may leave its fence open, which would show all that follows as code.
            if token.map[1] - token.map[0] < token.content.count("\n") + 2:
                closing = [token.markup]
    escaped = (
        line if number in code else _ESCAPED_OR_LIVE.sub(lambda m: "\\" * bool(m[1]) + m[0], line)
        for number, line in enumerate(text.split("\n")[:-1])
    )
    return "\n".join([*escaped, *closing])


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
