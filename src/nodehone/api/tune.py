"""``nodehone.tune``."""

from dataclasses import dataclass, field
from typing import Any

from nodehone.api._request import Request, noted
from nodehone.core.errors import InputError
from nodehone.core.method import Trial
from nodehone.core.options import options_for
from nodehone.core.types import Options
from nodehone.pipeline.objectives import ObjectiveName, objective_on
from nodehone.pipeline.samplers import Sampler


@dataclass(frozen=True)
class Tuned:
    """``params`` are keywords for :func:`nodehone.refine`; ``score`` is their ``objective``.

    The score is the best of many on the validation nodes, so it is optimistic.
    """

    method: str
    params: Options
    score: float
    trials: tuple[Trial, ...] = field(repr=False)
    objective: str = "accuracy"


def tune(
    probs: Any,
    edge_index: Any,
    labels: Any,
    val_index: Any,
    method: str = "pts",
    trials: int = 250,
    seed: int = 0,
    *,
    objective: ObjectiveName | None = None,
    sampler: Sampler = "sweep",
    edge_weight: Any = None,
    directed: bool = False,
    edge_type: Any = None,
    node_type: Any = None,
    train_index: Any = None,
    **options: Any,
) -> Tuned:
    """Choose a refiner's parameters on validation nodes.

    The first trial changes nothing and wins ties, so the score is never worse than the input's.

    Args:
        probs: [N, C], a NumPy array or a tensor.
        edge_index: [2, E].
        labels: [N]. Only ``labels[val_index]`` is read, and ``labels[train_index]`` if given.
        val_index: Nodes that the predictor was not trained on, as ids or a mask.
        method: A refiner's name.
        trials: How many settings to try. ``sweep`` may score fewer.
        seed: For TPE. The same seed gives the same search, whatever the number of threads.
        objective: ``accuracy`` (the default), ``balanced_accuracy``, ``macro_f1``, ``nll`` or
            ``brier``; for two classes also ``roc_auc`` or ``average_precision``. Values have
            ``rmse``.
        sampler: ``sweep`` scores a few fixed runs at many depths. ``rustuna`` is TPE, which takes
            about twenty times as long, and ``optuna`` is Optuna's still slower TPE.
        edge_weight, directed, edge_type, node_type: As in :func:`nodehone.refine`.
        train_index: The training nodes, for refiners that read their labels.
        **options: Parameters to hold instead of searching, such as ``restart=0``.
    """
    request = Request.of("tune", ["refine"], locals())
    if val_index is None:
        raise InputError("val_index is None; pass the nodes to tune on, as ids or a mask.")
    _, inputs = request.read(probs, "values" if request.for_values else request.probs_form)
    pipeline, name = request.fit(inputs), objective_on(inputs, request.objective).name
    # The search runs in float32; the score is that of the float64 result which `refine` gives.
    score = noted(pipeline, inputs).at(inputs["val"]).measure([name])[name]
    (fitted,) = pipeline.fits.values()
    params = options_for(request.chain[0].method.function, fitted.params)
    return Tuned(method, params, score, fitted.trials, name)
