"""Running a plan's jobs, under Snakemake or in this process."""
