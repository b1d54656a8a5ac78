"""What do propagation and sharpening each do to the two halves of the Potts energy?"""

import json
from collections.abc import Iterator

import numpy as np

from nodehone.core.graph import Sparse
from nodehone.core.probability import FLOOR, floored_log, softmax
from nodehone.core.types import Floats, Fraction, NonNegative, PositiveCount
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis
from nodehone.kernels.accuracy import hit_rate


@analysis("energies")
def energies(
    bench: Bench,
    *,
    restart: Fraction = 0.1,
    steps: PositiveCount = 10,
    sharpen: tuple[NonNegative, ...] = (0.0, 1.0, 16.0),
) -> None:
    """Follow PtS through every half step: x is k − ½ after propagating and k after sharpening.

    The curves are ``energy_dirichlet``, ``energy_gini`` and ``energy_accuracy``, the last on
    validation nodes. A series is a JSON object of ``restart`` and ``sharpen``.
    """
    val = bench.labels("val")
    half_steps = np.arange(2 * steps + 1) / 2
    for cell in bench.cells():
        probs, s = cell.untouched["probs"], cell.untouched["graph"].symmetric()
        for strength in dict.fromkeys(sharpen):
            path = [
                (
                    *potts_energies(state / state.sum(axis=1, keepdims=True), s),
                    hit_rate(state[val.index], val),
                )
                for state in _states(probs, s, restart, steps, strength)
            ]
            series = json.dumps({"restart": restart, "sharpen": strength})
            dirichlet, gini, accuracy = zip(*path, strict=True)
            cell.add_curve("energy_dirichlet", half_steps, dirichlet, series=series, part="all")
            cell.add_curve("energy_gini", half_steps, gini, series=series, part="all")
            cell.add_curve("energy_accuracy", half_steps, accuracy, series=series, part="val")


def _states(q: Floats, s: Sparse, restart: float, steps: int, sharpen: float) -> Iterator[Floats]:
    yield (state := q)
    for _ in range(steps):
        yield (state := restart * q + (1 - restart) * (s @ state))
        mass = state.sum(axis=1, keepdims=True)
        probs = (state / mass).clip(min=FLOOR)
        yield (state := mass * softmax(floored_log(probs) + sharpen * probs) if sharpen else state)


def potts_energies(probs: Floats, s: Sparse) -> tuple[float, float]:
    """The Dirichlet term ½‖pᵢ − pⱼ‖² and the Gini term 1 − ‖pᵢ‖², as means weighted by Sᵢⱼ.

    Their sum is the Potts energy 1 − ⟨pᵢ, pⱼ⟩: the chance that two neighbours draw unlike classes.
    """
    weights = s.sum(axis=1)
    purity = weights @ np.einsum("ic,ic->i", probs, probs) / weights.sum()
    agreement = np.vdot(probs, s @ probs) / weights.sum()
    return float(purity - agreement), float(1 - purity)
