"""Quoting and parsing SQL, DuckDB's type names, and a query's result."""
