"""The experiment's methods, to apply again with the parameters that they chose."""

from nodehone.core.errors import InapplicableError
from nodehone.core.method import PREDICTION_SLOTS
from nodehone.evaluation.bench import Bench, Pipelines


def classifying_rivals(bench: Bench) -> dict[str, Pipelines]:
    """Those of ``bench.rivals`` that end in class probabilities."""
    rivals = {
        label: pipelines
        for label, pipelines in bench.rivals.items()
        if pipelines[bench.conditions[0]].methods[-1].slot in PREDICTION_SLOTS
    }
    if not rivals or bench.dataset.target.is_values:
        raise InapplicableError("No method of this experiment returns class probabilities.")
    return rivals
