"""The recipes of ``logistic`` and ``boosted``. They read no validation label."""

from typing import TYPE_CHECKING

from nodehone.core.types import OpenFraction
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training


@recipe("scikit_learn", only_for=("logistic", "boosted"))
def train(training: "Training") -> "Trained":
    """A class without a training node gets a probability near 0."""
    from nodehone.models.training import Trained

    network, known = training.build(), training.dataset.labels_of(training.split.train)
    network.fit(training.dataset.features[known.index], known.values, training.seed % 2**32)  # type: ignore[operator]
    return Trained(network, training.classes, normalize=False)


@recipe("scikit_learn_regression", regression=True, only_for=("boosted",))
def train_on_values(training: "Training", *, miscoverage: OpenFraction = 0.1) -> "Trained":
    """The mean, and the quantiles at half of ``miscoverage`` from either end."""
    from nodehone.models.regression import OUTPUTS
    from nodehone.models.training import Trained

    network, known = training.build(OUTPUTS), training.dataset.labels_of(training.split.train)
    rows, levels = training.dataset.features[known.index], (miscoverage / 2, 1 - miscoverage / 2)
    network.fit_values(rows, known.values, levels, training.seed % 2**32)  # type: ignore[operator]
    return Trained(network, OUTPUTS, normalize=False)
