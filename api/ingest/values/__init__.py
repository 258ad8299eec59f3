"""What the text in a column means: its type, and the SQL that converts it."""
