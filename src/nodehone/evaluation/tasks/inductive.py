"""Does the coverage still hold as the graph grows?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Gt, Le, MinLen
from pydantic import Field

from nodehone.conformal import chains
from nodehone.conformal.arrival import Arrival, grow
from nodehone.conformal.jackknife import set_jackknives
from nodehone.conformal.outcomes import Outcomes, true_scores
from nodehone.conformal.procedure import Calibration
from nodehone.conformal.timeline import Timeline
from nodehone.core.dataset import Dataset
from nodehone.core.errors import InapplicableError, InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints
from nodehone.data.corruption import CORRUPTIONS
from nodehone.evaluation.bench import Bench, Cell
from nodehone.evaluation.schema import Choice, HowMany
from nodehone.evaluation.task import ChainSetup, task
from nodehone.evaluation.tasks.conformal import (
    SetsExperiment,
    label_spread,
    league_of,
    rng_of,
)
from nodehone.metrics.coverage import coverage_error
from nodehone.metrics.jackknife import BUCKETS, Jackknives
from nodehone.pipeline.inputs import method_inputs
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline

_DRAWN = ("coverage", "set_size", "singleton_hit", "interval_length", "declined_share")
_MATRIX_ROWS = 100

Share = Annotated[float, Gt(0), Le(1)]


class InductiveExperiment(SetsExperiment):
    """``calibration_size`` counts what arrives, nodes or edges, as do ``calibration_sizes``.

    ``times`` replace the evenly spaced checkpoints; each is a share of what arrives later.
    """

    split: Choice = Choice(name="growing")
    arrival: Arrival = "nodes"
    orders: HowMany = 15
    checkpoints: HowMany = 10
    times: Annotated[list[Share], MinLen(1)] | None = None
    calibration_sizes: list[HowMany] = Field([])


def _league(setup: ChainSetup) -> str:
    arrival = setup.options.get("arrival", "nodes")
    return league_of(setup, f"arriving_{arrival}" in setup.chain[-1].method.traits)


def _check(setup: ChainSetup, experiment: InductiveExperiment) -> None:
    if setup.split.name != "growing":
        raise InputError(
            f'The split "{setup.split.name}" trains on the whole graph, so nothing is left to '
            'arrive; use "growing".'
        )
    corruption = CORRUPTIONS.get(experiment.corruption.kind, "corruption.kind")
    if corruption.resplit:
        raise InputError(
            f"The corruption {corruption.name} decides for itself which nodes training sees; "
            "choose one that leaves the split alone."
        )


@task(
    "inductive",
    slots=chains.GROWTH_SLOTS,
    metrics=(
        *("coverage_deviation", "coverage", "final_coverage"),
        *("coverage_on_arrival", "coverage_at_best_time"),
        *("set_size", "interval_length", "singleton_hit"),
    ),
    recipe="planetoid",
    regression_recipe="regression",
    schema=InductiveExperiment,
    league=_league,
    check=_check,
    needs=("backbone",),
    complete=lambda chain, regression: chains.completed(
        chain, regression=regression, procedure=chains.NODEEX
    ),
    shares_steps=False,
)
def evaluate(
    bench: Bench,
    *,
    miscoverage: float,
    arrival: Arrival,
    calibration_size: int | None,
    orders: int,
    checkpoints: int,
    times: list[float] | None = None,
    calibration_sizes: Sequence[int] = (),
) -> None:
    """At each checkpoint of each order, test every pool node that has arrived since calibration."""
    initial = bench.split.extra["visible"]
    shares = np.unique(times) if times else np.linspace(0, 1, checkpoints + 1)[1:]
    for cell in bench.cells():
        data = bench.corrupted(cell.condition)
        # Every step is fitted on the initial graph, so none has seen what arrives later.
        first = _inputs(bench, data, initial, data.graph.subgraph(initial), bench.seed())
        follow = partial(_follow, cell, data, cell.fit_chain(first, miscoverage), arrival)
        budget = calibration_size or len(bench.split.train)
        histories = [follow(order, budget, shares) for order in range(orders)]
        _add_growth(cell, histories, shares, miscoverage)
        _add_jackknives(cell, histories, miscoverage)
        _add_times(cell, [history.timeline for history in histories], shares)
        for size in calibration_sizes:
            _add_size(cell, size, [follow(order, size, np.ones(1)) for order in range(orders)])


class History(NamedTuple):
    """One order of arrival: the metrics at each checkpoint, and what became of each node."""

    metrics: list[dict[str, float]]
    jackknives: list[Jackknives]
    timeline: Timeline


def _follow(
    cell: Cell,
    data: Dataset,
    pipeline: Pipeline,
    arrival: Arrival,
    order: int,
    budget: int,
    shares: Floats,
) -> History:
    bench, rng = cell.bench, rng_of(cell, "arrival", order)
    grown = grow(data.graph, bench.split.extra["visible"], bench.split.test, arrival, budget, rng)
    labels, miscoverage = data.labels[grown.nodes], pipeline.miscoverage
    pool = np.flatnonzero(np.isin(grown.nodes, bench.split.test))
    early = grown.node_times[pool] <= grown.calibrated_at
    known, later = Labels(pool[early], labels[pool[early]]), pool[~early]
    seed = int(rng.integers(2**32))

    def output_at(time: int) -> Output:
        return pipeline.apply(_inputs(bench, data, *grown.at(time), seed))

    stale = None if pipeline.rescores else output_at(grown.calibrated_at).calibration(known)
    outcomes, metrics, jackknives = [], [], []
    for output in map(output_at, grown.steps_at(shares).tolist()):
        present, procedure = len(output.prediction), output.procedure
        test = later[later < present][None]
        if test.size == 0:
            raise InapplicableError(
                "No test node has arrived by the first checkpoint; lower `checkpoints` or "
                "`calibration_size`."
            )
        true = true_scores(output.scores, labels, pool[pool < present])
        calibration = stale or output.calibration(known)
        thresholds = procedure.thresholds(calibration, test, miscoverage, rng)
        outcomes.append(Outcomes.of(output.scores, true, test, thresholds))
        metrics.append(
            {
                **outcomes[-1].metrics(label_spread(bench)),
                "expected_coverage": procedure.expected_coverage(len(known), miscoverage),
                "calibration_size": len(known),
            }
        )
        metrics_at = partial(_metrics_at, cell, output, calibration, true, test)
        in_whole_graph = replace(outcomes[-1], test=grown.nodes[test])
        jackknives.append(
            set_jackknives(in_whole_graph, metrics_at, miscoverage, len(known), label_spread(bench))
        )
    return History(metrics, jackknives, Timeline.of(outcomes))


def _metrics_at(
    cell: Cell, output: Output, calibration: Calibration, true: Floats, test: Ints, level: float
) -> dict[str, float]:
    thresholds = output.procedure.thresholds(calibration, test, level, rng_of(cell, "draws"))
    return Outcomes.of(output.scores, true, test, thresholds).metrics(label_spread(cell.bench))


def _inputs(bench: Bench, data: Dataset, present: Ints, graph: Graph, seed: int) -> Inputs:
    """The frozen backbone's output on ``graph``, whose first nodes are the initial ones."""
    blank = np.full(len(present), data.target.unlabelled)
    features = data.features[present]
    backbone = bench.backbone.on(Dataset(features, blank, graph))
    given = Inputs().with_values(graph=graph, features=features, backbone=backbone)
    train, val = (
        Labels(bench.split.extra["visible"].searchsorted(known.index), known.values)
        for known in map(bench.labels, ("train", "val"))
    )
    given = given.with_values(**backbone.readouts(seed))
    return method_inputs(given, data.target, seed=seed, train=train, val=val)


def _tables(histories: list[History]) -> dict[str, Floats]:
    """Each metric by order and checkpoint. It is NaN where every node was declined."""
    names = dict.fromkeys(name for h in histories for metrics in h.metrics for name in metrics)
    return {
        name: np.array([[metrics.get(name, np.nan) for metrics in h.metrics] for h in histories])
        for name in names
    }


def _mean(values: Any, axis: int | None = None) -> Any:
    """The mean of what is not NaN, and NaN if nothing is."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.sum(values, axis, where=known) / known.sum(axis)


def _add_growth(cell: Cell, histories: list[History], shares: Floats, miscoverage: float) -> None:
    tables = _tables(histories)
    cell.add_metrics("test", {name: _mean(table) for name, table in tables.items()})
    for name in _DRAWN:
        if name in tables:
            cell.add_curve("growth", shares, _mean(tables[name], 0), series=name)
    if "coverage" not in tables:
        return
    over_time, by_order = (_mean(tables["coverage"], axis) for axis in (0, 1))
    lawful_sd = np.sqrt(miscoverage * (1 - miscoverage) / (tables["calibration_size"].mean() + 2))
    cell.add_metrics(
        "test",
        {
            "coverage_deviation": np.nanmax(np.abs(over_time - (1 - miscoverage))),
            "final_coverage": over_time[-1],
            "coverage_error": coverage_error(by_order[~np.isnan(by_order)], lawful_sd),
        },
    )


def _add_jackknives(cell: Cell, histories: list[History], miscoverage: float) -> None:
    """They average as the metrics do. The deviation's is that of coverage at the worst time."""
    absent = np.full(BUCKETS, np.nan)
    tables = {
        name: np.array([[own.get(name, absent) for own in h.jackknives] for h in histories])
        for name in {name for h in histories for own in h.jackknives for name in own}
    }
    found = {name: _mean(tables[name].reshape(-1, BUCKETS), 0) for name in sorted(tables)}
    if "coverage" in tables:
        over_time = _mean(tables["coverage"], 0)
        deviations = _mean(_tables(histories)["coverage"], 0) - (1 - miscoverage)
        worst = np.nanargmax(np.abs(deviations))
        found["coverage_deviation"] = np.copysign(1, deviations[worst]) * over_time[worst]
        found["final_coverage"] = over_time[-1]
    cell.add_jackknives(found)


def _add_times(cell: Cell, timelines: list[Timeline], shares: Floats) -> None:
    """Coverage with one time a node, and a sample of the first order's matrix."""
    delays, rng = np.arange(len(shares)), rng_of(cell, "times")
    diagonals = _mean([[t.coverage_at(t.arrivals + d) for d in delays] for t in timelines], 0)
    cell.add_curve("coverage_by_delay", delays, diagonals)
    cell.add_metrics(
        "test",
        {
            "coverage_on_arrival": diagonals[0],
            "coverage_at_drawn_time": _mean([t.coverage_at(t.drawn_times(rng)) for t in timelines]),
            "coverage_at_best_time": _mean([t.coverage_at(t.best_times()) for t in timelines]),
        },
    )
    matrix = timelines[0].covered
    rows = np.unique(np.linspace(0, len(matrix) - 1, _MATRIX_ROWS).round().astype(int))
    for share, column in zip(shares, matrix[rows].T, strict=True):
        cell.add_curve("coverage_matrix", rows, column, series=f"{share:g}")


def _add_size(cell: Cell, size: int, histories: list[History]) -> None:
    """One point of the sweep over calibration sizes, on the final graph."""
    tables = _tables(histories)
    points = {name: _mean(tables[name]) for name in _DRAWN if name in tables}
    if "coverage" in tables and len(histories) > 1:
        points["coverage_sd"] = np.std(tables["coverage"], ddof=1)
    nodes = tables["calibration_size"].mean()
    for name, value in points.items():
        cell.add_curve("calibration_sweep", [size], [value], series=name, weight=[nodes])
