"""Semantic models: named dimensions and measures for every table, and the SQL that they compile to."""

from .checks import check_file
from .describe import listing, prompt_text
from .instructions import all_instructions

__all__ = ["all_instructions", "check_file", "listing", "prompt_text"]
