"""Which columns of the predictions are the scores: side by side, in long form, or one a row."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.optimize import nnls

from nodehone.core.errors import InputError, listed
from nodehone.data.readers.cells import TEXT, is_fractional, is_integer, is_number, naturally
from nodehone.data.readers.classes import are_numbered, columns_named, holds_classes
from nodehone.data.readers.conventions import AFFIX, SCORES
from nodehone.data.readers.limits import MAX_CLASSES, check_count
from nodehone.data.readers.matrix import headings_of, matrix_of, probe_of, width_of
from nodehone.data.readers.reading import ask
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.table import ENOUGH_ROWS, Column, Columns, Table

_BOOKKEEPING = ("label", "class", "train", "val", "test", "split", "run")
_WIDEST = 50  # columns, among which those that sum to 1 are searched
_WIDEST_LONG_FORM = 12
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
        remedy = f"name {needed} in order, as in `columns` score=2"
        raise InputError(f"{resolver.shown}; {remedy}. Each must hold numbers, or lists of them.")
    resolver.assign(role, scores := list(found[0]))
    # What is passed over today must not become the answer tomorrow.
    rivals = [column.title for column in resolver.free if column.key and column.kind == "fraction"]
    resolver.reading.schema.columns.setdefault("predictions.ignore", []).extend(rivals)
    is_one_score = role == "score" and width_of(scores) == 1
    if is_one_score and classes is not None and not resolver.reading.is_old:
        scores = _from_confidence(resolver, scores[0], classes) or scores
    return role, scores


def chosen_scores(resolver: Resolver, wanted: Sequence[str]) -> tuple[str, list[Column]]:
    """The role and columns that the user or the chain names, or else those headed ``wanted``."""
    if roles := [*filter(resolver.named.get, SCORES), *filter(resolver.chosen, SCORES)]:
        return roles[0], resolver.chosen(roles[0])
    folded = {name.casefold() for name in wanted}
    headed = [c for c in resolver.free if c.heading and c.heading.casefold() in folded]
    return "score", headed if len(headed) >= len(folded) else []


def readings(resolver: Resolver, classes: Sequence[str] = ()) -> list[Columns]:
    """Each set of columns that could be the scores, less those that are derived from the first.

    Beside such a set, other numbers are what the tool passed through. ``classes`` are those known.
    """
    numeric, vectors = _numeric(resolver), [c for c in resolver.free if c.is_vector]
    plain = [c for c in numeric if c.kind == "fraction" or not c.headed(*_BOOKKEEPING, "node")]
    # Columns belong together if they sum to 1, share a word such as logit_, or are one vector.
    groups, families = _summing_to_one(plain), defaultdict(list)
    for column in [c for c in plain if not any(c in g for g in groups) and not c.headed("summary")]:
        if affix := AFFIX.search(column.key or ""):
            families[affix[0]].append(column)
    groups += [family for family in families.values() if len(family) > 1]
    groups += [[c] for c in vectors if not c.headed("feature") and c.width <= MAX_CLASSES]
    # Probabilities and sure headings come first, then any group that is wide enough, then the rest.
    sure = [g for g in groups if _are_probabilities(g) or g[0].headed("logit", "probability")]
    if sure and width_of(sure[0]) == 2:  # one column would do
        loose = [c for c in plain if c.kind == "fraction" and not any(c in g for g in groups)]
        sure += [[column] for column in loose if column.headed("logit", "probability")]
    found = sure or [group for group in groups if width_of(group) >= len(classes)]
    found = found or [*filter(None, _loose_readings(resolver, plain, classes))]
    found = found or [numeric or vectors[:1]]
    # Logits say more than the probabilities that are saved beside them.
    found.sort(key=lambda g: (not any(c.headed("logit") for c in g), not _are_probabilities(g)))
    return [group for group in found if group is found[0] or not _is_derived(group, found[0])]


def _loose_readings(resolver: Resolver, plain: Columns, classes: Sequence[str]) -> list[Columns]:
    """One column that is headed as a score, or all numbers that are nothing else, as logits."""
    # Whole numbers are counts, but a constant may be the logit of a reference class.
    rest = [c for c in plain if c.kind == "fraction" or c.distinct == 1 or c.ids.type == TEXT]
    few = resolver.table.rows < ENOUGH_ROWS or not _has_fraction(plain)
    logits = [column for column in (plain if few else rest) if not column.headed("summary")]
    predicted = _predicted_in(resolver)
    headed = [c for c in rest if c.headed(*SCORES, "class") and (c in logits or predicted)]
    singles = (surest := [c for c in headed if c.rank(*SCORES, "class") == 0]) or headed
    others = [column for column in logits if column not in singles]
    named = any(n >= 0 for n in columns_named([c.heading or "" for c in others], classes))
    # With two classes, any column from 0 to 1 may be the answer alone, unless a heading is sure.
    is_open = len(classes) <= 2 and not (few or named or surest)
    chances: list[Columns] = [[c] for c in others if is_open and _lies_within_0_and_1([c])]
    if not singles or (named and len(logits) > 2) or (len(classes) > 2 and not predicted):
        return [logits or rest, *(chances if len(chances) < len(logits) else [])]
    is_rival = len(others) == (len(classes) or len(others)) > 1 and not predicted
    return [*([column] for column in singles), *chances, *([others] if is_rival else [])]


def _has_fraction(columns: Columns) -> bool:
    return any(column.kind == "fraction" for column in columns)


def _lies_within_0_and_1(columns: Columns) -> bool:
    return _has_fraction(columns) and 0 <= probe_of(columns).min() <= probe_of(columns).max() <= 1


def _numeric(resolver: Resolver) -> list[Column]:
    """Less the numbers of the rows."""
    numeric = [c for c in resolver.free if c.is_numeric and (c.key, c.number) != ("", 0)]
    return [c for c in numeric if c.kind == "fraction" or not (c.key and c.headed("row"))]


def _predicted_in(resolver: Resolver) -> Column | None:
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
        found += [group] if _has_fraction(group) == _has_fraction(columns) else []
    return found


def _are_probabilities(group: Columns) -> bool:
    cells = probe_of(group if 1 < width_of(group) <= MAX_CLASSES else [])
    return bool(np.mean((cells.min(axis=1) >= 0) & (np.abs(cells.sum(axis=1) - 1) <= 0.05)) > 0.5)


def _is_derived(group: Columns, best: Columns) -> bool:
    """Whether it holds the same probabilities, or other numbers that rank the classes alike."""
    own, other = np.nan_to_num(probe_of(group)), np.nan_to_num(probe_of(best))
    if min(own.shape[1], other.shape[1]) == 1:  # the score of one class, or of the likelier
        if _lies_within_0_and_1([*group, *best]):
            return np.allclose(abs(own[:, -1] - 0.5), abs(other[:, -1] - 0.5), atol=0.01)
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
        centres = centres or [c for c in rest if c not in ends and _rise([ends[0], c, ends[-1]])]
        rest = [ends[0], ends[-1]]
    elif centres:  # two other columns are its quantiles only if they lie around it
        rest = rest if len(rest) == 2 and _rise([rest[0], centres[0], rest[1]]) else []
    elif len(rest) > 1 and not are_numbered(headings_of(rest)):
        is_ordered = len(rest) == 3 and _rise([rest[1], rest[0], rest[2]])
        return [rest] if is_ordered else [*([column] for column in rest), rest[:3]]
    return [[centre, *rest] for centre in centres] or [rest or readings(resolver)[0]]


def _rise(columns: Columns) -> bool:
    return bool(np.mean(np.diff(probe_of(columns)) >= 0) > 0.9)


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


def widened(resolver: Resolver) -> list[Column]:
    """If there is a row for each node and class: the ids, and then each class's scores."""
    table, named = resolver.table, resolver.chosen("class")
    free = [*resolver.chosen("node"), *resolver.free]
    if not named and (len(free) > _WIDEST_LONG_FORM or sum(c.is_discrete for c in free) < 2):
        return []
    role, scores = chosen_scores(resolver, ())
    hinted = resolver.chosen("node") or [c for c in free if c.headed("node") and c.is_discrete]
    keys = [c for c in free if c.is_discrete and 1 < c.distinct <= 0.6 * table.rows]
    ids = max([c for c in hinted if c in keys] or keys, key=lambda key: key.distinct, default=None)
    scores = scores or [column for column in free if column.kind == "fraction"]
    if not (ids and scores):
        return []
    grid = [k for k in named or keys if ids in hinted or k.distinct * ids.distinct == table.rows]
    found = [k for k in grid if pd.MultiIndex.from_arrays([ids.encoded[1], k.encoded[1]]).is_unique]
    if not found:
        return []
    resolver.assign("node", [ids])
    classes = resolver.take("class", [c for c in found if c.headed("label")] or found) or found[0]
    values = matrix_of([resolver.take(role, scores, "each row's score") or scores[0]])[:, 0]
    (nodes, of_row), (names, columns) = ids.encoded, classes.encoded
    check_count(len(names), table.name, MAX_CLASSES, "classes")
    if (counts := np.bincount(of_row)).min() < len(names):
        node = nodes[counts.argmin()]
        doubt = f'{ids.place(node)}: this is in long form, but the node "{node}" has {counts.min()}'
        raise InputError(f"{doubt} of the rows for {listed(names)}; give it one for each.")
    rows = np.empty((len(names), len(nodes)), np.int64)
    rows[columns, of_row] = np.arange(table.rows)
    order = naturally(names) if all(map(is_integer, names)) else names
    arrays = [ids.cells.take(rows[0]), *(pa.array(values[rows[names.index(n)]]) for n in order)]
    lines = None if table.lines is None else table.lines[rows.min(axis=0)]
    resolver.reading.note(f"{table.name} is in long form, with the classes in {classes.title}.")
    return Table(table.name, arrays, [ids.heading or "", *order], lines).columns


def _from_confidence(resolver: Resolver, score: Column, classes: Sequence[str]) -> list[Column]:
    """Each class's probability, if ``score`` is that of the predicted class."""
    table, values, predicted = resolver.table, matrix_of([score])[:, 0], _predicted_in(resolver)
    values = values / 100 if 1 < values.min() <= values.max() <= 100 else values
    few = [c for c in resolver.free if c.is_discrete and 1 < c.distinct <= max(len(classes), 2)]
    if not (column := predicted or next(iter(few), None)):
        return []
    texts, codes = column.encoded
    names = naturally([*classes, *(t for t in texts if columns_named([t], classes) == [-1])])
    if not resolver.chosen("class"):
        may_be = 1 / max(len(names), 2) - 0.01 <= values.min() <= values.max() <= 1
        # The chance of one class lies on one side of a threshold for each predicted class.
        changes = np.count_nonzero(np.diff(codes[np.lexsort((codes, values))]))
        is_cut = len(texts) == len(names) == 2 and changes < 4
        if is_cut or table.rows < ENOUGH_ROWS or not (may_be or (predicted and len(texts) > 1)):
            return []
        if not (predicted and may_be):
            role = "probability" if 0 <= values.min() <= values.max() <= 1 else "logit"
            ways = {"the chance of the class there": resolver.option("class", column)}
            ways[f"the {role} of one class"] = resolver.option(role, score)
            raise ask(f"{score.origin} may be for one class, or for that in {column.title}", ways)
    resolver.assign("class", [column])
    score.refuse(~((values >= 0) & (values <= 1)), "but a probability lies between 0 and 1")
    check_count(len(names), table.name, MAX_CLASSES, "classes")
    chosen = np.array(columns_named(texts, names))[codes]
    rest = (1 - values) / max(len(names) - 1, 1)
    told = resolver.reading.warnings if len(names) > 2 else resolver.reading.notes
    shared = ", so the others share the rest evenly; better save them all" if len(names) > 2 else ""
    told.append(f"{score.origin} is the probability of the class in {column.title}{shared}.")
    arrays = [pa.array(np.where(chosen == n, values, rest)) for n in range(len(names))]
    return Table(table.name, arrays, names, table.lines).columns
