"""Compiled propagation."""
