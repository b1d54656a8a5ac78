rule download:
    """Fetch and check a data set's files. Compute nodes often have no network."""
    output:
        RESULTS + "/{job,receipts/.+}.json",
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


rule ingest:
    """Turn the files into one graph, stored as plain arrays."""
    input:
        receipt=JOBS.input("receipt"),  # of a data set that is downloaded
    output:
        RESULTS + "/{job,graphs/.+}.npz",
    log:
        LOG,
    group:
        JOBS.group
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
    params:
        command=JOBS.command,
    shell:
        RUN


rule split:
    """Give the nodes their roles."""
    input:
        dataset=JOBS.input("dataset"),
    output:
        RESULTS + "/{job,splits/.+}.npz",
    log:
        LOG,
    group:
        JOBS.group
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
    params:
        command=JOBS.command,
    shell:
        RUN
