rule noise_field:
    """Store the seed and the scales that regenerate a corruption's draws."""
    input:
        dataset=JOBS.input("dataset"),
        split=JOBS.input("split"),
    output:
        RESULTS + "/{job,noise_fields/.+}.npz",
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
