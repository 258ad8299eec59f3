"""Statistical tests on all the rows of a query."""
