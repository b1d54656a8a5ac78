"""How SCAR's node level responds to its two shares. Nothing is chosen from this."""

from nodehone.calibration.scar import SHARES
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis
from nodehone.pipeline.pipeline import Pipeline

_SHARES = [0.0, *(share for share in SHARES if 1e-4 <= share <= 0.1)]


@analysis("scar_sensitivity")
def scar_sensitivity(bench: Bench) -> None:
    """Test ECE at 20 bins against ``far``, in one series for each ``near`` that is not larger."""
    test = bench.labels("test")
    for cell in bench.cells():
        for place, near in enumerate(_SHARES):
            fars = _SHARES[place:]
            pipelines = (Pipeline.of({"scar": {"near": near, "far": far}}) for far in fars)
            outputs = (pipeline.apply(cell.untouched) for pipeline in pipelines)
            errors = [output.at(test).measure(["ece20"])["ece20"] for output in outputs]
            cell.add_curve("scar_sensitivity", fars, errors, series=repr(near))
