"""Worker processes, guarded DuckDB connections, and the tool type."""
