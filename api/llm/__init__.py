"""Language models: one interface, and an adapter for each provider."""
