"""Backbones and their training."""
