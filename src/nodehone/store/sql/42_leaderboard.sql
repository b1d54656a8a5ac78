-- A method is tied with the best if a test could not tell it from a first of its league. Where
-- there was no test, `tied_with_best` is NULL.
CREATE VIEW leaderboard AS
WITH against_best AS (
    SELECT experiment, dataset, backbone, corruption, severity, pair.method, metric,
           bool_and(significant) FILTER (p_adjusted IS NOT NULL) AS beaten
    FROM comparisons AS pair
    JOIN stored.standings AS best
        USING (experiment, dataset, backbone, corruption, severity, metric, league)
    WHERE best.method = pair.baseline AND best.rank = 1
    GROUP BY ALL
)
SELECT standings.*,
       CASE WHEN rank IS NOT NULL THEN rank = 1 OR NOT beaten END AS tied_with_best
FROM stored.standings
LEFT JOIN against_best USING (experiment, dataset, backbone, corruption, severity, method, metric);
