"""Where a study reads a user's own files: a data set, or the predictions of a model."""
