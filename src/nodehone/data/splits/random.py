"""Uniformly random splits of the labelled nodes."""

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import OpenFraction, Options
from nodehone.data.splitting import split_kind


def check_shares(shares: Options, where: str) -> None:
    if shares["train"] + shares["val"] >= 1:
        raise InputError(
            f"{where} has train {shares['train']} and val {shares['val']}, which leave no test "
            "nodes; lower one of them."
        )


@split_kind("random", check=check_shares)
def random(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    train: OpenFraction = 0.6,
    val: OpenFraction = 0.2,
) -> Split:
    """Give these shares to training and validation and the rest to test, ignoring the classes."""
    nodes = rng.permutation(dataset.labelled)
    cuts = [round(train * len(nodes)), round((train + val) * len(nodes))]
    first, second, third = map(np.sort, np.split(nodes, cuts))
    return Split(first, second, third)
