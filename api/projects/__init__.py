"""Projects: an owner's dataset, instructions and saved questions, which outlive conversations."""
