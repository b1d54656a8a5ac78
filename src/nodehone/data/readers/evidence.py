"""Checking a reading against the labels. One that they fit far worse than another is refused."""

import numpy as np
from scipy.special import xlogy

from nodehone.core.errors import InputError
from nodehone.core.types import Floats, Ints
from nodehone.data.readers.cells import is_range, natural_order, positions
from nodehone.data.readers.classes import are_numbered, best_order
from nodehone.data.readers.edges import Edges
from nodehone.data.readers.graphs import numbered
from nodehone.data.readers.matrix import headings_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading, ask, option
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.table import ENOUGH_ROWS, Columns

_FAR_BETTER = 0.15  # in accuracy, and in the mean recall of the classes
_SURE = 1.5  # times the margin of luck


def guesses_of(scores: Floats) -> Ints:
    """For each row, the class that it favours most above its mean, so that rare ones count too."""
    means = scores[:: len(scores) // 10**4 + 1].mean(axis=0)
    return np.hstack([(part - means).argmax(axis=1) for part in np.array_split(scores, 16)])


def lead(other: Ints, guesses: Ints, labels: Ints) -> float:
    """By how many times the margin of luck ``other`` guesses fit better, if they fit far better."""
    gains, labels = (1 * (other == labels) - (guesses == labels))[labels >= 0], labels[labels >= 0]
    counts = np.bincount(labels, minlength=2)
    # Guesses that favour the common class fit many labels too.
    recalls = np.bincount(labels, gains, len(counts))[counts > 0] / counts[counts > 0]
    if not len(gains) or min(gains.mean(), recalls.mean()) < _FAR_BETTER:
        return 0
    return float(gains.sum() / (2 * np.sqrt(len(gains) * np.log(len(counts))) + len(counts)))


def check_class_order(
    scores: Floats, labels: Ints, names: list[str], reading: Reading, is_stated: bool
) -> None:
    """``scores`` are those of the labelled rows. An order that was stated only gets a warning."""
    guesses, lowest = guesses_of(scores), guesses_of(-scores)
    order = best_order(guesses, labels, len(names))
    ahead = lead(order[guesses], guesses, labels)
    if lead(lowest, guesses, labels) > max(ahead, _SURE):
        raise InputError("The labels fit the lowest scores far better; negate the predictions.")
    better, now = ",".join(names[n] for n in order), ",".join(names)
    fits = [np.mean(each == labels) for each in (order[guesses], guesses)]
    doubt = f"The labels fit the model far better with its classes in the order {better[:200]}"
    doubt += f": {fits[0]:.0%} of them, against {fits[1]:.0%}"
    ways = {"that order": option("classes", better), "the present one": option("classes", now)}
    if ahead > _SURE and not is_stated:
        raise ask(doubt, ways)
    if ahead > 1:
        reading.warnings.append(f"{doubt}. If that is their order, give it as `classes`.")


def check_every_column_is_a_class(scores: Floats, labels: Ints, columns: Columns) -> None:
    """Among logits, any other number passes for a class. It gives itself away by never being true
    although it is often predicted, or although it alone is never negative."""
    names = headings_of(columns) or []
    if len(columns) < 3 or len(labels) < ENOUGH_ROWS or are_numbered(names):
        return
    counts, seen = (np.bincount(c, minlength=len(names)) for c in (scores.argmax(axis=1), labels))
    least, most = scores.min(axis=0), scores.max(axis=0)
    odd = (least >= 0) & (most > least) & (least[seen > 0] < 0).all()
    if (strays := (seen == 0) & (odd | (counts >= max(10, 0.05 * len(labels))))).any():
        unseen = option("columns", *(f"ignore={names[n]}" for n in np.flatnonzero(seen == 0)))
        doubt = f"{columns[strays.argmax()].origin} is unlike the other logits, and is no label"
        raise ask(doubt, {"no class": unseen, "a class": option("classes", ",".join(names))})


def check_row_order(guesses: Ints, labels: Ints, rows: Ints, table: Resolver, nodes: Nodes) -> None:
    """``rows`` holds the row of the ``guesses`` for each row of the ``table`` of labels."""
    is_by_id = table.ids and not is_range(nodes.of_rows)
    if is_by_id or len(rows) != len(nodes) or table.reading.has_order:
        return
    other, now = np.arange(len(rows)) if table.ids else natural_order(nodes.of_rows), guesses[rows]
    count = max(guesses.max(), labels.max()) + 1  # the classes may be out of order instead
    if lead(guesses[other], best_order(now, labels, count)[now], labels) > _SURE:
        key, orders = ("", ("ids", "labels")) if table.ids else ("labels.", ("rows", "ids"))
        ways = {f"the order of the {each}": f"`columns` {key}order={each}" for each in orders}
        raise ask(f"The labels fit {nodes.source} far better with the rows in another order", ways)


def check_graph_order(guesses: Ints, parts: list[Edges], nodes: Nodes, reading: Reading) -> None:
    """Rows without ids may follow the nodes' numbers, or the order in which networkx keeps them.

    In the right order, the ``guesses`` at the two ends of an edge tell more about each other.
    """
    listed = parts[0].ends[0].table.listed_nodes if parts and nodes.is_counted else None
    order = positions(listed.ids, nodes.ids) if listed and not reading.has_order else np.arange(0)
    if len(order) != len(nodes) or order.min() < 0 or (np.diff(order) > 0).all():
        return
    codes = np.unique(guesses, return_inverse=True)[1] % 50
    pairs = numbered(parts[0], nodes, reading)

    def dependence(ends: Ints) -> float:
        counts = (np.bincount(each) for each in (ends[0] * 50 + ends[1], *ends))
        return float(np.dot([xlogy(each, each).sum() for each in counts], [1, -1, -1]))

    ahead = dependence(codes[np.argsort(order)][pairs]) - dependence(codes[pairs])
    ahead /= codes.max() + 1
    doubt = f"The graph lists its nodes as {order[:4].tolist()}..., and {nodes.source} has no ids"
    ways = {"the graph's order": "`columns` order=edges", "rows by number": "`columns` order=ids"}
    if ahead > 5:
        raise ask(f"{doubt}. The edges fit rows in the graph's order far better", ways)
    if ahead > -5:
        reading.warnings.append(str(ask(f"{doubt}. Its rows were taken to go by number", ways)))
