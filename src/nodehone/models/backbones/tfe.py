"""``dss_tfe``, ``dss_propagate_first`` and the baseline ``tfe_gnn``."""

from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge

from nodehone.core.options import options_for
from nodehone.core.types import Count, NonNegative, Options, Positive, PositiveCount, Rate
from nodehone.models.declaration import backbone

if TYPE_CHECKING:
    from nodehone.models.network import Network
    from nodehone.models.networks.tfe import PropagateFirst

Layers = Annotated[int, Ge(2)]
Normalization = Literal["symmetric", "random_walk"]
Combine = Literal["concatenate", "sum"]

_OF_THE_MLP: Options = {"learning_rate": 0.005, "weight_decay": 0.0}
# What the DSS-GNN authors' scripts choose for each graph, where that is not the default.
_FOR_THE_GRAPH: dict[str, Options] = {
    "chameleon": {"dropout": 0.7, "patience": 300},
    "squirrel": {"dropout": 0.8, "patience": 400},
}
_RANDOM_WALK: Options = {"normalization": "random_walk", "optimizer": "rmsprop"}
_PROPAGATE_FIRST: dict[str, Options] = {
    "texas": {"optimizer": "rmsprop"},
    "chameleon": {"order": 1, "combine": "sum"},
    "squirrel": {"order": 1, **_RANDOM_WALK},
    "tolokers": _RANDOM_WALK,
    "questions": {"order": 4, "optimizer": "rmsprop"},
    "amazon_ratings": {"order": 8},
}


def _tfe_settings(recipe: str, dataset: str) -> Options:
    own = {"order": 6, "layers": 3, "penalty": 0.0} if dataset == "roman_empire" else {}
    return _FOR_THE_GRAPH.get(dataset, {}) | own if recipe == "dss" else {}


def _propagate_first_settings(recipe: str, dataset: str) -> Options:
    own = _FOR_THE_GRAPH.get(dataset, {}) | _PROPAGATE_FIRST.get(dataset, {})
    return _OF_THE_MLP | own if recipe == "dss" else {}


@backbone("dss_tfe", settings=_tfe_settings, follows_recipe=True)
def dss_tfe(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 128,
    layers: Layers = 2,
    order: Count = 2,
    low_pass: Count = 6,
    high_pass: Count = 5,
    dropout: Rate = 0.6,
    batch_norm: bool = False,
    penalty: NonNegative = 0.01,
) -> "Network":
    """DSS-GNN with TFE-GNN's filters in every layer. ``dropout`` acts on the features alone."""
    from nodehone.models.networks.tfe import FilterEveryLayer

    return FilterEveryLayer(
        [features, *[hidden] * (layers - 1), outputs],
        order,
        (low_pass, high_pass),
        dropout=dropout,
        batch_norm=batch_norm,
        penalty=penalty,
    )


@backbone("dss_propagate_first", settings=_propagate_first_settings, follows_recipe=True)
def dss_propagate_first(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 512,
    layers: Layers = 2,
    order: Count = 2,
    low_pass: Count = 6,
    high_pass: Count = 5,
    dropout: Rate = 0.6,
    batch_norm: bool = False,
    penalty: NonNegative = 0.01,
    normalization: Normalization = "symmetric",
    combine: Combine = "concatenate",
    filter_learning_rate: Positive = 0.1,
    filter_weight_decay: NonNegative = 0.05,
) -> "PropagateFirst":
    """DSS-GNN that filters the features once, and then is an MLP."""
    from nodehone.models.networks.tfe import PropagateFirst

    return PropagateFirst(
        [features, *[hidden] * (layers - 1), outputs],
        order,
        (low_pass, high_pass),
        normalization=normalization,
        concatenate=combine == "concatenate",
        filter_settings={"lr": filter_learning_rate, "weight_decay": filter_weight_decay},
        dropout=dropout,
        batch_norm=batch_norm,
        penalty=penalty,
    )


@backbone(
    "tfe_gnn",
    settings=lambda recipe, dataset: _OF_THE_MLP if recipe == "dss" else {},
    follows_recipe=True,
)
def tfe_gnn(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 512,
    layers: Layers = 2,
    low_pass: Count = 6,
    high_pass: Count = 5,
    dropout: Rate = 0.6,
    normalization: Normalization = "symmetric",
    combine: Combine = "sum",
    filter_learning_rate: Positive = 0.1,
    filter_weight_decay: NonNegative = 0.05,
) -> "Network":
    """TFE-GNN as DSS-GNN's authors run it: ``dss_propagate_first`` at order 0, without gates."""
    shared = options_for(dss_propagate_first, locals())
    network = dss_propagate_first(features, outputs, **shared, order=0, penalty=0.0)
    network.branches.gates.requires_grad_(False).fill_(1)
    return network
