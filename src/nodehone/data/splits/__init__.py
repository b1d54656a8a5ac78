"""One file a way of dividing nodes. Every module here is imported to list them."""
