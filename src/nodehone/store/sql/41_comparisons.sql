-- Paired differences between methods on one backbone, and between backbones under one method.
-- The `axis` says which of the two are the rivals; the other is `held` fixed. P-values are adjusted
-- over a `family`: the pairs of one cell and metric within one league, or between two.
CREATE TEMP TABLE paired_replicates AS
WITH entrants AS (
    SELECT replicates.*, axis,
           CASE axis WHEN 'method' THEN method ELSE backbone END AS rival,
           CASE axis WHEN 'method' THEN backbone ELSE method END AS held,
           unranked_because IS NULL AS ranked, CASE axis WHEN 'method' THEN origin END AS origin
    FROM stored.replicates
    LEFT JOIN stored.unranked USING (experiment, dataset, backbone, corruption, severity, method)
    LEFT JOIN stored.origins USING (experiment, dataset, backbone, method)
    CROSS JOIN (VALUES ('method'), ('backbone')) AS axes (axis)
    WHERE value IS NOT NULL
), pairs AS (
    SELECT axis, experiment, dataset, held, corruption, severity, metric, spread_over,
           one.rival, other.rival AS baseline, one.league, other.league AS baseline_league,
           one.ranked AND other.ranked AS ranked, list([one.id, other.id]) AS sides
    FROM entrants AS one
    JOIN entrants AS other
        USING (axis, experiment, dataset, held, corruption, severity, metric, spread_over, replicate)
    WHERE one.rival < other.rival AND one.origin IS NOT DISTINCT FROM other.origin
    GROUP BY ALL
)
SELECT *, row_number() OVER () AS pair FROM pairs;

CREATE TABLE stored.pairs AS
SELECT * EXCLUDE (sides), dense_rank() OVER (
           ORDER BY axis, experiment, dataset, held, corruption, severity, metric,
                    least(league, baseline_league), greatest(league, baseline_league)
       ) AS family
FROM paired_replicates;

-- store/inference.py fills this, after all scripts: read it through views only.
CREATE TABLE stored.pair_tests (
    pair BIGINT, difference DOUBLE, n BIGINT, covers VARCHAR, margin DOUBLE,
    simultaneous_margin DOUBLE, p_value DOUBLE, p_adjusted DOUBLE, significant BOOLEAN
);

CREATE VIEW stored.tested_pairs AS
WITH one_way AS (
    FROM stored.pairs JOIN stored.pair_tests USING (pair)
), both_ways AS (
    FROM one_way
    UNION ALL
    SELECT * REPLACE (
        baseline AS rival, rival AS baseline, baseline_league AS league, league AS baseline_league,
        0 - difference AS difference
    )
    FROM one_way
)
SELECT axis, experiment, dataset, held, corruption, severity, rival, baseline, metric, difference,
       difference - margin AS ci_low, difference + margin AS ci_high, p_adjusted,
       CASE WHEN significant AND ranked AND better IS NOT NULL THEN
           CASE WHEN (difference > 0) = (better = 'higher') THEN rival ELSE baseline END
       END AS winner,
       significant, p_value, difference - simultaneous_margin AS simultaneous_low,
       difference + simultaneous_margin AS simultaneous_high, n, spread_over, league,
       baseline_league, covers
FROM both_ways
LEFT JOIN stored.metrics ON metrics.name = both_ways.metric;

CREATE VIEW comparisons AS
SELECT experiment, dataset, held AS backbone, corruption, severity, rival AS method,
       * EXCLUDE (axis, experiment, dataset, held, corruption, severity, rival)
FROM stored.tested_pairs
WHERE axis = 'method';

CREATE VIEW backbone_comparisons AS
SELECT experiment, dataset, held AS method, corruption, severity, rival AS backbone,
       * EXCLUDE (axis, experiment, dataset, held, corruption, severity, rival)
FROM stored.tested_pairs
WHERE axis = 'backbone';
