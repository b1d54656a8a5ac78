"""Does the coverage still hold as the graph grows?"""

from collections.abc import Iterator

import numpy as np

from nodehone.conformal import chains
from nodehone.conformal.arrival import Arrival, Growth, grow
from nodehone.conformal.outcomes import Outcomes, true_scores
from nodehone.core.dataset import UNLABELLED, Dataset
from nodehone.core.errors import InapplicableError, InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.roles import Labels
from nodehone.core.types import Ints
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
from nodehone.pipeline.inputs import method_inputs
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline

_DRAWN = ("coverage", "set_size", "singleton_hit", "interval_length")


class InductiveExperiment(SetsExperiment):
    """``calibration_size`` counts what arrives, nodes or edges."""

    split: Choice = Choice(name="growing")
    arrival: Arrival = "nodes"
    orders: HowMany = 15
    checkpoints: HowMany = 10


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
) -> None:
    """At each checkpoint of each order, test every pool node that has arrived since calibration."""
    split, initial = bench.split, bench.split.extra["visible"]
    budget = calibration_size or len(split.train)
    for cell in bench.cells():
        data = bench.corrupted(cell.condition)
        # Every step is fitted on the initial graph, so none has seen what arrives later.
        first = _inputs(bench, data, initial, data.graph.subgraph(initial), bench.seed())
        pipeline, measured = cell.fit_chain(first, miscoverage), []
        for order in range(orders):
            rng = rng_of(cell, "arrival", order)
            grown = grow(data.graph, initial, split.test, arrival, budget, rng)
            measured.append(list(_follow(bench, data, pipeline, grown, checkpoints, rng)))
        _store(cell, measured, miscoverage)


def _follow(
    bench: Bench,
    data: Dataset,
    pipeline: Pipeline,
    grown: Growth,
    checkpoints: int,
    rng: np.random.Generator,
) -> Iterator[dict[str, float]]:
    """The metrics at each checkpoint of one order of arrival."""
    labels, miscoverage = data.labels[grown.nodes], pipeline.miscoverage
    pool = np.flatnonzero(np.isin(grown.nodes, bench.split.test))
    early = grown.node_times[pool] <= grown.calibrated_at
    known, later = Labels(pool[early], labels[pool[early]]), pool[~early]
    seed = int(rng.integers(2**32))

    def output_at(time: int) -> Output:
        return pipeline.apply(_inputs(bench, data, *grown.at(time), seed))

    stale = None if pipeline.rescores else output_at(grown.calibrated_at).calibration(known)
    for output in map(output_at, grown.checkpoints(checkpoints).tolist()):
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
        yield {
            **Outcomes.of(output.scores, true, test, thresholds).metrics(label_spread(bench)),
            "expected_coverage": procedure.expected_coverage(len(known), miscoverage),
            "calibration_size": len(known),
        }


def _inputs(bench: Bench, data: Dataset, present: Ints, graph: Graph, seed: int) -> Inputs:
    """The frozen backbone's output on ``graph``, whose first nodes are the initial ones."""
    blank = np.full(len(present), np.nan if data.is_regression else UNLABELLED)
    features = data.features[present]
    backbone = bench.backbone.on(Dataset(features, blank, graph))
    given = Inputs().with_values(graph=graph, features=features, backbone=backbone)
    train, val = (
        Labels(bench.split.extra["visible"].searchsorted(known.index), known.values)
        for known in map(bench.labels, ("train", "val"))
    )
    given = given.with_values(**backbone.readouts(seed))
    return method_inputs(given, seed=seed, regression=data.is_regression, train=train, val=val)


def _store(cell: Cell, measured: list[list[dict[str, float]]], miscoverage: float) -> None:
    """``measured`` has the metrics of each order at each checkpoint."""
    tables = {
        name: np.array([[metrics[name] for metrics in order] for order in measured])
        for name in measured[0][0]
    }
    cell.add_metrics("test", {name: table.mean() for name, table in tables.items()})
    coverage, count = tables["coverage"], tables["calibration_size"].mean()
    over_time = coverage.mean(axis=0)
    lawful_sd = np.sqrt(miscoverage * (1 - miscoverage) / (count + 2))
    cell.add_metrics(
        "test",
        {
            "coverage_deviation": np.abs(over_time - (1 - miscoverage)).max(),
            "final_coverage": over_time[-1],
            "coverage_error": coverage_error(coverage.mean(axis=1), lawful_sd),
        },
    )
    arrived = np.linspace(0, 1, len(over_time) + 1)[1:]
    for name in _DRAWN:
        if name in tables:
            cell.add_curve("growth", arrived, tables[name].mean(axis=0), series=name)
