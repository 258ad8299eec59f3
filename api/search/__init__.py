"""Finding stored values by their words."""
