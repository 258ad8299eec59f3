"""The sign-in cookie: one browser's proof of a token. It does not reveal the token, and ends when that changes."""

import hmac
import re
import secrets
import time
from dataclasses import dataclass

from ..owners import digest

SIGN_IN_COOKIE = "tanong_sign_in"
SIGN_IN_SECONDS = 30 * 86400
# When it was issued, its random id, whether it took the place of a shared cookie, and its signature.
_COOKIE = re.compile(r"((\d{1,12})\.([0-9a-f]{32})\.([01]))\.([0-9a-f]{64})", re.ASCII)


@dataclass(frozen=True)
class SignIn:
    """What a good cookie stands for."""

    name: str
    """Its token's name."""
    id: str
    ends: dict[str, int | None]
    """The ids that signing out ends, each with the seconds for which that must be remembered."""
    successor: str | None = None
    """For a shared cookie, one of the browser's own to take its place."""


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _signature(token: str, text: str) -> str:
    return hmac.new(token.encode(), text.encode(), "sha256").hexdigest()


def new_cookie(token: str, *, after_shared: bool = False) -> str:
    claim = f"{int(time.time())}.{secrets.token_hex(16)}.{after_shared:d}"
    return f"{claim}.{_signature(token, f'tanong sign-in {claim}')}"


def read_cookie(cookie: str, name: str, token: str) -> SignIn | None:
    """None if the cookie is not this token's, or is too old."""
    # Browsers may still hold the first form of cookie, which is the same for all who share a token and has no date.
    shared = _signature(token, "tanong sign-in")
    if same(cookie, shared):
        return SignIn(name, digest(shared), {digest(shared): None}, new_cookie(token, after_shared=True))
    if not (parts := _COOKIE.fullmatch(cookie)):
        return None
    claim, issued, sign_in_id, after_shared, signature = parts.groups()
    left = int(issued) + SIGN_IN_SECONDS - int(time.time())
    if left <= 0 or not same(signature, _signature(token, f"tanong sign-in {claim}")):
        return None
    ends: dict[str, int | None] = {digest(shared): None} if after_shared == "1" else {}
    # The extra day is for an instance whose clock is behind.
    return SignIn(name, sign_in_id, ends | {sign_in_id: left + 86400})
