"""A project's saved questions, or a conversation, as one file that opens offline."""
