"""A turn's events, shown as they arrive."""

import sys

from rich.live import Live
from rich.markdown import Markdown
from rich.spinner import Spinner

from ..conversations.exchange import results_in
from ..events import Data, Event, JsonObject, StepStarted, TextDelta, ToolFailed, ToolReturned, TurnFinished
from ..sql.result import Result
from ..text.figure_doubts import doubts
from . import screen
from .result_table import show_result, without_repeat

_ROWS = 24
_MARK = "\u00a0⚠"
_STOPPED = "Stopped."


class AnswerView:
    """A terminal gets rendered Markdown. A pipe gets the text as it came."""

    def __init__(self, suggest: bool) -> None:
        self._out = screen.console()
        self._suggest = suggest
        self._text = ""
        self._held: list[Result] = []
        """Results that the model may yet repair. What is printed cannot be taken back, so they follow the answer."""
        self._last_result: Result | None = None
        self._printed = 0
        self._live: Live | None = None

    def show(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            self._write(event.text)
            return
        if isinstance(event, Data) and event.kind == "check":
            self._mark(event.data["figures"])
        self.close()
        if isinstance(event, TurnFinished) or (isinstance(event, Data) and event.kind == "suggestions"):
            while self._held:
                self._out.print()
                self._show_result(self._held.pop(0))
        match event:
            case StepStarted() if self._out.is_terminal:
                self._open().update(Spinner("dots"))
            case ToolReturned():
                for result in results_in([event]):
                    self._last_result = result
                    if any(warning.is_about_the_query for warning in result.warnings):
                        self._held.append(result)
                    else:
                        self._show_result(result)
            case Data("replaced", data):
                self._held = [result for result in self._held if result.result_id not in data["result_ids"]]
            case ToolFailed(_, error) if error != _STOPPED:
                screen.aside(error)
            case Data(kind, data):
                self._show_data(kind, data)
            case TurnFinished("failed", error):
                screen.error(error or "")
            case TurnFinished("stopped"):
                screen.aside(_STOPPED)

    def _show_result(self, result: Result) -> None:
        self._out.print(screen.printable(result.sql), style="dim", soft_wrap=True)
        show_result(result, _ROWS, "`tanong sql --format csv` gives all of them.")
        for warning in result.warnings:
            self._out.print(screen.printable(f"Warning: {warning.message}"), style="yellow", soft_wrap=True)
        self._out.print()

    def _show_data(self, kind: str, data: JsonObject) -> None:
        if kind == "notice":
            screen.aside(data["message"], "yellow")
        elif kind == "suggestions" and self._suggest:
            screen.aside("Try: " + "  |  ".join(data["suggestions"]))
        elif kind == "check":
            for doubt in doubts(data["figures"]):
                self._out.print(screen.printable(doubt), style="yellow", soft_wrap=True)

    def _mark(self, figures: list[JsonObject]) -> None:
        """The last text is still being redrawn, so its unverified figures can be marked where they stand."""
        for figure in reversed(figures):
            if figure["status"] == "unverified" and (end := figure.get("end", 0) - self._printed) > 0:
                self._text = f"{self._text[:end]}{_MARK}{self._text[end:]}"

    def _open(self) -> Live:
        if self._live is None:
            self._live = Live(console=self._out, refresh_per_second=12, transient=True)
            self._live.start()
        return self._live

    def _write(self, text: str) -> None:
        self._text += text
        if self._out.is_terminal:
            self._open().update(self._markdown())
        else:
            sys.stdout.write(screen.printable(without_repeat(text, self._last_result)))
            sys.stdout.flush()

    def _markdown(self) -> Markdown:
        return Markdown(screen.printable(without_repeat(self._text, self._last_result)), hyperlinks=False)

    def close(self) -> None:
        if self._live:
            # Stopping draws it once more in full, and what then scrolls off the top could not be wiped.
            self._live.update("", refresh=True)
            self._live.stop()
        if self._text:
            self._out.print(self._markdown() if self._live else "")
            self._printed += len(self._text) + len("\n\n")
        self._text, self._live = "", None
