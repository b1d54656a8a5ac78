"""Tasks and analyses: what is measured of a pipeline. Nothing here knows of jobs."""
