"""Which labels, or which interval, hold the truth with the stated probability?"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from nodehone.conformal import chains
from nodehone.conformal.jackknife import decision_jackknives, set_jackknives
from nodehone.conformal.outcomes import Outcomes, draw_splits, true_scores
from nodehone.conformal.procedure import Calibration, Deciding, Procedure
from nodehone.conformal.scores import SetScores
from nodehone.core.errors import InapplicableError, InputError
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints, OpenFraction
from nodehone.data.splitting import draw_by_chance
from nodehone.evaluation.bench import Bench, Cell
from nodehone.evaluation.schema import BackboneChoice, Choice, Experiment, HowMany, Trials
from nodehone.evaluation.task import ChainSetup, league_by_labels, task
from nodehone.metrics.coverage import coverage_error, coverage_sd
from nodehone.metrics.groups import group_coverage, node_groups
from nodehone.metrics.jackknife import jackknife_of_mean
from nodehone.metrics.slabs import SLAB_METRICS

UNGUARANTEED = "no guarantee"
_USUAL_CALIBRATION_SIZE = 1_000
_SLOPE_REPEATS = 10  # enough to see how a metric moves with the level

CalibrationKind = Literal["uniform", "stratified", "clean", "val"]


class SetsExperiment(Experiment):
    """The keys that both conformal tasks have."""

    backbones: list[BackboneChoice] = Field([BackboneChoice(name="gcn")], min_length=1)
    trials: Trials = 50
    miscoverage: OpenFraction = 0.1
    calibration_size: HowMany | None = None


class ConformalExperiment(SetsExperiment):
    """The split is CF-GNN's: the 70% that is left is the pool of calibration and test nodes."""

    split: Choice = Choice.model_validate({"name": "random", "train": 0.2, "val": 0.1})
    calibration: CalibrationKind = "uniform"
    test_size: HowMany = 2_000
    repeats: HowMany = 100
    slab_directions: HowMany = 100


def league_of(setup: ChainSetup, guaranteed: bool) -> str:
    """Only a refiner or a score gains from training labels; a kernel reads just their homophily."""
    if not guaranteed or any(Trait.NO_GUARANTEE in step.method.traits for step in setup.chain):
        return UNGUARANTEED
    return league_by_labels(setup)


def _league(setup: ChainSetup) -> str:
    uniform = setup.options.get("calibration", "uniform") == "uniform"
    return league_of(setup, uniform and setup.split.exchangeable)


def _check(setup: ChainSetup, experiment: ConformalExperiment) -> None:
    if experiment.calibration == "val":
        raise InputError(
            'calibration is "val", but the validation labels have already stopped the training '
            'and tuned the methods, which voids the guarantee; use "uniform".'
        )
    if experiment.calibration == "stratified" and setup.recipe.regression:
        raise InputError('calibration is "stratified", which needs classes; use "uniform".')
    if experiment.calibration == "clean" and 0 not in (experiment.corruption.severities or [0]):
        raise InputError('calibration is "clean", so add 0 to corruption.severities.')


@task(
    "conformal",
    slots=chains.CONFORMAL_SLOTS,
    metrics=(
        *("set_size", "interval_length", "coverage", "worst_slab_coverage"),
        *("worst_homophily_coverage", "singleton_hit", "trivial_share", "ess"),
        *("worst_class_coverage", "decided_share", "decided_error"),
    ),
    recipe="planetoid",
    regression_recipe="regression",
    schema=ConformalExperiment,
    league=_league,
    check=_check,
    needs=("embeddings",),
    complete=lambda chain, regression: chains.completed(chain, regression=regression),
)
def evaluate(
    bench: Bench,
    *,
    miscoverage: float = 0.1,
    calibration: CalibrationKind = "uniform",
    calibration_size: int | None = None,
    test_size: int = 2_000,
    repeats: int = 100,
    slab_directions: int = 100,
) -> None:
    """Scores and kernel are fixed first. Only then is the pool divided, ``repeats`` times."""
    dataset, pool = bench.dataset, bench.split.test
    sizes = _sizes(len(pool), calibration_size, test_size)
    strata = dataset.labels[pool] if calibration == "stratified" else None
    groups = node_groups(dataset, pool, bench.seed("groups"))
    if not dataset.target.is_values:
        groups["class"] = dataset.labels
    clean = None
    for cell in bench.cells():
        scores, procedure = _prepare(cell, miscoverage)
        rng, extra = rng_of(cell, "splits"), bench.split.extra
        in_order = partial(draw_by_chance, pool, extra, rng) if "chance" in extra else None
        nodes, test = draw_splits(pool, *sizes, repeats, rng, strata, in_order)
        true = true_scores(scores, dataset.labels, pool)
        if cell.condition.severity == 0:
            clean = true
        source = clean if calibration == "clean" and clean is not None else true
        divisions = _Divisions(cell, scores, true, nodes, source[nodes], test)
        if isinstance(procedure, Deciding):  # sets of one class are no rivals to those that cover
            _add_decisions(divisions, procedure)
            continue
        outcomes = _add_sets(divisions, procedure, miscoverage)
        if outcomes.served.any():
            _add_law(cell, outcomes, procedure, sizes, miscoverage)
            _add_slabs(cell, outcomes, slab_directions)
            _add_groups(cell, outcomes, groups)


@dataclass(frozen=True, eq=False)
class _Divisions:
    """A cell's pool, divided R times into calibration ``nodes`` and ``test`` nodes."""

    cell: Cell
    scores: SetScores
    true: Floats
    nodes: Ints
    node_scores: Floats
    test: Ints

    def calibration(self, repeats: int | None = None) -> Calibration:
        nodes, labels = self.nodes[:repeats], self.cell.bench.dataset.labels
        return Calibration.sorted(nodes, self.node_scores[:repeats], labels[nodes])

    def outcomes(self, procedure: Procedure, level: float, repeats: int | None = None) -> Outcomes:
        test, rng = self.test[:repeats], rng_of(self.cell, "draws")
        thresholds = procedure.thresholds(self.calibration(repeats), test, level, rng)
        return Outcomes.of(self.scores, self.true, test, thresholds, self.cell.bench.dataset.labels)


def _add_sets(divisions: _Divisions, procedure: Procedure, miscoverage: float) -> Outcomes:
    cell, count = divisions.cell, divisions.nodes.shape[1]
    outcomes, spread = divisions.outcomes(procedure, miscoverage), label_spread(cell.bench)

    def metrics_at(level: float) -> dict[str, float]:
        return divisions.outcomes(procedure, level, _SLOPE_REPEATS).metrics(spread)

    cell.add_metrics("test", outcomes.metrics(spread))
    cell.add_metrics("test", {"tied_share": outcomes.tied_share(divisions.calibration())})
    cell.add_jackknives(set_jackknives(outcomes, metrics_at, miscoverage, count, spread))
    return outcomes


def _add_decisions(divisions: _Divisions, procedure: Deciding) -> None:
    def metrics_at(level: float) -> dict[str, float]:
        other = replace(procedure, max_error=level)
        return divisions.outcomes(other, level, _SLOPE_REPEATS).decisions()

    outcomes = divisions.outcomes(procedure, procedure.max_error)
    divisions.cell.add_metrics("test", outcomes.decisions())
    divisions.cell.add_jackknives(decision_jackknives(outcomes, metrics_at, procedure.max_error))


def rng_of(cell: Cell, *purpose: str | int) -> np.random.Generator:
    """The same generator for every method in this cell."""
    condition = cell.condition
    return np.random.default_rng(cell.bench.seed(*purpose, condition.severity, condition.draw))


def label_spread(bench: Bench) -> float:
    return float(bench.labels("test").values.std()) or np.nan


def _sizes(pool: int, calibration_size: int | None, test_size: int) -> tuple[int, int]:
    count = calibration_size or max(1, min(_USUAL_CALIBRATION_SIZE, pool // 2))
    if count >= pool:
        raise InapplicableError(
            f"Calibration takes {count} nodes, but the pool has {pool}, so nothing is left to "
            "test; lower `calibration_size`, or give the split a larger test share."
        )
    return count, min(test_size, pool - count)


def _prepare(cell: Cell, miscoverage: float) -> tuple[SetScores, Procedure]:
    """All that comes before the split. Its inputs hold no label of the pool."""
    pipeline = cell.fit_chain(miscoverage=miscoverage)
    output = pipeline.apply(cell.untouched)
    if all(m.name == chains.SPLIT for m in pipeline.methods if m.slot == "conformal"):
        size = chains.mean_size(output.scores, cell.bench.labels("val"), miscoverage)
        name = "finite_length" if cell.bench.dataset.target.is_values else "set_size"
        cell.add_metrics("val", {name: size})
    return output.scores, output.procedure


def _add_law(
    cell: Cell, outcomes: Outcomes, procedure: Procedure, sizes: tuple[int, int], miscoverage: float
) -> None:
    coverages = outcomes.coverages
    expected = procedure.expected_coverage_of(outcomes.thresholds, sizes[0], miscoverage)
    error = coverage_error(coverages, coverage_sd(expected, *sizes))
    cell.add_metrics("test", {"expected_coverage": expected, "coverage_error": error})
    cell.add_metrics("test", {"calibration_size": sizes[0], "test_size": sizes[1]})
    # Only where a split's test nodes share one threshold is the whole law known.
    series = "one threshold" if outcomes.thresholds.value.shape[1] == 1 else "own thresholds"
    cell.add_curve("coverage_by_repeat", np.arange(len(coverages)), coverages, series=series)


def _add_slabs(cell: Cell, outcomes: Outcomes, directions: int) -> None:
    """Slabs lie in the backbone's own embeddings, so every method faces the same ones."""
    name = next(name for name in ("embeddings", "values", "logits") if name in cell.untouched)
    points, rng = cell.untouched[name], rng_of(cell, "slabs")
    axes = rng.standard_normal((directions, points.shape[1])).astype(points.dtype)
    for metric, in_worst_slab in SLAB_METRICS.items():
        members, hits = [], []
        for split, served in enumerate(outcomes.served):
            nodes, covered = outcomes.test[split, served], outcomes.covered[split, served]
            if len(inside := in_worst_slab(axes @ points[nodes].T, covered)):
                members.append(nodes[inside])
                hits.append(covered[inside])
        rate = float(np.mean([own.mean() for own in hits])) if hits else np.nan
        cell.add_metrics("test", {metric: rate})
        if hits:
            changes = jackknife_of_mean(np.concatenate(hits), np.concatenate(members))
            cell.add_jackknives({metric: changes})


def _add_groups(cell: Cell, outcomes: Outcomes, groups: dict[str, Ints]) -> None:
    tested, covered = outcomes.test[outcomes.served], outcomes.covered[outcomes.served]
    for name, members in groups.items():
        group, coverage, nodes = group_coverage(members, tested, covered)
        cell.add_curve("coverage_by_group", group, coverage, series=name, weight=nodes)
        cell.add_metrics("test", {f"worst_{name}_coverage": min(coverage, default=np.nan)})
        if len(group):
            worst = members[tested] == group[coverage.argmin()]
            changes = jackknife_of_mean(covered[worst], tested[worst])
            cell.add_jackknives({f"worst_{name}_coverage": changes})
