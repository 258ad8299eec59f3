"""The model's text on its way to the user: envelopes opened, and nothing said twice.

Every decision depends only on the text so far, so any split of a reply gives the same result.
"""

import re

from .json_envelope import (
    Envelope,
    is_broken_envelope,
    open_broken_envelope,
    open_cut_envelope,
    open_envelope,
    scan_object,
)

_FENCE = "```"
_SPECIAL = re.compile(r"[{`]")
_JSON_FENCE = re.compile(r"```(?:json[c5]?)?\s*(?=\{)", re.IGNORECASE)
_JSON_FENCE_SO_FAR = re.compile(r"`{1,2}|```(?:j|js|jso|(?:json[c5]?)?\s*)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"\w.*[.!?:][*_]*\Z", re.DOTALL)
# After these, an object is part of a list or of code, and is there to be read as it is.
_IN_CODE = re.compile(r"(?:[\[=(]|\}\s*,|(?<!`)`)\s*\Z")


def extract_clean_response(text: str) -> str:
    """A reply as prose: an envelope gives its answer, or its error as a sentence. All else is unchanged."""
    answer = AnswerFilter()
    return answer.feed(text) + answer.finish()


def _unstyled(text: str) -> str:
    return f" {' '.join(text.replace('*', '').split())} "


class AnswerFilter:
    """Takes a reply's text piece by piece, and gives back what may be shown so far."""

    def __init__(self, earlier: str = "") -> None:
        """`earlier` was shown before this reply. If the reply opens by repeating it, that is dropped."""
        self.shown = ""
        self.error: str | None = None
        self._held = ""
        self._passed = ""
        self._in_fence = False
        self._echo = self._earlier = earlier.strip()
        self._gap = ""
        """Space that is shown only if text follows it."""
        self._trim = False

    def feed(self, text: str) -> str:
        self._held += text
        return self._drain(final=False)

    def finish(self) -> str:
        return self._drain(final=True)

    def _drain(self, final: bool) -> str:
        start = len(self.shown)
        while self._held and self._step(final):
            pass
        return self.shown[start:]

    def _step(self, final: bool) -> bool:
        """Deal with the start of the held text. False means that more text is needed to decide."""
        held = self._held
        if self._trim or self._echo:
            return self._skip_repeat(final)
        if self._in_fence:
            if (close := held.find(_FENCE)) >= 0:
                self._in_fence = False
                return self._pass(close + len(_FENCE))
            return self._pass(len(held) if final else len(held.rstrip("`")))
        if not self.shown and held[0].isspace():
            self._held = held.lstrip()
            self._gap += held[: len(held) - len(self._held)]
            return True
        special = _SPECIAL.search(held)
        if not special or special.start():
            return self._pass(special.start() if special else len(held))
        return self._object(0, final) if held[0] == "{" else self._backtick(final)

    def _skip_repeat(self, final: bool) -> bool:
        rest = self._held.lstrip()
        if self._trim and rest != self._held:
            self._held = rest
        elif self._echo and rest.startswith(self._echo) and rest != self._echo:
            # Earlier text that is no whole sentence may just be how a new one begins, so it counts as
            # repeated only when a line break follows it.
            following = rest[len(self._echo)]
            if following == "\n" or (following.isspace() and _SENTENCE_END.search(self._echo[-200:])):
                self._held, self._trim = rest[len(self._echo) :], True
            else:
                self._trim = False
            self._echo = ""
        elif self._echo and self._echo.startswith(rest) and not final:
            return False
        else:
            self._held = "" if rest == self._echo else self._held
            self._echo, self._trim = "", False
        return True

    def _backtick(self, final: bool) -> bool:
        if fence := _JSON_FENCE.match(self._held):
            return self._object(fence.end(), final)
        if not final and _JSON_FENCE_SO_FAR.fullmatch(self._held):
            return False
        return self._pass_opening()

    def _pass_opening(self) -> bool:
        self._in_fence = self._held.startswith(_FENCE)
        return self._pass(len(_FENCE) if self._in_fence else 1)

    def _object(self, start: int, final: bool) -> bool:
        """`start` is past the fence, if there is one."""
        held = self._held
        end = scan_object(held, start)
        if end is None and not final:
            return False
        in_code = not start and _IN_CODE.search(self._passed)
        scanned = held[start:] if end == -1 else held[start:end]
        envelope = None
        if end and not in_code and is_broken_envelope(scanned, so_far=not final):
            if not final:  # its quotes cannot be trusted, so its end is known only when the reply ends
                return False
            last = held.rfind("}") + 1
            if envelope := open_broken_envelope(held[start:last]):
                end = last
        if end == -1:
            return self._pass_opening()
        envelope = envelope or (open_envelope(scanned) if end else open_cut_envelope(scanned))
        end = end or len(held)
        if not envelope or in_code:
            return self._pass_opening() if start else self._pass(end)
        if start:
            after = held[end:].lstrip()
            if after.startswith(_FENCE):
                end = len(held) - len(after) + len(_FENCE)
            elif not _FENCE.startswith(after):
                return self._pass_opening()
            elif final:
                end = len(held)
            else:
                return False
        self._held = held[end:]
        self._show_envelope(envelope)
        return True

    def _show_envelope(self, envelope: Envelope) -> None:
        answer = extract_clean_response(envelope.text).strip()
        said = self.shown.strip()
        if envelope.failed:
            self.error = answer
        if not said:
            fresh = AnswerFilter(self._earlier)
            self.shown += fresh.feed(answer) + fresh.finish()
        elif answer.startswith(said) and not answer[len(said) :][:1].isalnum():
            rest = answer[len(said) :]
            self.shown += rest.lstrip() if self.shown[-1].isspace() else rest
        elif answer and _unstyled(answer) not in _unstyled(said):
            self.shown += (self._gap or ("\n\n" if self.shown[-1:].strip() else "")) + answer
        self._echo, self._trim, self._passed = answer, True, ""
        self._gap = "\n\n" if self.shown[-1:].strip() else ""

    def _pass(self, length: int) -> bool:
        text, self._held = self._held[:length], self._held[length:]
        if text:
            self.shown += self._gap + text
            self._passed, self._gap = (self._passed + text)[-80:], ""
        return bool(text)
