-- A network that kept its first epoch has hardly left its random start. One such run among a
-- backbone's splits and seeds is enough: its mean is then not that of the method. A shifted
-- validation set favours such networks, and the recipes for it take steps a tenth as long.
INSERT INTO stored.unranked
SELECT DISTINCT experiment, dataset, backbone, corruption, severity, method, 'untrained'
FROM stored.replicates
SEMI JOIN (
    SELECT experiment, dataset, backbone
    FROM runs
    JOIN stored.experiments USING (experiment)
    WHERE stage = 'train' AND coalesce(
        TRY_CAST(details ->> 'best_epoch' AS INTEGER),
        list_min(TRY_CAST(details ->> '$.members[*].best_epoch' AS INTEGER[]))
    ) <= CASE task WHEN 'shift' THEN 5 ELSE 1 END
) USING (experiment, dataset, backbone);
