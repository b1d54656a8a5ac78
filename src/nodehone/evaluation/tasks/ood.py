"""Which nodes are unlike the training data?"""

from typing import Annotated

import numpy as np
from annotated_types import MinLen
from pydantic import Field, TypeAdapter, field_validator

from nodehone.core.errors import InputError
from nodehone.core.types import Bools, Floats, Ints
from nodehone.data.corruption import CLEAN, CORRUPTIONS
from nodehone.data.corruptions.ood_held_out import LAST_KNOWN_YEAR, OOD_PART
from nodehone.evaluation.bench import Bench, Cell
from nodehone.evaluation.schema import BackboneChoice, CorruptionChoice, Experiment, HowMany, Text
from nodehone.evaluation.task import ChainSetup, league_by_labels, task
from nodehone.metrics.detection import detection_scores
from nodehone.metrics.jackknife import jackknives
from nodehone.ood.chains import OOD_SLOTS, check_scores
from nodehone.pipeline.output import Output

_HISTOGRAM_BINS = 40
_HISTOGRAM_TAIL = 0.005  # the outer bins take in these shares, so outliers do not set the scale
_ROC_POINTS = 101


class OODChoice(CorruptionChoice):
    """Every seed has a draw of its own, so one for each is enough."""

    kind: Text = "ood_structure"
    draws: HowMany = 1


class OODExperiment(Experiment):
    backbones: Annotated[list[BackboneChoice], MinLen(1)] = Field([BackboneChoice(name="gcn")])
    corruption: OODChoice = Field(default=OODChoice(), validate_default=True)

    @field_validator("corruption")
    @classmethod
    def _with_reference(cls, choice: OODChoice) -> OODChoice:
        """Add the severity at which the ordinary nodes are scored, below all the others."""
        known = CORRUPTIONS.entries().get(choice.kind)
        if known is None:
            return choice  # refused later, with the nearest name
        reference = 0.0
        if choice.kind == "ood_year":
            year = (choice.model_extra or {}).get("last_known", LAST_KNOWN_YEAR)
            reference = TypeAdapter(float).validate_python(year)
        severities = sorted({reference, *(choice.severities or known.severities)})
        if choice.kind == CLEAN or severities[0] < reference or len(severities) == 1:
            raise ValueError(
                "the task ood needs nodes to detect, so name a corruption such as ood_structure, "
                f"with severities above {reference:g}"
            )
        return choice.model_copy(update={"severities": severities})


def _league(setup: ChainSetup) -> str:
    return "saw OOD data" if setup.recipe.exposed else league_by_labels(setup)


def _check(setup: ChainSetup, experiment: Experiment) -> None:
    check_scores(setup.chain)


@task(
    "ood",
    slots=OOD_SLOTS,
    metrics=("auroc", "aupr_in", "aupr_out", "fpr95_id_positive", "id_accuracy"),
    recipe="gnnsafe",
    schema=OODExperiment,
    league=_league,
    check=_check,
)
def evaluate(bench: Bench) -> None:
    """Test nodes in the first cell are ordinary; each later severity has nodes to detect.

    No step is fitted again on those, not even a refiner or a calibrator.
    """
    reference, *cells = bench.cells()
    pipeline, test = reference.fit_chain(), bench.labels("test")
    ordinary = pipeline.apply(reference.untouched)
    clean = _scores(ordinary)
    changes = CORRUPTIONS.get(bench.noise_field.kind).changes
    for cell in cells:
        if cell.condition.severity == reference.condition.severity:
            continue
        scores = _scores(pipeline.apply(cell.untouched)) if changes else clean
        sets = _ood_sets(cell)
        unusual = {name: scores[nodes] for name, nodes in sets.items()}
        _add_metrics(cell, clean[test.index], unusual, [test.index, *sets.values()])
        cell.score_unshifted(ordinary, test)
        _add_curves(cell, clean[test.index], unusual)


def _scores(output: Output) -> Floats:
    assert output.ood_scores is not None
    return output.ood_scores


def _ood_sets(cell: Cell) -> dict[str, Ints]:
    """The split's OOD parts, or else all nodes; a corruption may mark only some as ``scored``."""
    bench = cell.bench
    parts = bench.split.extra.items()
    sets = {name.removeprefix(OOD_PART): n for name, n in parts if name.startswith(OOD_PART)}
    if not sets:
        return {"all": np.arange(bench.dataset.num_nodes)}
    scored = bench.corrupted(cell.condition).attributes.get("scored")
    if scored is not None:
        sets = {name: nodes[scored[nodes]] for name, nodes in sets.items()}
    if not all(map(len, sets.values())):
        raise InputError(
            f"{bench.noise_field.kind} has no node to detect at severity "
            f"{cell.condition.severity:g}; change its `severities` or its options."
        )
    return sets


def _add_metrics(
    cell: Cell, ordinary: Floats, unusual: dict[str, Floats], node_sets: list[Ints]
) -> None:
    def score(kept: Bools, *kept_of_sets: Bools) -> dict[str, float]:
        sets = zip(unusual, kept_of_sets, strict=True)
        return _metrics(ordinary[kept], {name: unusual[name][own] for name, own in sets})

    cell.add_metrics("test", _metrics(ordinary, unusual))
    cell.add_jackknives(jackknives(score, *node_sets))


def _metrics(ordinary: Floats, unusual: dict[str, Floats]) -> dict[str, float]:
    """Several sets give the mean of their metrics, and each its own as ``auroc:ES``."""
    by_set = {name: detection_scores(ordinary, scores) for name, scores in unusual.items()}
    each = list(by_set.values())
    metrics = {key: float(np.mean([own[key] for own in each])) for key in each[0]}
    if len(by_set) > 1:
        metrics |= {f"{key}:{name}": own[key] for name, own in by_set.items() for key in own}
    return metrics


def _add_curves(cell: Cell, ordinary: Floats, unusual: dict[str, Floats]) -> None:
    from sklearn.metrics import roc_curve

    sides = {"id": ordinary, "ood": np.concatenate(list(unusual.values()))}
    ends = np.array(
        [np.quantile(s, [_HISTOGRAM_TAIL, 1 - _HISTOGRAM_TAIL]) for s in sides.values()]
    )
    low, high = ends.min(), ends.max()
    width = (high - low or 1) / _HISTOGRAM_BINS
    centres = low + width * (np.arange(_HISTOGRAM_BINS) + 0.5)
    for side, scores in sides.items():
        bins = ((scores - low) / width).clip(0, _HISTOGRAM_BINS - 1).astype(int)
        counts = np.bincount(bins, minlength=_HISTOGRAM_BINS)
        cell.add_curve("score_histogram", centres, counts / len(scores), series=side, weight=counts)

    grid = np.linspace(0, 1, _ROC_POINTS)
    for name, scores in unusual.items():
        truth = np.repeat([0, 1], [len(ordinary), len(scores)])
        false_alarms, caught, _ = roc_curve(truth, np.concatenate([ordinary, scores]))
        cell.add_curve("roc", grid, np.interp(grid, false_alarms, caught), series=name)
