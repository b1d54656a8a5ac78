"""One runner a stage of the workflow."""
