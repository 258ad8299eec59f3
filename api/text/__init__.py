"""Text helpers that several layers share."""
