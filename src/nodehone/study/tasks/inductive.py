"""Does the coverage still hold as the graph grows?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nodehone.conformal import chains, growth
from nodehone.conformal.arrival import Arrival, Growth, grow
from nodehone.conformal.outcomes import Outcomes, true_scores
from nodehone.conformal.procedure import Calibration
from nodehone.core.chain import Chain, Step
from nodehone.core.dataset import UNLABELLED, Dataset
from nodehone.core.errors import InapplicableError, InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.roles import Labels
from nodehone.core.types import Ints
from nodehone.data.corruption import CORRUPTIONS
from nodehone.metrics.coverage import coverage_error
from nodehone.study.bench import Bench, Cell
from nodehone.study.schema import Choice, HowMany
from nodehone.study.task import Entrant, task
from nodehone.study.tasks.conformal import (
    SetsExperiment,
    fit_score,
    label_spread,
    league_of,
    rng_of,
)
from nodehone.tuning.fitting import advance, apply_method

_DEFAULT = growth.nodeex.__name__
_DRAWN = ("coverage", "set_size", "singleton_hit", "interval_length")


class InductiveExperiment(SetsExperiment):
    """``calibration_size`` counts what arrives, nodes or edges."""

    split: Choice = Choice(name="growing")
    arrival: Arrival = "nodes"
    orders: HowMany = 15
    checkpoints: HowMany = 10


def _completed(chain: Chain, regression: bool) -> Chain:
    return chains.completed(chain, regression=regression, procedure=_DEFAULT)


def _league(entrant: Entrant) -> str:
    last = _completed(entrant.chain, entrant.recipe.regression)[-1].method
    return league_of(entrant, f"arriving_{entrant.options.get('arrival', 'nodes')}" in last.traits)


def _check(entrant: Entrant, experiment: InductiveExperiment) -> None:
    _completed(entrant.chain, entrant.recipe.regression)
    if entrant.split.name != "growing":
        raise InputError(
            f'The split "{entrant.split.name}" trains on the whole graph, so nothing is left to '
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
    stages=chains.GROWTH_STAGES,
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
    split = bench.split
    chain = _completed((*bench.shared_steps, *bench.steps), bench.dataset.is_regression)
    budget = calibration_size or len(split.train)
    for cell in bench.cells():
        data = bench.corrupted(cell.condition)
        run = _Run(cell, data, chain, miscoverage).fitted()
        measured = []
        for order in range(orders):
            rng = rng_of(cell, "arrival", order)
            grown = grow(data.graph, split.extra["visible"], split.test, arrival, budget, rng)
            measured.append(list(run.follow(grown, checkpoints, rng)))
        _store(cell, measured, miscoverage)


@dataclass(frozen=True)
class _Run:
    """One chain on one version of the data."""

    cell: Cell
    data: Dataset
    chain: Chain
    miscoverage: float

    def fitted(self) -> "_Run":
        """Every step is fitted on the initial graph, so none has seen what arrives later."""
        initial = self.cell.bench.split.extra["visible"]
        inputs = self._inputs(initial, self.data.graph.subgraph(initial), self.cell.bench.seed())
        *predictors, score, last = self.chain
        steps = []
        for step in predictors:
            steps.append(Step(step.method, self.cell.fit(step, inputs)))
            inputs = advance(step.method, inputs, steps[-1].options)
        inputs = chains.for_scoring(inputs, self.miscoverage)
        steps.append(fit_score(self.cell, score, inputs, self.miscoverage))
        return replace(self, chain=(*steps, last))

    def follow(
        self, grown: Growth, checkpoints: int, rng: np.random.Generator
    ) -> Iterator[dict[str, float]]:
        """The metrics at each checkpoint of one order of arrival."""
        bench, (*predictors, score, last) = self.cell.bench, self.chain
        labels = self.data.labels[grown.nodes]
        pool = np.flatnonzero(np.isin(grown.nodes, bench.split.test))
        early = grown.node_times[pool] <= grown.calibrated_at
        nodes, later = pool[early], pool[~early]
        seed = int(rng.integers(2**32))
        keeps_threshold = growth.KEEPS_THRESHOLD in last.method.traits
        calibration = None
        for time in [grown.calibrated_at] * keeps_threshold + list(grown.checkpoints(checkpoints)):
            present, graph = grown.at(time)
            inputs = self._inputs(present, graph, seed)
            for step in predictors:
                inputs = advance(step.method, inputs, step.options)
            inputs = chains.for_scoring(inputs, self.miscoverage)
            scores = chains.scores_of(score.method, inputs, score.options)
            true = true_scores(scores, labels, pool[pool < len(present)])
            if calibration is None or not keeps_threshold:
                calibration = Calibration.sorted(nodes, true[nodes])
            if time == grown.calibrated_at:
                continue
            test = later[later < len(present)][None]
            if test.size == 0:
                raise InapplicableError(
                    "No test node has arrived by the first checkpoint; lower `checkpoints` or "
                    "`calibration_size`."
                )
            procedure = apply_method(last.method, inputs, last.options)
            thresholds = procedure.thresholds(calibration, test, self.miscoverage, rng)
            yield {
                **Outcomes.of(scores, true, test, thresholds).metrics(label_spread(bench)),
                "expected_coverage": procedure.expected_coverage(len(nodes), self.miscoverage),
                "calibration_size": len(nodes),
            }

    def _inputs(self, present: Ints, graph: Graph, seed: int) -> Inputs:
        """The frozen backbone's output on ``graph``, whose first nodes are the initial ones."""
        bench = self.cell.bench
        blank = np.full(len(present), np.nan if self.data.is_regression else UNLABELLED)
        dataset = Dataset(self.data.features[present], blank, graph)
        backbone = bench.backbone.on(dataset)
        readouts = backbone.readouts(seed)
        inputs = Inputs().with_values(
            graph=graph, features=dataset.features, backbone=backbone, seed=seed
        )
        for role in ("train", "val"):
            known = bench.labels(role)
            index = bench.split.extra["visible"].searchsorted(known.index)
            inputs = inputs.with_values(
                **{role: Labels(index, known.values), f"{role}_index": index}
            )
        outputs = readouts.pop("logits")
        if self.data.is_regression:
            return inputs.with_values(values=outputs, **readouts)
        inputs = inputs.with_logits(outputs)
        if "probs" in readouts:
            inputs = inputs.with_probs(readouts["probs"]).with_values(raw_logits=outputs)
        return inputs.with_values(**readouts)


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
