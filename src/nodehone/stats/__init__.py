"""Intervals and tests: over a study's replicates, and over one prediction's nodes."""
