"""Checking each figure of an answer against query results, with no model call."""

from .check import check_figures
from .evidence import Evidence

__all__ = ["Evidence", "check_figures"]
