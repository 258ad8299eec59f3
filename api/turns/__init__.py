"""Running a turn: its task, its lease, its event log and the rate limits."""
