-- Test metrics averaged over draws, then over seeds. A replicate is a split; where an experiment
-- has only one split of a data set, it is a seed, and the spread says nothing about other splits.
CREATE TABLE stored.replicates AS
WITH by_seed AS (
    SELECT experiment, dataset, backbone, corruption, severity, method, league, metric,
           split, seed, avg(value) AS value
    FROM results
    WHERE part = 'test'
    GROUP BY ALL
), design AS (
    SELECT experiment, dataset,
           CASE WHEN count(DISTINCT split) > 1 THEN 'splits' ELSE 'seeds' END AS spread_over
    FROM by_seed
    GROUP BY ALL
), averaged AS (
    SELECT experiment, dataset, backbone, corruption, severity, method, league, metric, spread_over,
           CASE spread_over WHEN 'splits' THEN split ELSE seed END AS replicate, avg(value) AS value
    FROM by_seed
    JOIN design USING (experiment, dataset)
    GROUP BY ALL
)
SELECT *, row_number() OVER () AS id FROM averaged;

-- Without a jackknife, this stands in for what splits owe to the test nodes that they share.
CREATE TABLE stored.split_overlap AS
SELECT experiment, dataset,
       sum((details ->> 'test')::DOUBLE)
       / sum((details ->> 'train')::DOUBLE + (details ->> 'val')::DOUBLE) AS overlap
FROM runs
WHERE stage = 'split' AND status = 'done'
GROUP BY ALL;

-- A task's own script, numbered 30 to 39, may list methods here that must not be ranked.
-- Each has one row, so the first reason stands.
CREATE TABLE stored.unranked (
    experiment VARCHAR, dataset VARCHAR, backbone VARCHAR, corruption VARCHAR, severity DOUBLE,
    method VARCHAR, unranked_because VARCHAR
);
