-- Is a method's mean coverage what it promises? Cells draw their calibration sets independently, so
-- their standard errors add in squares. The band is four of them; edges that arrive bring two
-- calibration nodes at once, which earns a further 0.005.
CREATE TABLE stored.coverage_checks AS
WITH cells AS (
    SELECT experiment, dataset, backbone, corruption, severity, method, league, split, seed, draw,
           any_value(value) FILTER (metric = 'coverage') AS coverage,
           any_value(value) FILTER (metric = 'expected_coverage') AS expected,
           any_value(value) FILTER (metric = 'coverage_error') AS error
    FROM results
    WHERE part = 'test' AND metric IN ('coverage', 'expected_coverage', 'coverage_error')
    GROUP BY ALL
), pooled AS (
    SELECT experiment, dataset, backbone, corruption, severity, method, league,
           avg(coverage) AS coverage, avg(expected) AS expected,
           4 * sqrt(sum(error * error)) / count(error)
               + CASE any_value(config) ->> 'arrival' WHEN 'edges' THEN 0.005 ELSE 0 END AS band
    FROM cells
    JOIN stored.experiments USING (experiment)
    WHERE error IS NOT NULL
    GROUP BY experiment, dataset, backbone, corruption, severity, method, league
)
-- Ties lift a valid method a little. Far above, it would win on conditional coverage unfairly.
SELECT *, CASE WHEN coverage < expected - band - 1e-12 THEN 'under-covers'
               WHEN coverage > expected + band + 0.01 THEN 'over-covers'
               ELSE 'holds' END AS verdict
FROM pooled;

CREATE VIEW coverage_checks AS FROM stored.coverage_checks;

INSERT INTO stored.unranked
SELECT experiment, dataset, backbone, corruption, severity, method, verdict
FROM coverage_checks
ANTI JOIN stored.unranked USING (experiment, dataset, backbone, corruption, severity, method)
WHERE verdict <> 'holds';
