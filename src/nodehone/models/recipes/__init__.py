"""One file a recipe. Every module here is imported to list them, so none imports torch on top."""
