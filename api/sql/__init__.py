"""SQL as text and as a tree, and a query's result."""
