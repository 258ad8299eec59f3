"""What is made of results: memory, insights, suggestions, charts, statistics and the figure check."""
