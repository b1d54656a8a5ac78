"""What every shifted split has, after GOOD (Gui, Li, Wang and Ji, 2022)."""

from dataclasses import replace
from typing import Literal

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import Ints

Validation = Literal["shifted", "unshifted"]


def shifted_split(
    pool: Ints, environment: Ints, val: Ints, test: Ints, held: int, rng: np.random.Generator
) -> Split:
    """Draw ``held`` nodes of ``pool`` for ``id_val`` and as many for ``id_test``; the rest train.

    ``environment`` follows ``pool``, and the split's follows its training nodes.
    """
    if not 0 < 2 * held < len(pool):
        raise InputError(
            f"The split would hold out twice {held} of the {len(pool)} unshifted nodes, which "
            "leaves a part empty; change `held_out`, or use a larger graph."
        )
    drawn = np.split(rng.permutation(len(pool)), [held, 2 * held])
    id_val, id_test, train = (places[np.argsort(pool[places])] for places in drawn)
    extra = {"id_val": pool[id_val], "id_test": pool[id_test], "shifted_val": np.sort(val)}
    extra["environment"] = environment[train]
    return Split(pool[train], np.sort(val), np.sort(test), extra)


def validated_on(split: Split, validation: Validation) -> Split:
    """Choose the nodes on which recipes select an epoch and methods are tuned."""
    return replace(split, val=split.part("shifted_val" if validation == "shifted" else "id_val"))
