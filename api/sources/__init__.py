"""Sources: the places where SQL runs."""
