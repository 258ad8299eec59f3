"""What a session holds apart from its conversation: its record, its files, and its results."""
