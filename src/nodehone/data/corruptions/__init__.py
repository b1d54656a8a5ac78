"""One file a corruption. Every module here is imported to list them."""
