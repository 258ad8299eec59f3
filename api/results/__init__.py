"""Stored results: their pages and their exports."""
