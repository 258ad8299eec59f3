"""Owners: whose a conversation or a dataset is. An owner is a name that `routes/access.py` gives a caller."""

import hashlib

LOCAL_OWNER = "local"
VISITOR_PREFIX = "visitor:"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def owner_folder(owner: str) -> str:
    """The prefix of all that an owner has, in both stores."""
    return f"owners/{digest(owner)}"


def is_visitor(owner: str) -> bool:
    """A visitor is known only by a cookie, so their use is capped and their data expires."""
    return owner.startswith(VISITOR_PREFIX)
