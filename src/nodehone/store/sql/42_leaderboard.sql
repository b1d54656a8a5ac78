-- A ranked method is tied with the best unless it differs from every first of its league.
CREATE VIEW leaderboard AS
WITH against_best AS (
    SELECT experiment, dataset, backbone, corruption, severity, pair.method, metric,
           bool_and(significant) AS beaten
    FROM comparisons AS pair
    JOIN stored.standings AS best
        USING (experiment, dataset, backbone, corruption, severity, metric, league)
    WHERE best.method = pair.baseline AND best.rank = 1
    GROUP BY ALL
)
SELECT standings.*,
       CASE WHEN rank IS NOT NULL THEN rank = 1 OR beaten IS NOT TRUE END AS tied_with_best
FROM stored.standings
LEFT JOIN against_best USING (experiment, dataset, backbone, corruption, severity, method, metric);
