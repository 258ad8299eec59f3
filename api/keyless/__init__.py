"""Plain questions, answered from the semantic models with no language model."""
