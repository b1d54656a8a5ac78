rule report:
    """Render the whole study as one HTML file, from the database."""
    input:
        database=JOBS.input("database"),
    output:
        RESULTS + "/{job,report}.html",
    log:
        LOG,
    group:
        JOBS.group
    threads: JOBS.threads
    resources:
        mem_mb=JOBS.mem_mb,
        runtime=JOBS.minutes,
    params:
        key=JOBS.key,
        command=JOBS.command,
    shell:
        RUN
