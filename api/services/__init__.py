"""The parts of `Core`'s interface, by subject."""
