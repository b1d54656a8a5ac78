rule train:
    """Train a backbone on clean features, and freeze it."""
    input:
        dataset=JOBS.input("dataset"),
        split=JOBS.input("split"),
        noise_field=JOBS.input("noise_field"),  # for a recipe that sees OOD data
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
        dataset=JOBS.input("dataset"),
        split=JOBS.input("split"),
        noise_field=JOBS.input("noise_field"),
        checkpoint=JOBS.input("checkpoint"),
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
