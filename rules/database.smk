rule manifest:
    """List an experiment's jobs under the names that its results get."""
    output:
        RESULTS + "/{job,experiments/.+}.json",
    log:
        LOG,
    localrule: True
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
    params:
        command=JOBS.command,
    shell:
        RUN


rule database:
    """Gather the shards. `update` keeps the old database if this fails."""
    input:
        JOBS.inputs,
    output:
        update(RESULTS + "/{job,results}.duckdb"),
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
