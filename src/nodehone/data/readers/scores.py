"""Which columns of a table of predictions are the answer, and what each of the others is."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from nodehone.core.errors import InputError
from nodehone.data.readers.cells import TEXT, is_fractional, is_number
from nodehone.data.readers.classes import columns_named, holds_classes
from nodehone.data.readers.conventions import AFFIX, SCORES
from nodehone.data.readers.limits import MAX_CLASSES
from nodehone.data.readers.matrix import headings_of, probe_of, width_of
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.table import ENOUGH_ROWS, Column, Columns

_BOOKKEEPING = ("label", "class", "train", "val", "test", "split", "run")
_WIDEST = 50  # columns, among which those that sum to 1 are searched
_FEWEST_LEVELS = 5  # of whole numbers that are values, such as ratings
_MOST_CLASSES = 50  # if the predictions are whole too, and so may be predicted classes


def take_scores(
    resolver: Resolver, wanted: Sequence[str], classes: list[str] | None, wide: Columns
) -> tuple[str, Columns]:
    """The scores of the ``classes`` that are known so far, or values, and the role of those."""
    role, scores = chosen_scores(resolver, wanted)
    if wide:
        return role, wide
    if classes is None and not resolver.named[role]:  # a chain's values keep their order
        scores.sort(key=lambda column: columns_named([column.heading or ""], wanted))
    found: list[Columns] = [scores]
    if not scores:
        found = _values(resolver) if classes is None else readings(resolver, classes)
    if len(found) > 1:
        raise resolver.refusal("the scores", [{"score": each} for each in found])
    if not found[0] or (classes is None and width_of(found[0]) > 3):
        needed = "a prediction, two quantiles or all three" if classes is None else "the scores"
        raise InputError(f"{resolver.shown}; name {needed} in order, as in `columns` score=2.")
    resolver.assign(role, found[0])
    return role, found[0]


def chosen_scores(resolver: Resolver, wanted: Sequence[str]) -> tuple[str, list[Column]]:
    """The role and columns that the user or the chain names, or else those headed ``wanted``."""
    for role in (*filter(resolver.named.get, SCORES), *filter(resolver.chosen, SCORES)):
        return role, resolver.chosen(role)
    folded = {name.casefold() for name in wanted}
    headed = [c for c in resolver.free if c.heading and c.heading.casefold() in folded]
    return "score", headed if len(headed) >= len(folded) else []


def readings(resolver: Resolver, classes: Sequence[str] = ()) -> list[Columns]:
    """Each set of columns that could be the scores, less those that are derived from the first.

    Beside such a set, other numbers are what the tool passed through. ``classes`` are those known.
    """
    numeric, vectors = _numeric(resolver), [c for c in resolver.free if c.is_vector]
    plain = [c for c in numeric if c.kind == "fraction" or not c.headed(*_BOOKKEEPING, "node")]
    groups, families = _summing_to_one(plain), defaultdict(list)
    for column in [c for c in plain if not any(c in g for g in groups) and not c.headed("summary")]:
        if affix := AFFIX.search(column.key or ""):
            families[affix[0]].append(column)
    groups += [family for family in families.values() if len(family) > 1]
    groups += [[c] for c in vectors if not c.headed("feature") and c.width <= MAX_CLASSES]
    sure = [g for g in groups if _are_probabilities(g) or g[0].headed("logit", "probability")]
    if sure and width_of(sure[0]) == 2:  # one column would do
        loose = [c for c in plain if c.kind == "fraction" and not any(c in g for g in groups)]
        sure += [[column] for column in loose if column.headed("logit", "probability")]
    found = sure or [group for group in groups if width_of(group) >= len(classes)]
    found = found or _loose_readings(resolver, plain, classes) or [numeric or vectors[:1]]
    # Logits say more than the probabilities that are saved beside them.
    found.sort(key=lambda g: (not any(c.headed("logit") for c in g), not _are_probabilities(g)))
    return [group for group in found if group is found[0] or not _is_derived(group, found[0])]


def _loose_readings(resolver: Resolver, plain: Columns, classes: Sequence[str]) -> list[Columns]:
    """One column that is headed as a score, or all numbers that are nothing else, as logits."""
    # Whole numbers are counts, but a constant may be the logit of a reference class.
    rest = [c for c in plain if c.kind == "fraction" or c.distinct == 1 or c.ids.type == TEXT]
    few = resolver.table.rows < ENOUGH_ROWS or not _has_fraction(plain)
    logits = [column for column in (plain if few else rest) if not column.headed("summary")]
    predicted = predicted_in(resolver)
    headed = [c for c in rest if c.headed(*SCORES, "class") and (c in logits or predicted)]
    singles = [column for column in headed if column.rank(*SCORES, "class") == 0] or headed
    others = [column for column in logits if column not in singles]
    named = any(n >= 0 for n in columns_named([c.heading or "" for c in others], classes))
    if not singles or (named and len(logits) > 2) or (len(classes) > 2 and not predicted):
        return [logits or rest] if logits or rest else []
    is_rival = len(others) == (len(classes) or len(others)) > 1 and not predicted
    return [*([column] for column in singles), *[others] * is_rival]


def _has_fraction(columns: Columns) -> bool:
    return any(column.kind == "fraction" for column in columns)


def _numeric(resolver: Resolver) -> list[Column]:
    """Less the numbers of the rows."""
    numeric = [c for c in resolver.free if c.is_numeric and (c.key, c.number) != ("", 0)]
    return [c for c in numeric if c.kind == "fraction" or not (c.key and c.headed("row"))]


def predicted_in(resolver: Resolver) -> Column | None:
    """The column of each node's predicted class."""
    headed = (column for column in resolver.free if column.headed("class") and column.is_discrete)
    return next(iter(resolver.chosen("class") or headed), None)


def _summing_to_one(columns: Columns) -> list[Columns]:
    """Each set of the columns that is a row of probabilities. A row of zeros tells nothing."""
    cells = probe_of(columns if len(columns) <= _WIDEST else [])
    left, found = ((cells >= 0) & (cells <= 1)).all(axis=0), list[Columns]()
    while left.sum() > 1 and len(cells) >= max(ENOUGH_ROWS, 2 * len(columns)):
        chosen = left & (nnls(np.where(left, cells, 0), np.ones(len(cells)))[0] > 0.5)
        excess = np.abs((sums := cells[:, chosen].sum(axis=1)) - 1)[sums > 0]
        if 2 * len(excess) < len(cells) or excess.max() > 0.02:
            break
        # A class that is hardly ever likely is lost in the rounding, and adding it does no harm.
        chosen |= left & (cells.mean(axis=0) <= excess.mean() + 1e-6)
        group, left = [columns[n] for n in np.flatnonzero(chosen).tolist()], left & ~chosen
        # Beside fractions, whole numbers that sum to 1 are a category, one-hot.
        found += [group] * (_has_fraction(group) == _has_fraction(columns))
    return found


def _are_probabilities(group: Columns) -> bool:
    cells = probe_of(group if 1 < width_of(group) <= MAX_CLASSES else [])
    return bool(np.mean((cells.min(axis=1) >= 0) & (np.abs(cells.sum(axis=1) - 1) <= 0.05)) > 0.5)


def _is_derived(group: Columns, best: Columns) -> bool:
    """Whether it holds the same probabilities, or other numbers that rank the classes alike."""
    own, other = np.nan_to_num(probe_of(group)), np.nan_to_num(probe_of(best))
    if min(own.shape[1], other.shape[1]) == 1:  # the score of one class, or of the likelier
        first, second = (each[:, -1] - each[:, :-1].sum(axis=1) for each in (own, other))
        steps = (np.diff(first[np.lexsort((first, m))]) for m in (second, -second, abs(second)))
        return any(np.mean(each >= 0) > 0.9 for each in steps)
    if own.shape != other.shape or (_are_probabilities(group) and _are_probabilities(best)):
        return own.shape == other.shape and np.allclose(own, other, atol=0.01)
    return bool(np.mean(own.argmax(axis=1) == other.argmax(axis=1)) >= 0.95)


def _values(resolver: Resolver) -> list[Columns]:
    """Each set of columns that could be a regression's prediction, and its two quantiles."""
    numeric = _numeric(resolver)

    def headed(role: str) -> list[Column]:
        best = min((column.rank(role) for column in numeric), default=0)
        return [column for column in numeric if column.headed(role) and column.rank(role) == best]

    centres = headed("class") or headed("centre")
    ends = sorted((c for c in headed("quantile") if c not in centres), key=lambda c: c.probe.mean())
    centres = centres or ([ends[len(ends) // 2]] if len(ends) > 2 and len(ends) % 2 else [])
    rest = [c for c in numeric if not (c in centres or c.headed(*_BOOKKEEPING, "summary", "node"))]
    if len(ends) > 1:
        rest = [ends[0], ends[-1]]
    elif centres:  # two other columns are its quantiles only if they lie around it
        cells = probe_of([rest[0], centres[0], rest[1]] if len(rest) == 2 else [])
        rest = rest if np.sum(np.diff(cells) >= 0) > 1.8 * len(cells) else []
    return [[centre, *rest] for centre in centres] or [rest or readings(resolver)[0]]


def are_values(scores: Columns, labels: Column) -> bool:
    """Whether the labels are numbers that cannot be the classes of these scores."""
    is_classes = _are_probabilities(scores) or holds_classes(labels, headings_of(scores) or [])
    if is_classes or not labels.is_numeric:
        return False
    texts, width = labels.holding(labels.cells.unique()[:1000]).values, width_of(scores)
    numbers = [text for text in texts if is_number(text) and text != "-1"]
    if len(numbers) <= max(width, 2) or 2 * sum(map(is_fractional, numbers)) > len(numbers):
        return len(numbers) > max(width, 2)
    cells = np.nan_to_num(probe_of(scores if width <= 6 else []))
    if (cells.min() >= 0 and cells.max() <= 1) or len(numbers) < max(_FEWEST_LEVELS, width + 2):
        return False
    if (cells == cells.round()).all():
        return len(numbers) > _MOST_CLASSES
    # Quantiles keep their order from row to row, and the logits of classes do not.
    return width == 1 or bool((cells[:, :, None] < cells[:, None, :]).mean(axis=0).max() > 0.95)
