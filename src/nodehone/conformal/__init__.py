"""Conformal scores and procedures: sets and intervals with a stated coverage."""
