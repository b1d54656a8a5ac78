"""Artifacts, shards and the database built from them."""
