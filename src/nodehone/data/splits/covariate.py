"""A GOOD-style covariate shift: training, validation and test come from different domains."""

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import Array, Ints, OpenFraction, Options, PositiveCount
from nodehone.data.domains import domain_values
from nodehone.data.shifting import Validation, shifted_split, validated_on
from nodehone.data.splitting import split_kind


def _check_cuts(options: Options, where: str) -> None:
    first, second = options["cuts"]
    if first >= second:
        raise InputError(f"{where}.cuts is [{first}, {second}]; put the smaller share first.")


@split_kind("covariate", exchangeable=False, check=_check_cuts)
def covariate(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    domain: str = "degree",
    descending: bool = False,
    cuts: tuple[OpenFraction, OpenFraction] = (0.6, 0.8),
    held_out: OpenFraction = 0.1,
    environments: PositiveCount = 10,
    validation: Validation = "shifted",
) -> Split:
    """Order the nodes by ``domain``, and cut them into a training pool, validation and test.

    Each cut moves forward to the next change of domain. If that leaves validation or test empty,
    the nodes after the pool are halved. ``held_out`` of all nodes leave the pool for ``id_val``,
    and as many for ``id_test``. The pool's domains are merged into at most ``environments``.
    """
    nodes = dataset.labelled
    rank = np.unique(domain_values(dataset, domain)[nodes], return_inverse=True)[1]
    rank = -rank if descending else rank
    order = np.argsort(rank, kind="stable")
    nodes, rank = nodes[order], rank[order]
    first, second = (_next_change(rank, cut) for cut in cuts)
    if first == len(nodes):
        raise InputError(
            f'The domain "{domain}" does not change after the first {cuts[0]:.0%} of the nodes, so '
            "none is left to shift to; lower `cuts`, reverse the order, or choose another domain."
        )
    if second in (first, len(nodes)):
        second = (first + len(nodes)) // 2
    pool, val, test = np.split(nodes, [first, second])
    environment: Ints = np.searchsorted(rank, rank[:first]) * environments // first
    split = shifted_split(pool, environment, val, test, int(held_out * len(nodes)), rng)
    return validated_on(split, validation)


def _next_change(ordered: Array, share: float) -> int:
    last_inside = max(int(share * len(ordered)), 1) - 1
    return int(np.searchsorted(ordered, ordered[last_inside], side="right"))
