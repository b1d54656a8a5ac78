# Snakemake reads this at every run, on top of any --profile.

# Its default scheduler solves a linear program each round, which outlasts our short jobs.
scheduler: greedy

# With these a killed run resumes with the same command. Every output is whole or absent, so none
# need be distrusted; and nodehone holds a lock of its own, which dies with the run.
ignore-incomplete: true
keep-incomplete: true
nolock: true
