"""One file a figure or table. Every module here is imported to list them."""
