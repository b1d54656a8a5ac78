"""How much of a graph a backbone holds at once, from its options alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nodehone.data.source import Size


@dataclass(frozen=True)
class NetworkSize:
    """A backbone on a graph. What its options leave open is taken from a small GCN."""

    graph: Size
    backbone: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)

    def option(self, name: str, default: int) -> int:
        value = self.options.get(name)
        return value if isinstance(value, int) else default

    @property
    def hidden(self) -> int:
        return self.option("hidden", 64)

    @property
    def hidden_layers(self) -> int:
        return max(self.option("layers", 2) - 1 + self.option("linear_head", 0), 1)

    @property
    def hops(self) -> int:
        return 0 if self.backbone in ("", "mlp") else self.option("steps", self.option("layers", 2))

    @property
    def batch_size(self) -> int:
        """0 if it trains on the whole graph."""
        return self.option("batch_size", 0)

    def rows(self, hops: int) -> float:
        """The nodes that a step of training holds, within so many hops of its batch."""
        if not self.batch_size:
            return self.graph.nodes
        degree = min(self.option("neighbors", 10), 2 * self.graph.edges / self.graph.nodes)
        return min(self.graph.nodes, self.batch_size * (1 + degree) ** hops)
