rule evaluate:
    """Tune one method on validation nodes and score it, at every severity and draw."""
    input:
        dataset=JOBS.input("dataset"),
        split=JOBS.input("split"),
        noise_field=JOBS.input("noise_field"),
        checkpoint=JOBS.input("checkpoint"),
        prediction=JOBS.input("prediction"),
        embeddings=JOBS.input("embeddings"),  # if the task or a method reads them
        prefix=JOBS.input("prefix"),  # the shard that holds a chain's shared steps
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
        dataset=JOBS.input("dataset"),
        split=JOBS.input("split"),
        noise_field=JOBS.input("noise_field"),
        checkpoint=JOBS.input("checkpoint"),
        prediction=JOBS.input("prediction"),
        embeddings=JOBS.input("embeddings"),  # if the analysis or a method reads them
        methods=JOBS.input("methods"),  # their shards, if the analysis applies them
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
