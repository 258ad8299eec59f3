"""Measuring accuracy: conversations with known right answers, run and scored."""
