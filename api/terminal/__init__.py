"""What the commands do, and how it looks in a terminal."""
