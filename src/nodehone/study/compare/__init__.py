"""A user's own predictions: choosing a chain for them, and applying it again."""
