CREATE VIEW results AS
SELECT experiment, task, dataset, split, backbone, seed, corruption, severity, draw, method,
       part, metric, value, reason, split_kind, recipe, roles, league
FROM stored.entries
JOIN stored.experiments USING (experiment)
JOIN stored.metric_rows USING (job)
WHERE listed;

CREATE VIEW jackknives AS
SELECT experiment, task, dataset, split, backbone, seed, corruption, severity, draw, method,
       metric, changes
FROM stored.entries
JOIN stored.experiments USING (experiment)
JOIN stored.jackknife_rows USING (job)
WHERE listed;

CREATE VIEW trials AS
SELECT experiment, task, dataset, split, backbone, seed, corruption, severity, draw, method,
       trial, params, value, selected, step
FROM stored.entries
JOIN stored.experiments USING (experiment)
JOIN stored.trial_rows USING (job);

CREATE VIEW parameters AS
SELECT experiment, task, dataset, split, backbone, seed, corruption, severity, draw, method,
       step, params
FROM stored.entries
JOIN stored.experiments USING (experiment)
JOIN stored.fit_rows USING (job)
WHERE listed;

CREATE VIEW curves AS
SELECT experiment, task, dataset, split, backbone, seed, corruption, severity, draw, method,
       part, curve, series, x, y, weight
FROM stored.entries
JOIN stored.experiments USING (experiment)
JOIN stored.curve_rows USING (job)
WHERE listed OR stage = 'analyse';

CREATE VIEW runs AS
SELECT experiment, stage, dataset, split, backbone, seed, corruption, method,
       run.status, run.reason, run.seconds, run.cpu_seconds,
       run.peak_memory_mb, run.versions, run.device, run.source_digest,
       ingest.output_checksum AS data_checksum, run.finished_at, run.details, entry.job, output
FROM stored.entries AS entry
JOIN stored.records AS run ON run.job = entry.job
LEFT JOIN stored.records AS ingest ON ingest.job = entry.ingest_job;

CREATE VIEW conflicts AS FROM stored.conflicts;
