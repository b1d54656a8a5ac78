"""``logistic`` and ``boosted``: scikit-learn's models, which are blind to the graph."""

from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge

from nodehone.core.types import Positive, PositiveCount
from nodehone.models.declaration import backbone

if TYPE_CHECKING:
    from nodehone.models.network import Network


@backbone("logistic", recipe="scikit_learn", follows_recipe=True)
def logistic(features: int, outputs: int, *, inverse_penalty: Positive = 10.0) -> "Network":
    """Logistic regression on rows of unit length; ``inverse_penalty`` is scikit-learn's C."""
    from nodehone.models.networks.estimators import Logistic

    return Logistic(features, outputs, inverse_penalty)


@backbone(
    "boosted",
    recipe="scikit_learn",
    regression_recipe="scikit_learn_regression",
    gradients=False,
    follows_recipe=True,
)
def boosted(
    features: int,
    outputs: int,
    *,
    rounds: PositiveCount = 100,
    learning_rate: Positive = 0.1,
    leaves: Annotated[int, Ge(2)] = 31,
) -> "Network":
    """Histogram gradient boosting, with scikit-learn's defaults."""
    from nodehone.models.networks.estimators import Boosted

    return Boosted(outputs, max_iter=rounds, learning_rate=learning_rate, max_leaf_nodes=leaves)
