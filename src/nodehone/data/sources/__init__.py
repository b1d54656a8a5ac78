"""One file a family of data sets. Every module here is imported to list them."""
