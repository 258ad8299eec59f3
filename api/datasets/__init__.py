"""Datasets: groups of files that are added, replaced and deleted together."""
