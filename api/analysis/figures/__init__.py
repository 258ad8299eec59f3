"""Checking each figure of an answer against query results, with no model call."""

from .check import check_figures
from .evidence import Evidence
from .verdicts import doubts

__all__ = ["Evidence", "check_figures", "doubts"]
