"""A kept DuckDB connection (public), and the type of a tool."""
