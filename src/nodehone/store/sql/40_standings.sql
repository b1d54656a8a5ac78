-- Methods are ranked within their league. Rounding keeps the order of a sum from breaking a tie.
CREATE TABLE stored.standings AS
WITH summary AS (
    SELECT experiment, dataset, backbone, corruption, severity, method, league, metric, spread_over,
           avg(value) AS mean, stddev_samp(value) AS sd, count(value) AS n
    FROM stored.replicates
    GROUP BY ALL
), scored AS (
    SELECT summary.*, unranked_because,
           CASE WHEN unranked_because IS NULL THEN
               round(CASE better WHEN 'higher' THEN mean WHEN 'lower' THEN -mean END, 12)
           END AS merit
    FROM summary
    LEFT JOIN stored.unranked USING (experiment, dataset, backbone, corruption, severity, method)
    LEFT JOIN stored.metrics ON metrics.name = summary.metric
)
SELECT experiment, dataset, backbone, corruption, severity, method, metric, mean, sd, n,
       CASE WHEN merit IS NOT NULL THEN rank() OVER (
           PARTITION BY experiment, dataset, backbone, corruption, severity, metric, league
           ORDER BY merit DESC NULLS LAST
       ) END AS rank,
       league, spread_over, unranked_because
FROM scored;
