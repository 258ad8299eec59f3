"""DuckDB, inside a worker: connections, the guard for untrusted SQL, and query jobs."""
