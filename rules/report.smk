rule leaderboard:
    """Render an experiment's leaderboard from the database."""
    input:
        database=JOBS.input("database"),
    output:
        markdown=report(RESULTS + "/{job,leaderboards/.+}.md", category="Leaderboards"),
        csv=report(RESULTS + "/{job,leaderboards/.+}.csv", category="Leaderboards"),
        latex=report(RESULTS + "/{job,leaderboards/.+}.tex", category="Leaderboards"),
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
        database=JOBS.input("database"),
    output:
        captions=RESULTS + "/{job,figures/.+}.json",
        gallery=report(
            directory(RESULTS + "/.state/{job,figures/.+}"),
            patterns=["{name}.png", "{name}.md"],
            category="Figures",
            subcategory=JOBS.experiment,
        ),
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
