"""All that is particular to Gemini. Only `adapter` loads Google's SDK, which is slow to import."""
