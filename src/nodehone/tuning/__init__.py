"""Choosing a method's parameters on validation nodes."""
