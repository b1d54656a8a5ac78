rule train:
    """Train a backbone on clean features, and freeze it."""
    input:
        JOBS.inputs,
    output:
        RESULTS + "/{job,checkpoints/.+}.npz",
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


rule predict:
    """Cache its output at every severity and draw."""
    input:
        JOBS.inputs,
    output:
        RESULTS + "/{job,predictions/.+}.npz",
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
