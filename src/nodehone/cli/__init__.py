"""The nodehone command."""
