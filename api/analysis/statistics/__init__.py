"""Statistical tests on all the rows of a query."""

from .tool import RUN_STATISTICAL_TEST

__all__ = ["RUN_STATISTICAL_TEST"]
