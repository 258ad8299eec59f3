"""A project's saved questions, or a conversation, as one HTML file that opens offline."""
