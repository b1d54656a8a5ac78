"""From a config to a plan of jobs, the code of each stage, and whole results folders."""
