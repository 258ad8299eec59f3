"""The figure check's alarms, in words for a reader."""

from collections.abc import Sequence

from ..events import JsonObject


def doubts(figures: Sequence[JsonObject]) -> list[str]:
    """A sentence for the figures that the results contradict, and one for those that they do not hold."""
    doubted = [figure for figure in figures if figure["status"] == "unverified"]
    lists = {
        "Contradicted by the results": [f"{f['text']} ({f['note']})" for f in doubted if "note" in f],
        "Not found in the results": [f["text"] for f in doubted if "note" not in f],
    }
    return [f"{heading}: {'; '.join(dict.fromkeys(texts))}" for heading, texts in lists.items() if texts]
