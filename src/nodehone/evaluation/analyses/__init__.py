"""One file an analysis. Every module here is imported to list them."""
