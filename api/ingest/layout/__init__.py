"""Where the tables are in a grid, and which of its rows are data."""
