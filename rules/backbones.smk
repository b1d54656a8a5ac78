rule search:
    """Choose a backbone's options on the validation nodes of one split."""
    input:
        dataset=JOBS.input("dataset"),
        split=JOBS.input("split"),
        noise_field=JOBS.input("noise_field"),  # for a recipe that sees OOD data
    output:
        RESULTS + "/{job,searches/.+}.parquet",
    log:
        LOG,
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
        gpu=JOBS.gpus,
    params:
        command=JOBS.command,
    shell:
        RUN


rule train:
    """Train a backbone on clean features, and freeze it."""
    input:
        dataset=JOBS.input("dataset"),
        split=JOBS.input("split"),
        noise_field=JOBS.input("noise_field"),  # for a recipe that sees OOD data
        search=JOBS.input("search"),  # if its options are searched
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
