"""``sgformer``, a graph transformer."""

from typing import TYPE_CHECKING

from nodehone.core.types import Fraction, PositiveCount, Rate
from nodehone.models.declaration import backbone

if TYPE_CHECKING:
    from torch import nn


@backbone("sgformer", follows_recipe=True)
def sgformer(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 3,
    attention_layers: PositiveCount = 1,
    heads: PositiveCount = 1,
    dropout: Rate = 0.5,
    graph_weight: Fraction = 0.8,
) -> "nn.Module":
    """PyG's SGFormer (Wu et al., 2023): linear attention among all nodes, beside a GCN.

    ``layers`` are the GCN's, and ``graph_weight`` is its share of the embeddings.
    """
    from nodehone.models.networks.transformer import Transformer

    return Transformer(
        features,
        hidden,
        outputs,
        trans_num_layers=attention_layers,
        trans_num_heads=heads,
        trans_dropout=dropout,
        gnn_num_layers=layers,
        gnn_dropout=dropout,
        graph_weight=graph_weight,
    )
