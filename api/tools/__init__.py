"""The tools that the model has. MCP offers the same ones."""
