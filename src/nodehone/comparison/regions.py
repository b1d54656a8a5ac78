"""Choosing how sets or intervals are made: the procedure by rule, and the score by their size."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nodehone.comparison.attempts import Attempt, Trying
from nodehone.comparison.options import Rival
from nodehone.comparison.selection import Round, after, candidate_of
from nodehone.conformal.chains import CLASSWISE, SPLIT
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.conformal.scores import Band
from nodehone.core.chain import Chain, Step
from nodehone.core.method import METHODS
from nodehone.core.roles import Labels
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Array, Floats, Ints
from nodehone.pipeline.output import Output
from nodehone.stats import nodes as node_stats
from nodehone.store.recommendation import CHOSEN, LOST, TIED

_MARGIN = 0.02  # a score's few settings are tuned on the nodes that judge it
_TIED_SHARE, _FEWEST_TIED = 0.02, 4
_SURE = 1e-6  # ties at so low a score make no set larger


def regions_of(output: Output, calibration: Labels, nodes: Ints | None = None) -> Array:
    """The caller words the warning for too few calibration nodes."""
    with ignoring_warnings(CalibrationSizeWarning):
        return output.regions(output.calibration(calibration), nodes)


def size_of(regions: Array) -> float:
    """The mean size of sets, or the median length of intervals, as in a study."""
    if regions.dtype == bool:
        return np.count_nonzero(regions) / len(regions)
    return float(np.median(np.maximum(regions[:, 1] - regions[:, 0], 0)))


def procedure_for(trying: Trying, rows: Floats) -> Chain:
    """Nothing for plain split conformal prediction. ``rows`` are the judges' predictions."""
    if trying.problem.kind == "values":
        return ()
    classwise = trying.goal.uneven if trying.options.classwise is None else trying.options.classwise
    options = {"smoothed": True} if _has_ties(rows, trying.judges) else {}
    if not classwise and not options:
        return ()
    return (Step(METHODS.get(CLASSWISE if classwise else SPLIT), options),)


def _has_ties(rows: Floats, truth: Labels) -> bool:
    """Whether many nodes share a score. All of them would fall on one side of the threshold."""
    scores = 1 - rows[np.arange(len(truth)), truth.values]
    counts = np.unique(scores[scores > _SURE], return_counts=True)[1]
    return bool(counts.max(initial=0) >= max(_TIED_SHARE * len(truth), _FEWEST_TIED))


def choose_score(trying: Trying, rivals: list[Rival], before: Attempt) -> Round:
    procedure = procedure_for(trying, before.output.prediction[trying.judges.index])
    measure = partial(_measured, trying, plain=not procedure)
    attempts: list[Attempt] = []
    for attempt in trying.attempts("score", after(before, rivals), before, procedure, measure):
        if not attempts:
            winner, bar = attempt, (1 - _MARGIN) * attempt.val_size
        elif attempt.val_size < bar:
            winner, bar = attempt, attempt.val_size
        attempts.append(attempt.let_go())

    metric = "interval_length" if trying.problem.kind == "values" else "set_size"
    candidates = []
    for attempt in attempts:
        figures: dict[str, Any] = {}
        if attempt.pipeline is not None:
            figures = dict(zip(("value", "ci_low", "ci_high"), attempt.size, strict=True))
            figures |= zip(("verdict", "why"), _verdict(attempt, winner), strict=True)
            figures["choice_value"] = attempt.val_size
        candidates.append(candidate_of("score", attempt, metric, **figures))
    return Round(attempts, candidates, winner)


def _verdict(attempt: Attempt, winner: Attempt) -> tuple[str, str]:
    if attempt.name == winner.name:
        return CHOSEN, f"No other score is over {_MARGIN:.0%} smaller on the validation nodes."
    if attempt.val_size > (1 + _MARGIN) * winner.val_size > 0:
        return LOST, f"{attempt.val_size / winner.val_size - 1:.0%} larger than with {winner.name}."
    return TIED, f"About as large as with {winner.name}."


def _measured(trying: Trying, attempt: Attempt, *, plain: bool) -> Attempt:
    output, judges, truth = attempt.output, trying.judges, trying.truth
    scores, miscoverage = output.scores, trying.options.miscoverage
    true, nodes = scores.of(truth.index, truth.values), trying.problem.untrained
    if not plain:
        size = (size_of(regions_of(output, truth)[nodes]), np.nan, np.nan)
    elif isinstance(scores, Band):
        width = float(np.median((scores.high - scores.low)[nodes]))
        radii = node_stats.threshold_range(true, miscoverage)
        value, low, high = (max(width + 2 * radius, 0) for radius in radii)
        size = (value, low, high)
    else:
        size = node_stats.set_size(scores.matrix[nodes], true, miscoverage)
    return replace(attempt, size=size, val_size=size_of(regions_of(output, judges, judges.index)))
