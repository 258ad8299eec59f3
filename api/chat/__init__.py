"""Answering a question: the turn, its loop with the model, the prompt, and the filter on the model's text."""

from .answer_filter import extract_clean_response

__all__ = ["extract_clean_response"]
