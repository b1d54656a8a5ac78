"""Which labels are held out to measure and to set the thresholds: no more than those need."""

import math
from dataclasses import dataclass

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Ints

TEST_SHARE = 0.3
ENOUGH_TEST = 50
_UNEVEN_SHARE = 0.5  # where weights halve the labels' worth
_LEAST_SHARE, _MOST_TEST = 0.05, 20_000
_MISSES, _ERRORS, _OF_A_CLASS = 50, 25, 2  # each over the level that it is to show
_STEP = 1.2  # the count rises in steps, so that one label seldom changes the division
_FEWEST_GROUPS = 10


@dataclass(frozen=True)
class Division:
    """At the default levels, the promises need 500 test nodes, and 20 of the rarest class."""

    seed: int = 0
    miscoverage: float = 0.1
    max_error: float = 0.05

    def needed(self, readable: Labels, total: int) -> int:
        """``readable`` are labels that will not be test nodes, so that those decide nothing.

        Of very many labels a twentieth are taken, which narrows the intervals at no real cost.
        """
        count = max(_MISSES / self.miscoverage, _ERRORS / self.max_error)
        if len(readable) == 0:
            return total
        count *= len(readable) / readable.effective_size
        if readable.values.dtype.kind in "iu":
            counts = np.bincount(readable.values)
            rarest = counts[counts > 0].min() / len(readable)
            wanted = _OF_A_CLASS / self.miscoverage / rarest
            count *= _STEP ** max(math.ceil(math.log(wanted / count, _STEP)), 0)
        return min(math.ceil(max(count, _LEAST_SHARE * total)), _MOST_TEST)

    def test_nodes(self, labels: Labels, stopped: Ints, most: float | None = None) -> Ints:
        """At ``most`` that share of ``labels``, drawn uniformly, and in whole groups.

        Nodes that ``stopped`` the model's training are spared if there are enough others.
        """
        if most is None:
            most = _UNEVEN_SHARE if labels.has_uneven_weights else TEST_SHARE
        order, limit = self._shuffled(labels), round(most * len(labels))
        is_free = ~np.isin(labels.index, stopped)
        if labels.group is not None:
            is_free = ~np.isin(labels.group, labels.group[~is_free])
        pool = order[is_free[order]]
        pool = pool if len(pool) >= min(limit, ENOUGH_TEST) else order
        readable = labels[np.setdiff1d(order, pool[-limit:])]
        taken = pool[-min(limit, self.needed(readable, len(labels))) :]
        if labels.group is not None:  # the group at the cut goes to the side that has most of it
            at_cut = labels.group == labels.group[taken[0]]
            rest = taken[~at_cut[taken]]
            whole = 2 * (len(taken) - len(rest)) > at_cut.sum() or not len(rest)
            taken = np.append(rest, np.flatnonzero(at_cut & whole))
        return np.sort(labels.index[taken])

    def _shuffled(self, labels: Labels) -> Ints:
        """The labels' places in a random order, in which each group stays together."""
        rng = derive_rng("compare", self.seed)
        if labels.group is None:
            return rng.permutation(len(labels))
        names, members = np.unique(labels.group, return_inverse=True)
        return np.argsort(rng.permutation(len(names))[members], kind="stable")


def check_groups(labels: Labels) -> None:
    if labels.group is not None and (count := len(np.unique(labels.group))) < _FEWEST_GROUPS:
        raise InputError(
            f"The labels that did not train the model are in {count} groups, but holding groups "
            f"out needs {_FEWEST_GROUPS}; label nodes of more groups, or if the nodes to score are "
            "in these same groups, leave `label_group` out."
        )
