"""Whether a text names something."""

import re


def mentions(text: str, name: str) -> bool:
    """In any case, and not as part of a longer word."""
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE) is not None
