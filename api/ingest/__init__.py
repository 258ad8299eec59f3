"""A file in; typed tables, profiles and notes out."""
