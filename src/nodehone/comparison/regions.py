"""Choosing how sets or intervals are made: the procedure by rule, and the score by their size."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nodehone.comparison.attempts import Attempt, Search, SetFigures
from nodehone.comparison.options import Rival
from nodehone.comparison.selection import Round, after, candidate_of
from nodehone.comparison.setup import Setup
from nodehone.conformal.chains import CLASSWISE, SPLIT
from nodehone.conformal.procedure import Calibration
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.conformal.scores import Band
from nodehone.core.chain import Chain, Step
from nodehone.core.method import METHODS
from nodehone.core.parallel import in_parallel
from nodehone.core.roles import Labels
from nodehone.core.target import Target
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Array, Bools, Floats, Ints
from nodehone.pipeline.output import Output
from nodehone.stats import nodes as node_stats
from nodehone.store.recommendation import CHOSEN, LOST, TIED

_MARGIN = 0.02  # a score's few settings are tuned on the nodes that judge it
_TIED_SHARE, _FEWEST_TIED = 0.02, 4
_SCORES_AT_ONCE = 2**22
_SURE = 1e-6  # ties at so low a score make no set larger


def regions_of(output: Output, calibration: Labels, nodes: Ints | None = None) -> Array:
    return regions_from(output, output.calibration(calibration), nodes)


def regions_from(
    output: Output,
    calibration: Calibration,
    nodes: Ints | None = None,
    with_prediction: bool = True,
) -> Array:
    """A set also holds the predicted class, which only adds to its coverage.

    The caller words the warning for too few calibration nodes.
    """
    with ignoring_warnings(CalibrationSizeWarning):
        regions = output.regions(calibration, nodes)
    if with_prediction and regions.dtype == bool:
        rows = output.prediction if nodes is None else output.prediction[nodes]
        regions[np.arange(len(rows)), rows.argmax(axis=1)] = True
    return regions


def without_limits(regions: Array, nodes: Bools) -> Array:
    """A copy in which these nodes have a full set, or an infinite interval."""
    return np.where(nodes[:, None], True if regions.dtype == bool else [-np.inf, np.inf], regions)


def covers(regions: Array, labels: Array) -> Bools:
    if regions.dtype == bool:
        return regions[np.arange(len(labels)), labels]
    return (regions[:, 0] <= labels) & (labels <= regions[:, 1])


def size_of(regions: Array, weights: Floats | None = None) -> float:
    """The mean size of sets, or the median length of intervals, as in a study."""
    if regions.dtype == bool:
        return float(np.average(np.count_nonzero(regions, axis=1), weights=weights))
    lengths = np.maximum(regions[:, 1] - regions[:, 0], 0)
    if weights is None:
        return float(np.median(lengths))
    return float(np.quantile(lengths, 0.5, weights=weights, method="inverted_cdf"))


def size_metric(target: Target) -> str:
    return "interval_length" if target.is_values else "set_size"


def _procedure_for(setup: Setup, prediction: Floats) -> Chain:
    """Nothing for plain split conformal prediction."""
    if setup.problem.target.is_values:
        return ()
    classwise, scored = setup.is_classwise, setup.scorer.truth
    options = {"smoothed": True} if _has_ties(prediction[scored.index], scored) else {}
    if not classwise and not options:
        return ()
    return (Step(METHODS.get(CLASSWISE if classwise else SPLIT), options),)


def _has_ties(rows: Floats, truth: Labels) -> bool:
    """Whether many nodes share a score. All of them would fall on one side of the threshold."""
    scores = 1 - rows[np.arange(len(truth)), truth.values]
    counts = np.unique(scores[scores > _SURE], return_counts=True)[1]
    return bool(counts.max(initial=0) >= max(_TIED_SHARE * len(truth), _FEWEST_TIED))


def choose_score(search: Search, rivals: list[Rival], before: Attempt) -> Round:
    procedure = _procedure_for(search.setup, before.output.prediction)
    measure = partial(_measured, search.setup, plain=not procedure)
    attempts: list[Attempt] = []
    for attempt in search.attempts("score", after(before, rivals), before, procedure, measure):
        if not attempts:
            winner, bar = attempt, (1 - _MARGIN) * attempt.sets.val_size
        elif attempt.sets.val_size < bar:
            winner, bar = attempt, attempt.sets.val_size
        attempts.append(attempt.released())
        del attempt  # or its scores would outlive the next attempt
    metric, candidates = size_metric(search.setup.problem.target), []
    for attempt in attempts:
        figures: dict[str, Any] = {}
        if attempt.pipeline is not None:
            figures = dict(zip(("value", "ci_low", "ci_high"), attempt.sets.size, strict=True))
            figures |= zip(("verdict", "why"), _verdict(attempt, winner), strict=True)
            figures["choice_value"] = attempt.sets.val_size
        candidates.append(candidate_of("score", attempt, metric, **figures))
    return Round(attempts, candidates, winner)


def _verdict(attempt: Attempt, winner: Attempt) -> tuple[str, str]:
    if attempt.name == winner.name:
        return CHOSEN, f"No other score is over {_MARGIN:.0%} smaller on the validation nodes."
    if (own := attempt.sets.val_size) > (1 + _MARGIN) * winner.sets.val_size > 0:
        return LOST, f"{own / winner.sets.val_size - 1:.0%} larger than with {winner.name}."
    return TIED, f"About as large as with {winner.name}."


def _measured(setup: Setup, attempt: Attempt, *, plain: bool) -> Attempt:
    output, scored, test = attempt.output, setup.scorer.truth, setup.test
    scores, miscoverage = output.scores, setup.options.miscoverage
    true, nodes = scores.of(test.index, test.values), setup.sized
    if not plain or test.weight is not None or test.group is not None:
        size = (size_of(regions_of(output, test)[nodes]), np.nan, np.nan)
    elif isinstance(scores, Band):
        width = float(np.median((scores.high - scores.low)[nodes]))
        radii = node_stats.threshold_range(true, miscoverage)
        value, low, high = (max(width + 2 * radius, 0) for radius in radii)
        size = (value, low, high)
    else:
        size = _set_size(scores.matrix, output.prediction, nodes, true, miscoverage)
    covered = covers(regions_of(output, test, scored.index), scored.values)
    val_size = size_of(regions_of(output, scored, scored.index), scored.weight)
    coverage = float(np.average(covered, weights=scored.weight))
    return replace(attempt, sets=SetFigures(val_size, size, coverage))


def _set_size(
    scores: Floats, probs: Floats, nodes: Ints, true: Floats, miscoverage: float
) -> node_stats.Estimate:
    """The mean size of the sets of ``nodes``. Each holds its predicted class."""

    def size_in(part: Ints) -> node_stats.Estimate:
        rows = scores[part]
        rows[np.arange(len(part)), probs[part].argmax(axis=1)] = -np.inf
        return node_stats.set_size(rows, true, miscoverage)

    parts = np.array_split(nodes, 1 + len(nodes) * scores.shape[1] // _SCORES_AT_ONCE)
    shares = np.array([len(part) / len(nodes) for part in parts])
    value, low, high = (shares @ np.array(in_parallel(size_in, parts))).tolist()
    return value, low, high
