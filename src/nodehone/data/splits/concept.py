"""A GOOD-style concept shift: label and domain go together in training, and apart in the test."""

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import Bools, Fraction, Ints, OpenFraction
from nodehone.data.domains import domain_values
from nodehone.data.shifting import Validation, shifted_split, validated_on
from nodehone.data.splitting import split_kind

_RATES = (0.4, 0.6, 0.5, 1.0)
_TEST_ROUND, _LEFT_OVER = 1, 4


@split_kind("concept", exchangeable=False)
def concept(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    domain: str = "degree",
    biases: tuple[Fraction, Fraction, Fraction, Fraction] = (0.95, 0.95, 0.9, 0.85),
    held_out: OpenFraction = 0.15,
    validation: Validation = "shifted",
) -> Split:
    """Select nodes with a bias, in four rounds that fill pool, test, pool and pool.

    A node is aligned if its label is above the mean and its domain among the lower half, or the
    reverse. A round takes its rate times its bias of the free aligned nodes, and its rate times
    the complement of the others; the test round swaps the two kinds. What is left validates.
    Each pool round is an environment. ``held_out`` of the pool goes to each unshifted part.
    """
    nodes = dataset.labelled
    values = domain_values(dataset, domain)[nodes]
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        raise InputError(f'The domain "{domain}" is the same for all nodes; choose another.')
    side = np.where(np.cumsum(sizes) - sizes < len(nodes) / 2, 1, -1)[group]
    leaning = side * (dataset.labels[nodes] - dataset.labels[nodes].mean())

    rounds = np.full(len(nodes), _LEFT_OVER)
    for turn, (rate, bias) in enumerate(zip(_RATES, biases, strict=True)):
        free = np.flatnonzero(rounds == _LEFT_OVER)
        favoured = leaning[free] < 0 if turn == _TEST_ROUND else leaning[free] > 0
        taken = rng.random(len(free)) < rate * np.where(favoured, bias, 1 - bias)
        taken[_missing_kinds(group[free], favoured, taken, rng)] = True
        rounds[free[taken]] = turn

    pooled = ~np.isin(rounds, (_TEST_ROUND, _LEFT_OVER))
    val, test = nodes[rounds == _LEFT_OVER], nodes[rounds == _TEST_ROUND]
    held = int(held_out * pooled.sum())
    return validated_on(
        shifted_split(nodes[pooled], rounds[pooled], val, test, held, rng), validation
    )


def _missing_kinds(group: Ints, kind: Bools, taken: Bools, rng: np.random.Generator) -> Ints:
    """Where a round took only one kind from a group that held both, one node of the other kind."""
    cell = 2 * group + kind
    order = rng.permutation(len(cell))
    cells, first = np.unique(cell[order], return_index=True)
    missing = ~np.isin(cells, cell[taken]) & np.isin(cells ^ 1, cell[taken])
    return order[first[missing]]
