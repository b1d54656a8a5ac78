"""The experiment's methods, applied again with the parameters that they chose."""

from dataclasses import dataclass

from nodehone.core.chain import Chain
from nodehone.core.errors import InapplicableError
from nodehone.core.inputs import Inputs
from nodehone.core.method import PREDICTION_STAGES
from nodehone.core.types import Floats
from nodehone.data.corruption import Condition
from nodehone.study.bench import Bench, Fits
from nodehone.tuning.fitting import advance


@dataclass(frozen=True)
class Tuned:
    """A chain that returns class probabilities, and what it chose under each condition."""

    label: str
    chain: Chain
    fits: Fits

    def probs(self, inputs: Inputs, tuned_at: Condition) -> Floats:
        for step in self.chain:
            inputs = advance(step.method, inputs, self.fits[tuned_at, step.method.name])
        return inputs["probs"]


def tuned_methods(bench: Bench) -> list[Tuned]:
    methods = [
        Tuned(label, chain, fits)
        for label, chain, fits in bench.fitted_methods()
        if chain[-1].method.stage in PREDICTION_STAGES
    ]
    if not methods:
        raise InapplicableError("No method of this experiment returns class probabilities.")
    return methods
