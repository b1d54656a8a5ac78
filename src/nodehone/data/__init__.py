"""Data sets, their downloads, splits and corruptions."""
