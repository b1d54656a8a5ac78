"""Does accuracy survive deep propagation?"""

import json
from typing import Annotated

from annotated_types import MinLen

from nodehone.core.types import Fraction, Positive, PositiveCount
from nodehone.evaluation.analyses._sweep import sweep
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis
from nodehone.kernels.recurrence import Reaction, Setting


@analysis("depth")
def depth(
    bench: Bench,
    *,
    steps: Annotated[tuple[PositiveCount, ...], MinLen(1)] = (1, 2, 3, 5, 10, 20, 40, 70, 100),
    restart: Annotated[tuple[Fraction, ...], MinLen(1)] = (0.0, 0.1),
    sharpen: tuple[Positive, ...] = (16.0, 200.0),
) -> None:
    """Test accuracy after each number of ``steps``, for APPNP, PPR-Prob and PtS. Nothing is tuned.

    The curve is ``depth``. A series is a JSON object of ``method``, ``restart`` and ``sharpen``.
    """
    test = bench.labels("test")
    depths = sorted(set(steps))
    families = (
        ("logits", Reaction.NONE, {0.0: "appnp"}),
        ("probs", Reaction.SHARPEN, {0.0: "ppr_prob", **dict.fromkeys(sharpen, "pts")}),
    )
    for cell in bench.cells():
        inputs = cell.untouched
        for anchor, reaction, method_at in families:
            lines = {
                (rate, strength): [Setting.restarting(rate, k, strength) for k in depths]
                for rate in restart
                for strength in method_at
            }
            settings = [setting for line in lines.values() for setting in line]
            scores = sweep(inputs["graph"], inputs[anchor], reaction, settings, test)
            for (rate, strength), line in lines.items():
                series = {"method": method_at[strength], "restart": rate, "sharpen": strength}
                accuracies = [scores[setting] for setting in line]
                cell.add_curve("depth", depths, accuracies, series=json.dumps(series))
