"""Semantic models: named dimensions and measures for every table, and plain questions answered by them."""

from .answer import PlainAnswer, answer_plainly
from .checks import check_file
from .describe import listing, prompt_text
from .tool import QUERY_MODEL

__all__ = ["QUERY_MODEL", "PlainAnswer", "answer_plainly", "check_file", "listing", "prompt_text"]
