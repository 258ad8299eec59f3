"""Every provider but Gemini, through pydantic-ai's model layer. `providers` alone loads without the extra."""
