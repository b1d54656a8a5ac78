-- Ranks across graphs. A `contest` is one league, backbone, severity and metric. Mean ranks compare
-- only if all are over the same graphs, so a method enters if it is ranked on every one of them.
CREATE TABLE stored.places AS
WITH ranked AS (
    SELECT *, dense_rank() OVER (
        ORDER BY experiment, backbone, corruption, severity, metric, league
    ) AS contest
    FROM stored.standings
    WHERE rank IS NOT NULL
), complete AS (
    SELECT *, count(DISTINCT dataset) OVER (PARTITION BY contest) AS datasets
    FROM ranked
    QUALIFY datasets > 1 AND count(*) OVER (PARTITION BY contest, method) = datasets
)
SELECT contest, experiment, backbone, corruption, severity, metric, league, dataset, method,
       rank() OVER (PARTITION BY contest, dataset ORDER BY rank)
       + (count(*) OVER (PARTITION BY contest, dataset, rank) - 1) / 2 AS place
FROM complete
QUALIFY count(*) OVER (PARTITION BY contest, dataset) > 1;

-- store/inference.py fills this, after all scripts: read it through views only.
CREATE TABLE stored.rank_tests (contest BIGINT, critical_difference DOUBLE, friedman_p DOUBLE);

CREATE VIEW mean_ranks AS
SELECT experiment, backbone, corruption, severity, method, metric, league,
       avg(place) AS mean_rank, count(*) AS datasets, critical_difference, friedman_p
FROM stored.places
JOIN stored.rank_tests USING (contest)
GROUP BY ALL;
