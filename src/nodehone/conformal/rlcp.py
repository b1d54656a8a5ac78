"""Localising by embeddings alone: ``rlcp``, ``callcp`` and ``baselcp``."""

from nodehone.conformal.localization.densification import whitened
from nodehone.conformal.localization.gaussian import Gaussian, LocalRanks
from nodehone.conformal.procedure import Procedure, procedure
from nodehone.core.traits import Trait
from nodehone.core.types import Count, Floats, Positive


def _declare(name: str, kind: type[Gaussian], anchored: bool, doc: str, *traits: str) -> None:
    def build(
        embeddings: Floats,
        seed: int,
        *,
        bandwidth: Positive | None = None,
        ess: Positive = 50,
        components: Count = 0,
        smoothed: bool = True,
    ) -> Procedure:
        points = whitened(embeddings, components)
        return kind(points, bandwidth, ess, seed, anchored, smoothed=smoothed)

    build.__name__, build.__doc__ = name, doc
    procedure(name, traits=traits)(build)


_declare(
    "rlcp",
    Gaussian,
    True,
    "Randomly localised conformal prediction (Hore and Barber, 2025): Gaussian weights around "
    "an anchor drawn from Normal(the test node's embedding, h²I).",
)
_declare(
    "callcp",
    LocalRanks,
    False,
    "Localised conformal prediction (Guan, 2023): split conformal on locally weighted ranks.",
)
_declare(
    "baselcp",
    Gaussian,
    False,
    "Gaussian weights around the test node itself. That singles it out, so there is no guarantee.",
    Trait.NO_GUARANTEE,
)
