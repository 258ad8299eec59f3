"""Column names: their words, and making them unique."""

import re
from collections.abc import Container


def name_in_words(name: str) -> str:
    """`unitPrice (USD)` as `unit price usd`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, numbered if need be so that it is none of `taken`, which are in lower case."""
    candidate, number = name, 1
    while candidate.lower() in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate
