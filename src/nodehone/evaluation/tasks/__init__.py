"""One file a task. Every module here is imported to list them."""
