# Snakemake's default scheduler solves a linear program each round, which outlasts our short jobs.
scheduler: greedy
