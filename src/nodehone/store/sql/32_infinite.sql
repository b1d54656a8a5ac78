-- An infinite length is stored as NULL, which a mean skips, so it would flatter the method.
INSERT INTO stored.unranked
SELECT DISTINCT experiment, dataset, backbone, corruption, severity, method, 'infinite intervals'
FROM results
ANTI JOIN stored.unranked USING (experiment, dataset, backbone, corruption, severity, method)
WHERE part = 'test' AND metric = 'interval_length' AND reason LIKE '%came to inf';
