-- A shifted validation set can prefer a network that has hardly left its random start. One such
-- run among a backbone's splits and seeds is enough: its mean is then not that of the method.
INSERT INTO stored.unranked
SELECT DISTINCT experiment, dataset, backbone, corruption, severity, method, 'untrained'
FROM stored.replicates
SEMI JOIN (
    SELECT experiment, dataset, backbone
    FROM runs
    JOIN stored.experiments USING (experiment)
    WHERE task = 'shift' AND stage = 'train' AND coalesce(
        TRY_CAST(details ->> 'best_epoch' AS INTEGER),
        list_min(TRY_CAST(details ->> '$.members[*].best_epoch' AS INTEGER[]))
    ) <= 5
) USING (experiment, dataset, backbone);
