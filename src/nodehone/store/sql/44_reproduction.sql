-- store/papers.py fills this, after all scripts: read it through views only.
CREATE TABLE stored.published (
    position INTEGER, paper VARCHAR NOT NULL, source VARCHAR NOT NULL, experiment VARCHAR NOT NULL,
    dataset VARCHAR NOT NULL, backbone VARCHAR NOT NULL, corruption VARCHAR NOT NULL,
    severity DOUBLE NOT NULL, method VARCHAR NOT NULL, metric VARCHAR NOT NULL,
    published DOUBLE NOT NULL, tolerance DOUBLE NOT NULL, comparable BOOLEAN NOT NULL, note VARCHAR
);

CREATE VIEW reproduction AS
SELECT paper, dataset, method, metric, published, mean AS measured,
       CASE
           WHEN mean IS NULL THEN 'not run'
           WHEN NOT comparable THEN 'not comparable'
           WHEN round(abs(mean - published), 12) <= tolerance THEN 'reproduced'
           ELSE 'differs'
       END AS verdict,
       nullif(note, '') AS note, mean - published AS difference, tolerance, sd, n, experiment,
       backbone, corruption, severity, source, position
FROM stored.published
LEFT JOIN stored.standings
    USING (experiment, dataset, backbone, corruption, severity, method, metric)
ORDER BY position;
