"""A conversation's stored record and transcript."""
