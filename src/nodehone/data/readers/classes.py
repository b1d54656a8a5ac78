"""Which label means which column of the predictions."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from os.path import commonprefix

import numpy as np
from scipy.optimize import linear_sum_assignment

from nodehone.core.errors import InputError, listed
from nodehone.core.target import UNLABELLED
from nodehone.core.text import plain_integer
from nodehone.core.types import Ints
from nodehone.data.readers.cells import is_fractional, is_integer, is_number, naturally
from nodehone.data.readers.conventions import AFFIX, MISSING, key_of
from nodehone.data.readers.reading import Reading, ask, option
from nodehone.data.readers.table import Column, truth_of

_CHANCE_OF = re.compile(r"(p|pr|probs?|proba|probability|class)_?(class_)?(\d+)")
_FEWEST = 5  # labels of each number, for numbers with gaps to be the classes
MULTI_LABEL = (
    "gives a node several classes. nodehone takes no multi-label targets; run it for one class at "
    "a time, with that class's column of the predictions and of the labels."
)


def is_missing(text: str) -> bool:
    """Whether ``text`` is how some program writes "no label". A class of that name comes first."""
    return not text or text.casefold() in MISSING or (text[0] == "-" and is_integer(text))


def present_in(texts: Sequence[str]) -> list[str]:
    return naturally([text for text in texts if not is_missing(text)])


def namings(headings: Sequence[str]) -> list[list[str]]:
    """The headings, and then what is left without more and more words that all share at an end."""
    words = [re.findall(r"\d+|[^\W\d_]+|.", heading, re.S) for heading in headings]
    backwards = [each[::-1] for each in words]
    starts, ends = (len(commonprefix(each)) for each in (words, backwards))  # noqa: RUF071
    cuts = [(start, end) for start in range(starts + 1) for end in range(ends + 1)]
    return [["".join(w[start : len(w) - end]) for w in words] for start, end in cuts]


def plain_names(headings: Sequence[str]) -> list[str]:
    """``cat`` and ``dog`` for ``p_cat`` and ``p_dog``; 0 and 1 for ``V0`` and ``V1``."""
    names = namings(headings)[-1]
    is_usual = all(map(is_integer, names)) or AFFIX.search(key_of(headings[0]))
    return names if is_usual and all(names) else list(headings)


def are_numbered(headings: Sequence[str] | None) -> bool:
    """Whether the headings, if there are any, say no more than ``V0`` and ``V1`` do."""
    return not headings or all(map(is_integer, plain_names(headings)))


def columns_named(texts: Sequence[str], names: Sequence[str]) -> list[int]:
    """The position of each text among ``names``, as it is or in its one other spelling; or -1."""
    keys = [plain_integer(name).casefold() for name in names]
    loose = {key: column for column, key in enumerate(keys) if keys.count(key) == 1}
    exact = {name: column for column, name in enumerate(names)}
    return [exact.get(t, loose.get(plain_integer(t).casefold(), UNLABELLED)) for t in texts]


def in_order_of(headings: Sequence[str], known: Sequence[str]) -> list[int] | None:
    """Which of the ``known`` names each heading has, if it has them all in some order."""
    orders = (columns_named(names, known) for names in namings(headings))
    return next((order for order in orders if sorted(order) == list(range(len(known)))), None)


def both_classes(heading: str, texts: Sequence[str]) -> list[str] | None:
    """One column of scores is named after its class, which comes second; the other is first."""
    pair, key = present_in(texts), key_of(heading)
    if chance := _CHANCE_OF.fullmatch(key):
        pair = pair if len(pair) == 2 else ["0", "1"]
        return pair[::-1] if chance[3] == {"false": "0"}.get(pair[0].casefold(), pair[0]) else None
    named = [text for text in pair if not is_integer(text) and f"_{key_of(text)}_" in f"_{key}_"]
    return sorted(pair, key=max(named, key=len).__eq__) if named and len(pair) == 2 else None


def check_names(names: Sequence[str], where: str) -> None:
    for name, count in Counter(names).items():
        if count > 1 or not name:
            found = f'the class "{name}" {count} times' if name else "a class without a name"
            raise InputError(f"{where} has {found}; give each class its own name.")


def holds_classes(column: Column, names: Sequence[str]) -> bool:
    """Whether most of the column's distinct values are among ``names``."""
    if column.is_vector or column.distinct > 2 * len(names) + 8:
        return False
    found = np.array(columns_named(present_in(column.values), names))
    return bool((found >= 0).sum() > max(1, 0.6 * len(found)))


def best_order(guesses: Ints, labels: Ints, count: int) -> Ints:
    """The class that each of ``count`` columns fits best."""
    pairs = (guesses * count + labels)[labels >= 0]
    confusion = np.bincount(pairs, minlength=count**2).reshape(count, count)
    recall = confusion / np.maximum(confusion.sum(axis=0), 1) + 1e-9 * np.eye(count)
    return np.asarray(linear_sum_assignment(recall, maximize=True)[1])


def match_classes(
    labels: Column, guesses: Ints, count: int, reading: Reading, header: list[str]
) -> tuple[list[str], Ints]:
    """The name of each of ``count`` columns, and the column of each row's label.

    Labels are the names in ``header``, or else numbers in the order of the columns. ``guesses``
    holds the likeliest column for each row's node.
    """
    (texts, codes), by_name = labels.encoded, namings(header) if header else []
    present, plain = present_in(texts), plain_names(header) if header else []
    tried = [[reading.fitted.labels.get(name, name) for name in header], *by_name] if header else []
    if not any(UNLABELLED not in columns_named([*filter(None, texts)], n) for n in by_name):
        numberings = _numberings(labels, plain, guesses, count)
        tried = sorted([*tried, *numberings], key=lambda names: names[0] != "-1")
    used = min(tried, key=lambda names: columns_named(present, names).count(UNLABELLED), default=[])
    if UNLABELLED in (found := columns_named(present, used)):
        raise _unknown(labels, present[found.index(UNLABELLED)], used, guesses, count)
    check_names(used, "The header of the predictions")
    columns, names = columns_named(texts, used), list(used)
    if used in by_name:  # a header in capitals does not rename the classes
        spelt = {c: t for t, c in zip(texts, columns, strict=True) if not is_integer(t)}
        names = [n if n in texts else spelt.get(column, n) for column, n in enumerate(used)]
    elif not are_numbered(header):
        names = plain
    if used not in by_name and (used[0] not in ("0", "False") or 0 not in columns):
        taken = f"were taken as the labels {listed(used, 5)}; if that is wrong, give `classes`"
        reading.note(f"The columns of the predictions {taken}.")
    reading.schema.labels = dict(zip(names, used, strict=True))
    usual = ("", "-1") if labels.table.lines is None else ("",)
    if blanks := [t for t, c in zip(texts, columns, strict=True) if c < 0 and t not in usual]:
        reading.note(f"{labels.table.name}: nodes labelled {listed(blanks)} count as unlabelled.")
    return names, np.array(columns)[codes]


def _numberings(labels: Column, plain: list[str], guesses: Ints, count: int) -> list[list[str]]:
    """The ways in which labels may number the columns: from 0, 1 or -1, or with gaps."""
    present, has_minus = present_in(labels.values), "-1" in labels.values
    found = [["False", "True"], ["no", "yes"]] if count == 2 and labels.kind == "truth" else []
    if 2 * sum(map(is_integer, present)) >= len(present):
        zero, last = columns_named(["0", str(count)], present)
        first = 1 if zero == UNLABELLED and last != UNLABELLED else 0
        if count > 2 and has_minus and present == list(map(str, range(count - 1))):
            first = _first_class(labels, guesses, count)
        found.append([str(first + column) for column in range(count)])
        signed = ["-1", "1"] if has_minus and present == ["1"] else present
        if len(signed) == count and all(labels.mapped(t.__eq__).sum() >= _FEWEST for t in signed):
            found.append(signed)
    if plain and all(is_integer(name) or truth_of(name) is not None for name in plain):
        return [[names[naturally(plain).index(name)] for name in plain] for names in found]
    return found


def _first_class(labels: Column, guesses: Ints, count: int) -> int:
    """Labels run from -1 to C - 2. Either -1 is a class, or the last class has no label."""
    numbers = labels.mapped(lambda text: -1 if is_missing(text) else int(text), int)
    plain, shifted = (np.sum((guesses == numbers + n) & (numbers >= 0)) for n in (0, 1))
    if abs(plain - shifted) >= max(min(np.sum(numbers >= 0), 3 * np.sqrt(plain + shifted)), 1):
        return -1 if shifted > plain else 0
    as_class = option("classes", ",".join(map(str, range(-1, count - 1))))
    doubt = f"{labels.place('-1')}: the label -1 may be the first class, or mean no label"
    raise ask(doubt, {"a class": as_class, "no label": "`unlabelled` -1"})


def refuse_lists(labels: Column, names: Sequence[str]) -> None:
    for text in labels.values:
        parts = [part.strip(" '\"") for part in re.split(r"[,;|]", text.strip("[]{}()"))]
        if len(parts) > 1 and set(names) >= set(parts) and not is_fractional(text):
            raise InputError(f"{labels.place(text)} {MULTI_LABEL}")


def _unknown(labels: Column, text: str, names: list[str], guesses: Ints, count: int) -> Exception:
    refuse_lists(labels, names or list(map(str, range(count))))
    present, ways = present_in(labels.values), {}
    doubt = f'{labels.place(text)}: the label "{text}"'
    if len(present) == count:
        truth = np.array(columns_named(labels.values, present))[labels.encoded[1]]
        order = best_order(guesses, truth, count)
        ways["the order that fits best"] = option("classes", ",".join(present[n] for n in order))
    elif len(present) > count and all(map(is_number, present)):
        ways[f"values, as the labels are {len(present):,} different numbers"] = "`regression`"
    if not names:
        doubt += " is text, but the model's output does not say which column is which"
        return ask(f"{doubt}; give it a header, or list the classes in order in `classes`", ways)
    nearest = "".join(f' did you mean "{name}"?' for name in get_close_matches(text, names, n=1))
    doubt += f" is none of the {count} classes {listed(names)};{nearest} correct it"
    return ask(doubt, ways | {"no label": option("unlabelled", text)})
