"""Checking each figure of an answer against query results, with no model call.

Reading the answer: `passages` splits it, `claims` finds its figures, `wording` reads the words around each, `mentions`
finds the names and periods of a result's rows (a `sheet`), and `subjects` says which of them a figure belongs to.
Judging it: `cells`, `stated` and `derivation` (with `operands` and `steps`) for figures, with `worked` (on `formulas`)
and `coincidence` for a step that the words do not show; `series` for the figures of a list or a table together;
`strangers` for names that no row has; `extremes`, `directions` and `exceptions` (with `qualities`) for words.
`check` puts those in order.
"""

from .check import check_figures
from .evidence import Evidence

__all__ = ["Evidence", "check_figures"]
