"""Type inference: each column's type, and the SQL that converts its text."""
