rule evaluate:
    """Tune one method on validation nodes and score it, at every severity and draw."""
    input:
        JOBS.inputs,
    output:
        RESULTS + "/{job,shards/.+}.parquet",
    log:
        LOG,
    group:
        JOBS.group
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
        gpu=JOBS.gpus,
    params:
        command=JOBS.command,
    shell:
        RUN


rule analyse:
    """Measure the curves of one analysis."""
    input:
        JOBS.inputs,
    output:
        RESULTS + "/{job,analyses/.+}.parquet",
    log:
        LOG,
    group:
        JOBS.group
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
        gpu=JOBS.gpus,
    params:
        command=JOBS.command,
    shell:
        RUN
