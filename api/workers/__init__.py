"""Worker processes, in which SQL and file parsing run, so that they can be killed."""
