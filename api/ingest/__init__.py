"""Reading an uploaded file into typed tables, with column profiles and notes on what was guessed."""
