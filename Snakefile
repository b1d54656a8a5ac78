"""download → ingest → split → noise field, train → predict → evaluate → database → report."""

from snakemake.utils import min_version

min_version("9.20")


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/noise.smk"
include: "rules/backbones.smk"
include: "rules/methods.smk"
include: "rules/database.smk"
include: "rules/report.smk"
include: "rules/html.smk"


rule all:
    default_target: True
    input:
        JOBS.outputs("manifest", "database", "leaderboard", "figures", "report"),
