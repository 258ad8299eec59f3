"""The sign-ins that were ended. Their cookies are still well signed, so every instance has to look them up here."""

from .base import StateStore


def record(state: StateStore, sign_in_id: str, seconds: float | None) -> None:
    """`seconds` is how long its cookie could still be taken. None is for ever."""
    state.set(f"signed-out/{sign_in_id}", True, seconds)


def has(state: StateStore, sign_in_id: str) -> bool:
    return state.get(f"signed-out/{sign_in_id}") is not None
