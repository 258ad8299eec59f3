"""`core.instructions`: those of a conversation or of a project."""

import asyncio
from typing import Any

from ..conversations.records import SessionRef
from ..conversations.store import ConversationStore
from ..projects.project import ProjectStore
from ..projects.records import ProjectRef
from ..records.handle import RecordHandle
from ..records.instructions import Instruction

Holder = SessionRef | ProjectRef


class InstructionService:
    """Adds, edits and removes instructions."""

    def __init__(self, conversations: ConversationStore, projects: ProjectStore) -> None:
        self._conversations = conversations
        self._projects = projects

    async def add(self, ref: Holder, text: str) -> Instruction:
        return await asyncio.to_thread(lambda: self._open(ref).add_instruction(text))

    async def edit(self, ref: Holder, id: str, text: str) -> Instruction:
        return await asyncio.to_thread(lambda: self._open(ref).edit_instruction(id, text))

    async def remove(self, ref: Holder, id: str) -> None:
        await asyncio.to_thread(lambda: self._open(ref).remove_instruction(id))

    def _open(self, ref: Holder) -> RecordHandle[Any]:
        return self._projects.open(ref) if isinstance(ref, ProjectRef) else self._conversations.open(ref)
