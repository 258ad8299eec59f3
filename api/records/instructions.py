"""Instructions: a user's standing definitions and preferences, which go into every prompt."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InvalidRequest, LimitExceeded, NotFound
from ..text.formatting import one_line

MAX_COUNT = 50
MAX_CHARS = 1000
MAX_TOTAL_CHARS = 8000


@dataclass(frozen=True)
class Instruction:
    """A sentence of the user's that every prompt gets. This is stored."""

    id: str
    text: str


Instructions = tuple[Instruction, ...]


def new_instruction(text: str, id: str = "") -> Instruction:
    """Its text is put on one line, so that it cannot pass for another part of the prompt."""
    if not (text := one_line(text)):
        raise InvalidRequest("The instruction is empty.")
    if len(text) > MAX_CHARS:
        raise LimitExceeded(f"An instruction can be {MAX_CHARS:,} characters at most, so this was not kept.")
    return Instruction(id or secrets.token_hex(8), text)


def same_as(listed: Instructions, instruction: Instruction) -> Instruction | None:
    return next((one for one in listed if one.text.casefold() == instruction.text.casefold()), None)


def with_added(listed: Instructions, added: Sequence[Instruction]) -> Instructions:
    """One that is there already is not added again."""
    return _bounded((*listed, *(one for one in added if not same_as(listed, one))))


def with_corrected(listed: Instructions, earlier_text: str, new: Instruction) -> Instructions:
    """`new` in place of the one that says `earlier_text`, if there is one."""
    earlier = same_as(listed, Instruction("", one_line(earlier_text)))
    unchanged = same_as(listed, new)
    return with_added(tuple(one for one in listed if one is not earlier or one is unchanged), [new])


def with_edited(listed: Instructions, edited: Instruction) -> Instructions:
    _check_listed(listed, edited.id)
    return _bounded(tuple(edited if one.id == edited.id else one for one in listed))


def without(listed: Instructions, id: str) -> Instructions:
    _check_listed(listed, id)
    return tuple(one for one in listed if one.id != id)


def _check_listed(listed: Instructions, id: str) -> None:
    if all(one.id != id for one in listed):
        raise NotFound("There is no such instruction. It may have been removed.")


def _bounded(listed: Instructions) -> Instructions:
    if len(listed) > MAX_COUNT or sum(len(one.text) for one in listed) > MAX_TOTAL_CHARS:
        raise LimitExceeded(
            f"There is room for {MAX_COUNT} instructions, of {MAX_TOTAL_CHARS:,} characters in all, so this was "
            "not kept: remove or shorten one first."
        )
    return listed
