"""Reasoning that opens a reply's text between tags. pydantic-ai takes it out for chat completions alone."""

_OPENING, _CLOSING = "<think>", "</think>"


class WrittenReasoning:
    """Takes a reply's text piece by piece, and gives what follows any reasoning and the space around it."""

    def __init__(self) -> None:
        self._held: str | None = ""

    def feed(self, text: str) -> str:
        if self._held is None:
            return text
        held = (self._held + text).lstrip()
        while held.startswith((_OPENING, _CLOSING)) and _CLOSING in held:
            held = held.partition(_CLOSING)[2].lstrip()
        if held.startswith(_OPENING) or _OPENING.startswith(held) or _CLOSING.startswith(held):
            self._held = held
            return ""
        self._held = None
        return held
