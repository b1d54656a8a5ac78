rule leaderboard:
    """Render an experiment's leaderboard from the database."""
    input:
        JOBS.inputs,
    output:
        multiext(RESULTS + "/{job,leaderboards/.+}", ".md", ".csv", ".tex"),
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


rule figures:
    """Render its figures and tables from the database, and list them with their captions."""
    input:
        JOBS.inputs,
    output:
        RESULTS + "/{job,figures/.+}.json",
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
