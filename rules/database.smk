rule manifest:
    """List an experiment's jobs under the names that its results get."""
    output:
        RESULTS + "/{job,experiments/.+}.json",
    log:
        LOG,
    localrule: True
    priority: 1  # `nodehone status` and `nodehone build` start from the manifests
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
    params:
        command=JOBS.command,
    shell:
        RUN


rule database:
    """Gather the shards. The output is a note, so that Snakemake never touches the database."""
    input:
        manifests=JOBS.input("manifests"),
        shards=JOBS.input("shards"),
    output:
        RESULTS + "/.state/{job,results}.json",
    log:
        LOG,
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
    params:
        key=JOBS.key,
        command=JOBS.command,
    shell:
        RUN


rule database_file:
    """Let the database be asked for by its own name."""
    input:
        JOBS.outputs("database"),
    output:
        update(RESULTS + "/results.duckdb"),
    localrule: True
    shell:
        "true"
