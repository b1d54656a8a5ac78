"""Leaderboards and figures, read from the database alone."""
