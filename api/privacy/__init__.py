"""What a model is not told: which columns those are, and tables and texts without them."""
