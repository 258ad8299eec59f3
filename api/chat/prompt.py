"""The system prompt. What changes least comes first, since Gemini caches a stable prefix."""

import asyncio
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from .. import semantic
from ..workspace import Workspace
from .schema_text import schema_text

_KEPT = 128


class Prompts:
    def __init__(self) -> None:
        self._instructions = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
        self._by_signature: dict[str, str] = {}

    async def system(self, workspace: Workspace) -> str:
        stable = self._by_signature.pop(workspace.signature, None) or await asyncio.to_thread(
            self._build, workspace
        )
        self._by_signature[workspace.signature] = stable
        if len(self._by_signature) > _KEPT:
            del self._by_signature[next(iter(self._by_signature))]
        zone = workspace.settings.timezone
        return f"{stable}\n\nToday is {datetime.now(ZoneInfo(zone) if zone else None):%A, %Y-%m-%d}."

    def _build(self, workspace: Workspace) -> str:
        text = f"{self._instructions}\n# Tables\n{schema_text(workspace.tables)}"
        if workspace.tables and (models := semantic.prompt_text(workspace)):
            text += f"\n\n# Semantic models\n{models}"
        return text
