"""The calibration literature's splits with 20, 40 or 60 training labels a class."""

from dataclasses import replace

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import PositiveCount
from nodehone.data.splitting import split_kind


def _classes(dataset: Dataset, kind: str) -> int:
    if dataset.target.is_values:
        raise InputError(f'The split "{kind}" needs classes, but the labels are values.')
    return dataset.num_classes


@split_kind("public_extended", supplied="public")
def public_extended(
    dataset: Dataset, number: int, rng: np.random.Generator, *, per_class: PositiveCount = 40
) -> Split:
    """The public split, with the first unused nodes added until ``per_class``·C nodes train.

    That is how CaGCN and SCAR get their 40 and 60 labels a class; the classes are not balanced.
    """
    public = dataset.supplied["public"][number]
    unused = np.setdiff1d(dataset.labelled, np.concatenate([public.train, public.val, public.test]))
    classes = _classes(dataset, "public_extended")
    wanted = per_class * classes - len(public.train)
    if not 0 <= wanted <= len(unused):
        raise InputError(
            f'The split "public_extended" has per_class: {per_class}, for {per_class * classes} '
            f"training nodes, but the public split has {len(public.train)} and leaves "
            f"{len(unused)} unused; choose a number that fits between these."
        )
    return replace(public, train=np.union1d(public.train, unused[:wanted]))


@split_kind("label_budget")
def label_budget(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    per_class: PositiveCount = 20,
    val: PositiveCount = 500,
    test: PositiveCount | None = 1000,
) -> Split:
    """A random split in the public one's style. A small class gives all the nodes that it has.

    With ``test`` None, all remaining nodes are test nodes.
    """
    nodes = rng.permutation(dataset.labelled)
    members = (nodes[dataset.labels[nodes] == c] for c in range(_classes(dataset, "label_budget")))
    train = np.concatenate([of_class[:per_class] for of_class in members])
    # Shuffled again, as training has just taken the rare classes from the front.
    others = rng.permutation(nodes[~np.isin(nodes, train)])
    if len(others) < val + (test or 1):
        raise InputError(
            f'The split "label_budget" has val: {val} and test: {test}, but only {len(others)} '
            "labelled nodes are left after the training nodes; lower them."
        )
    return Split(np.sort(train), np.sort(others[:val]), np.sort(others[val:][:test]))
