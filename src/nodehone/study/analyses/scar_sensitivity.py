"""How SCAR's node level responds to its two shares. Nothing is chosen from this."""

from nodehone.calibration.scar import SHARES, scar
from nodehone.metrics.calibration import ece
from nodehone.study.bench import Bench
from nodehone.study.task import analysis

_SHARES = [0.0, *(share for share in SHARES if 1e-4 <= share <= 0.1)]


@analysis("scar_sensitivity")
def scar_sensitivity(bench: Bench) -> None:
    """Test ECE at 20 bins against ``far``, in one series for each ``near`` that is not larger."""
    test = bench.labels("test")
    for cell in bench.cells():
        for place, near in enumerate(_SHARES):
            fars = _SHARES[place:]
            outputs = (cell.untouched.call(scar, {"near": near, "far": far}) for far in fars)
            errors = [ece(probs[test.index], test.values, bins=20) for probs in outputs]
            cell.add_curve("scar_sensitivity", fars, errors, series=repr(near))
