"""A turn of conversation: its loop, tools, prompt and history, and the Gemini adapter."""

from .answer_filter import extract_clean_response

__all__ = ["extract_clean_response"]
