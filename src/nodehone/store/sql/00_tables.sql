-- What is read from files lives in the schema `stored`. The scripts after this one run in the
-- order of their names, once these tables are full, and make the public views.
CREATE SCHEMA stored;

CREATE TABLE stored.format (version INTEGER);

-- Every table, view and macro that the build made. Whatever else is in the file is the user's.
CREATE TABLE stored.objects (kind VARCHAR, schema_name VARCHAR, name VARCHAR);

CREATE TABLE stored.metrics (name VARCHAR, title VARCHAR, better VARCHAR, is_rate BOOLEAN);

CREATE TABLE stored.experiments (
    experiment VARCHAR, task VARCHAR, metrics VARCHAR[], config VARCHAR
);

CREATE TABLE stored.entries (
    experiment VARCHAR, position INTEGER, job VARCHAR, stage VARCHAR, output VARCHAR,
    dataset VARCHAR, ingest_job VARCHAR, split_kind VARCHAR, split INTEGER, backbone VARCHAR,
    recipe VARCHAR, seed INTEGER, corruption VARCHAR, method VARCHAR, roles VARCHAR,
    league VARCHAR, listed BOOLEAN
);

CREATE TABLE stored.records (
    job VARCHAR, status VARCHAR, reason VARCHAR, seconds DOUBLE, cpu_seconds DOUBLE,
    peak_memory_mb DOUBLE, versions VARCHAR, device VARCHAR, source_digest VARCHAR,
    output_checksum VARCHAR, finished_at TIMESTAMP, details VARCHAR
);

CREATE TABLE stored.conflicts (
    experiment VARCHAR, dataset VARCHAR, split INTEGER, backbone VARCHAR, seed INTEGER,
    corruption VARCHAR, severity DOUBLE, draw INTEGER, method VARCHAR, part VARCHAR,
    metric VARCHAR, kept DOUBLE, dropped DOUBLE, dropped_from VARCHAR
);

-- After a merge, the methods of a backbone that had differing predictions. Only those of one
-- `origin` are paired.
CREATE TABLE stored.origins (
    experiment VARCHAR, dataset VARCHAR, backbone VARCHAR, method VARCHAR, origin INTEGER
);

CREATE TABLE stored.metric_rows (
    job VARCHAR, severity DOUBLE, draw INTEGER, part VARCHAR, metric VARCHAR, value DOUBLE,
    reason VARCHAR
);

CREATE TABLE stored.jackknife_rows (
    job VARCHAR, severity DOUBLE, draw INTEGER, metric VARCHAR, changes FLOAT[]
);

CREATE TABLE stored.trial_rows (
    job VARCHAR, severity DOUBLE, draw INTEGER, step VARCHAR, trial INTEGER, params VARCHAR,
    value DOUBLE, selected BOOLEAN
);

CREATE TABLE stored.curve_rows (
    job VARCHAR, severity DOUBLE, draw INTEGER, part VARCHAR, curve VARCHAR, series VARCHAR,
    x DOUBLE, y DOUBLE, weight DOUBLE
);

CREATE TABLE stored.fit_rows (
    job VARCHAR, severity DOUBLE, draw INTEGER, step VARCHAR, params VARCHAR
);
