"""Analysis of query results: memory, insights, suggestions, charts, statistics and the figure check."""
