"""From a config to a plan of jobs, and the code that runs each job."""
