"""``nodehone.tune``."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nodehone.api._inputs import refiner_inputs, step_of
from nodehone.core.errors import InputError
from nodehone.core.method import Trial
from nodehone.core.options import checked_options
from nodehone.core.roles import Labels
from nodehone.core.types import Count, Options, PositiveCount
from nodehone.tuning.fitting import apply_method, fit_step
from nodehone.tuning.samplers import Sampler
from nodehone.tuning.search import Budget


@dataclass(frozen=True)
class Tuned:
    """``params`` are keywords for :func:`nodehone.refine`; ``score`` is their validation accuracy.

    The score is the best of many on the same nodes, so it is optimistic.
    """

    method: str
    params: Options
    score: float
    trials: tuple[Trial, ...] = field(repr=False)


def tune(
    probs: Any,
    edge_index: Any,
    labels: Any,
    val_index: Any,
    method: str = "pts",
    trials: int = 250,
    seed: int = 0,
    *,
    sampler: Sampler = "rustuna",
    train_index: Any = None,
    **fixed: Any,
) -> Tuned:
    """Choose a refiner's parameters by validation accuracy, with TPE.

    The first trial changes nothing and wins ties, so the score is never below the input's.

    Args:
        probs: [N, C], a NumPy array or a tensor.
        edge_index: [2, E].
        labels: [N]. Only ``labels[val_index]`` is read, and ``labels[train_index]`` if given.
        val_index: Nodes that the predictor was not trained on, as ids or a mask.
        method: A refiner's name.
        trials: How many settings to try.
        seed: The same seed gives the same search, whatever the number of threads.
        sampler: ``rustuna``, or ``optuna`` for Optuna's own, slower TPE.
        train_index: The training nodes, for refiners that read their labels.
        **fixed: Parameters to hold instead of searching, such as ``restart=0``.
    """
    given = {"trials": trials, "seed": seed, "sampler": sampler}
    budget = Budget(**checked_options(given, _budget_options, where="tune"))
    step = step_of(["refine"], method, fixed)
    inputs = refiner_inputs(probs, edge_index, labels, train_index)
    val = Labels.checked(labels, val_index, inputs["probs"].shape, "val_index")
    if "train" in inputs and len(shared := np.intersect1d(val.index, inputs["train_index"])):
        raise InputError(f"Node {shared[0]} is in train_index and val_index; give it one role.")
    inputs = inputs.with_values(val=val, val_index=val.index, seed=budget.seed)
    fitted = fit_step(step, inputs, budget)
    # The search runs in float32; the score is that of the float64 result which `refine` gives.
    predicted = apply_method(step.method, inputs, fitted.params)[val.index].argmax(axis=1)
    return Tuned(method, fitted.params, float(np.mean(predicted == val.values)), fitted.trials)


def _budget_options(*, trials: PositiveCount, seed: Count, sampler: Sampler) -> None:
    """Declares what :func:`tune` accepts for its budget."""
