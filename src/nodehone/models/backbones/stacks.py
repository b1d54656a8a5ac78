"""``mlp``, ``gcn``, ``sage`` and ``gat``: one stack of layers, which use the graph differently."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from annotated_types import Ge

from nodehone.core.errors import InputError
from nodehone.core.options import options_for
from nodehone.core.types import Options, PositiveCount, Rate
from nodehone.models.declaration import backbone

if TYPE_CHECKING:
    from nodehone.models.network import Network

BatchSize = Annotated[int, Ge(2)] | None


def _check(options: Options, where: str) -> None:
    if options["batch_norm"] and options["layer_norm"]:
        raise InputError(
            f"{where} has both batch_norm and layer_norm, perhaps one from its recipe; "
            "set one of them to false."
        )


_stacked = partial(backbone, check=_check, follows_recipe=True, batches=True)


def _stack(layer: Any, given: Options, last: Any = None) -> "Network":
    """``given`` holds the arguments of a function below. ``last`` is the last layer's kind."""
    from nodehone.models.batches import Batching
    from nodehone.models.networks.stack import DenseLayer, Stack

    head, size = given.get("linear_head", False), given["batch_size"]
    hidden = [given["hidden"]] * (given["layers"] - 1 + head)
    return Stack(
        layer,
        [given["features"], *hidden, given["outputs"]],
        last=DenseLayer if head else last,
        batching=Batching(size, given.get("neighbors", 0)) if size else None,
        **options_for(Stack, given),
    )


@_stacked("mlp")
def mlp(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 2,
    dropout: Rate = 0.5,
    input_dropout: Rate = 0.0,
    batch_norm: bool = False,
    layer_norm: bool = False,
    residual: bool = False,
    batch_size: BatchSize = None,
) -> "Network":
    given = dict(locals())
    from nodehone.models.networks.stack import DenseLayer

    return _stack(DenseLayer, given)


def _best_published(dataset: str) -> str:
    """The best of the three in Luo, Shi and Wu (2024), whose settings are the recipe ``tuned``."""
    best = {"photo": "sage", "coauthor_cs": "sage", "computers": "gat"}
    return best.get(dataset.removesuffix("_fixed"), "gcn")


@_stacked("tuned_gnn", recipe="tuned", stands_for=_best_published)
@_stacked("gcn")
def gcn(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 2,
    dropout: Rate = 0.5,
    input_dropout: Rate = 0.0,
    batch_norm: bool = False,
    layer_norm: bool = False,
    residual: bool = False,
    linear_head: bool = False,
    batch_size: BatchSize = None,
    neighbors: PositiveCount = 10,
) -> "Network":
    """With ``linear_head``, all ``layers`` are hidden, and a linear layer gives the logits."""
    given = dict(locals())
    from nodehone.models.networks.stack import GCNLayer

    return _stack(GCNLayer, given)


@_stacked("sage")
def sage(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 2,
    dropout: Rate = 0.5,
    input_dropout: Rate = 0.0,
    batch_norm: bool = False,
    layer_norm: bool = False,
    residual: bool = False,
    linear_head: bool = False,
    self_loops: bool = False,
    batch_size: BatchSize = None,
    neighbors: PositiveCount = 10,
) -> "Network":
    """With ``self_loops``, a node counts among its own neighbours too."""
    given = dict(locals())
    from nodehone.models.networks.stack import SAGELayer

    return _stack(partial(SAGELayer, self_loops=self_loops), given)


def _gat_settings(recipe: str, dataset: str) -> Options:
    """Its authors' settings. Only ``tuned`` gives it batch norm."""
    published = {} if recipe == "pts" else {"input_dropout": 0.6, "learning_rate": 0.005}
    return {} if recipe == "tuned" else {"batch_norm": False, **published}


@_stacked("gat", settings=_gat_settings)
def gat(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    heads: PositiveCount = 8,
    layers: PositiveCount = 2,
    dropout: Rate = 0.6,
    input_dropout: Rate = 0.0,
    attention_dropout: Rate | None = None,
    activation: Literal["elu", "relu"] = "elu",
    batch_norm: bool = False,
    layer_norm: bool = False,
    residual: bool = False,
    linear_head: bool = False,
    batch_size: BatchSize = None,
    neighbors: PositiveCount = 10,
) -> "Network":
    """``hidden`` is the width of all heads together; a last layer of attention has one head.

    ``attention_dropout`` defaults to ``dropout``.
    """
    given = dict(locals())
    from nodehone.models.networks.attention import AttentionLayer

    if hidden % heads:
        raise InputError(
            f"gat has hidden: {hidden}, which its {heads} heads cannot share equally; "
            f"choose a multiple of {heads}."
        )
    rate = dropout if attention_dropout is None else attention_dropout
    layer = partial(AttentionLayer, dropout=rate)
    return _stack(partial(layer, heads=heads), given, last=partial(layer, heads=1))
