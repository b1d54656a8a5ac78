-- store/papers.py fills this, after all scripts: read it through views only. A claim with a
-- `baseline` expects a `higher` or `lower` metric. One without is that coverage `holds` or `breaks`.
CREATE TABLE stored.claims (
    position INTEGER, paper VARCHAR NOT NULL, claim VARCHAR NOT NULL, experiment VARCHAR NOT NULL,
    dataset VARCHAR NOT NULL, corruption VARCHAR NOT NULL, severity DOUBLE NOT NULL,
    metric VARCHAR NOT NULL, backbone VARCHAR NOT NULL, method VARCHAR NOT NULL,
    baseline_backbone VARCHAR, baseline VARCHAR, expect VARCHAR NOT NULL, published DOUBLE,
    comparable BOOLEAN NOT NULL, note VARCHAR, control VARCHAR, lacking VARCHAR, difference DOUBLE,
    ci_low DOUBLE, ci_high DOUBLE, n BIGINT, covers VARCHAR
);

CREATE VIEW stored.judged_leads AS
WITH leads AS (
    SELECT claims.*,
           CASE expect WHEN 'higher' THEN ci_low ELSE -ci_high END AS least_lead,
           CASE expect WHEN 'higher' THEN ci_high ELSE -ci_low END AS greatest_lead,
           comparable AND greatest_lead < abs(published) AS falls_short,
           coalesce(own.unranked_because, rival.unranked_because,
                    CASE WHEN n = 1 THEN 'one run' END) AS flaw
    FROM stored.claims
    LEFT JOIN stored.unranked AS own
        USING (experiment, dataset, backbone, corruption, severity, method)
    -- A baseline's faulty coverage may be the very thing that is claimed.
    LEFT JOIN (
        SELECT experiment, dataset, backbone AS baseline_backbone, corruption, severity,
               method AS baseline, unranked_because
        FROM stored.unranked
        WHERE unranked_because = 'untrained'
    ) AS rival USING (experiment, dataset, baseline_backbone, corruption, severity, baseline)
    WHERE expect IN ('higher', 'lower')
)
SELECT position, difference AS measured, ci_low, ci_high, n, covers,
       coalesce(flaw, CASE WHEN falls_short AND 0 BETWEEN least_lead AND greatest_lead
                           THEN 'smaller than published' END) AS remark,
       CASE
           WHEN difference IS NULL THEN 'not run'
           WHEN flaw IS NOT NULL THEN 'inconclusive'
           WHEN greatest_lead < 0 THEN 'contradicted'
           WHEN least_lead <= 0 THEN 'inconclusive'
           WHEN falls_short THEN 'smaller than published'
           ELSE 'supported'
       END AS verdict
FROM leads;

-- The rule and the band are those of `coverage_checks`. Within a band of over two points, coverage
-- that seems to hold shows nothing. Nor can any band show that coverage never breaks.
CREATE VIEW stored.judged_coverages AS
WITH gaps AS (
    SELECT position, expect, mean - expected AS gap, band, standings.n,
           mean - expected BETWEEN -band - 1e-12 AND band + 0.01 AS holds
    FROM stored.claims
    LEFT JOIN stored.standings
        USING (experiment, dataset, backbone, corruption, severity, method, metric)
    LEFT JOIN stored.coverage_checks
        USING (experiment, dataset, backbone, corruption, severity, method)
    WHERE expect IN ('holds', 'breaks')
)
SELECT position, gap AS measured, gap - band AS ci_low, gap + band AS ci_high, n,
       CASE WHEN gap IS NOT NULL THEN 'calibration sets' END AS covers,
       CASE
           WHEN gap IS NULL THEN 'not run'
           WHEN holds AND (band > 0.02 OR expect = 'breaks') THEN 'inconclusive'
           WHEN holds = (expect = 'holds') THEN 'supported'
           ELSE 'contradicted'
       END AS verdict
FROM gaps;

-- Full sets and infinite intervals cover everything, so they lift any conditional coverage. A
-- claim's `control` has as many of them, and its gain shows how much of the lead they explain.
CREATE VIEW stored.claim_controls AS
WITH means AS (
    SELECT position, standings.method, standings.metric, mean
    FROM stored.claims
    JOIN stored.standings USING (experiment, dataset, backbone, corruption, severity)
    WHERE control <> ''
)
SELECT position,
       any_value(mean) FILTER (means.method = claims.method AND means.metric = 'trivial_share')
           AS trivial_share,
       any_value(mean) FILTER (means.method = control AND means.metric = claims.metric)
       - any_value(mean) FILTER (means.method = baseline AND means.metric = claims.metric)
           AS control_gain,
       bool_or(means.metric = 'interval_length') AS of_intervals
FROM stored.claims
JOIN means USING (position)
GROUP BY position;

CREATE VIEW claims AS
SELECT paper, claim, dataset, published, measured, judged.ci_low, judged.ci_high, verdict,
       nullif(concat_ws(
           '; ',
           CASE WHEN verdict = 'not run' THEN 'needs ' || nullif(lacking, '') END,
           remark,
           printf('%.0f%% of its ', 100 * trivial_share)
               || CASE WHEN of_intervals THEN 'intervals are infinite' ELSE 'sets are full' END,
           CASE WHEN control <> baseline THEN
               'the control ' || control || printf(' gains %+.1f', 100 * control_gain)
           END,
           nullif(note, '')
       ), '') AS note,
       metric, expect, judged.n, judged.covers, experiment, corruption, severity, backbone, method,
       nullif(baseline_backbone, '') AS baseline_backbone, nullif(baseline, '') AS baseline,
       comparable, position, trivial_share, control_gain
FROM stored.claims
JOIN (FROM stored.judged_leads UNION ALL BY NAME FROM stored.judged_coverages) AS judged
    USING (position)
LEFT JOIN stored.claim_controls USING (position)
ORDER BY position;
