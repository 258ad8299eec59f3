"""The instructions of a conversation or of a project."""

from fastapi import APIRouter
from pydantic import BaseModel

from ..records.instructions import Instruction
from .depends import Metered, SessionOrProject, TheCore
from .schemas import SafeText

router = APIRouter(prefix="/instructions", tags=["instructions"])


class InstructionBody(BaseModel):
    text: SafeText


@router.post("", dependencies=[Metered])
async def add_instruction(ref: SessionOrProject, body: InstructionBody, core: TheCore) -> Instruction:
    """It goes into every later prompt. One that is there already is given back."""
    return await core.instructions.add(ref, body.text)


@router.patch("/{instruction_id}")
async def edit_instruction(
    ref: SessionOrProject, instruction_id: str, body: InstructionBody, core: TheCore
) -> Instruction:
    return await core.instructions.edit(ref, instruction_id, body.text)


@router.delete("/{instruction_id}", status_code=204)
async def remove_instruction(ref: SessionOrProject, instruction_id: str, core: TheCore) -> None:
    await core.instructions.remove(ref, instruction_id)
