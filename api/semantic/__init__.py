"""Semantic models: named dimensions and measures for every table, and the SQL that they compile to."""

from .checks import check_file
from .describe import listing, prompt_text
from .instructions import file_instructions

__all__ = ["check_file", "file_instructions", "listing", "prompt_text"]
