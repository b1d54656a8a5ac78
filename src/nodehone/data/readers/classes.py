"""Which label means which column of the predictions."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from nodehone.core.errors import InputError, listed
from nodehone.core.target import UNLABELLED
from nodehone.core.text import plain_integer
from nodehone.core.types import Ints
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Column, is_fractional, is_integer, key_of, natural_key

_MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "unknown", "unlabelled", "unlabeled", "?")
_CHANCE_OF = re.compile(r"(p|pr|probs?|proba|probability|class)_?(class_)?(\d+)")
_PREFIX = re.compile(
    r"(p|pr|probs?|proba|probability|logits?|log_?p|log_?probs?|scores?|class|pred|out|output)"
    r"[ _.:=-]+|[^\W\d]+[ _.:=-]*(?=\d+$)",
    re.I,
)


def is_missing(text: str) -> bool:
    """Whether ``text`` is how some program writes "no label". A class of that name comes first."""
    return not text or text.casefold() in _MISSING or (is_integer(text) and text[0] == "-")


def without_prefix(names: Sequence[str]) -> list[str]:
    """``cat`` and ``dog`` for ``p_cat`` and ``p_dog``; 0 and 1 for ``logit0`` and ``logit1``."""
    prefixes = {found.group() if (found := _PREFIX.match(name)) else "" for name in names}
    cut = len(prefixes.pop()) if len(prefixes) == 1 else 0
    return [name[cut:] for name in names]


def columns_named(texts: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """The position of each text among ``names``: as it is, or else in its one other letter case."""
    folded = Counter(name.casefold() for name in names)
    exact = {name: column for column, name in enumerate(names)}
    loose = {n.casefold(): column for n, column in exact.items() if folded[n.casefold()] == 1}
    return [exact.get(text, loose.get(plain_integer(text).casefold())) for text in texts]


def check_names(names: Sequence[str], where: str) -> None:
    for name, count in Counter(names).items():
        if count > 1 or not name:
            found = f'the class "{name}" {count} times' if name else "a class without a name"
            raise InputError(f"{where} has {found}; give each class its own name.")


def holds_classes(labels: Column, names: Sequence[str]) -> bool:
    """Whether most of the column's distinct values are among ``names``."""
    if len(labels.values) > 2 * len(names) + 8:
        return False
    texts = [text for text in labels.as_written() if not is_missing(text)]
    found = len(texts) - columns_named(texts, names).count(None)
    return found > 1 and found > 0.6 * len(texts)


def match_classes(
    labels: Column,
    header: list[str] | None,
    count: int,
    predicted: Ints,
    source: str,
    reading: Reading,
) -> tuple[list[str], Ints]:
    """The name of each of the ``count`` columns of ``source``, and the column of each row's label.

    Labels are the names in ``header``, or else the columns' numbers, from 0, 1 or -1.
    ``predicted`` is the likeliest column for each row's node.
    """
    texts = labels.as_written()
    _refuse_lists(labels, header or list(map(str, range(count))))
    namings = [header, without_prefix(header)] if header else []
    matches = [(names, columns_named(texts, names)) for names in namings]
    by_name = any(None not in columns for _, columns in matches)
    if not by_name and (numbered := _numbered(labels, count, predicted, source)):
        names, columns = numbered
        if namings and not all(map(is_integer, namings[-1])):
            names = namings[-1]
        matches.append((names, columns))
    if not matches:
        code = next(n for n, text in enumerate(texts) if not (is_missing(text) or is_integer(text)))
        raise InputError(
            f'{labels.place(code)}: the label is "{texts[code]}", but {source} does not say which '
            "column is which class; give it a header, or list the classes in order in `classes`."
        )
    rows = np.bincount(labels.codes)
    best = min(range(len(matches)), key=lambda n: rows[_unmatched(texts, matches[n][1])].sum())
    names, columns = matches[best]
    check_names(names, source)
    if unmatched := _unmatched(texts, columns):
        raise _unknown_class(labels, unmatched[0], names, source)
    if best == len(namings):
        for note in _numbering_notes(labels.table.name, columns, names, source):
            reading.note(note)
    else:
        names = _spelt_as_labels(names, texts, columns)
    usual = ("", "-1") if labels.table.lines is None else ("",)
    if blanks := [t for t, c in zip(texts, columns, strict=True) if c is None and t not in usual]:
        reading.note(f"{labels.table.name}: nodes labelled {listed(blanks)} count as unlabelled.")
    return names, np.array([UNLABELLED if c is None else c for c in columns])[labels.codes]


def classes_among(labels: Column) -> tuple[list[str], Ints]:
    """With no predictions to name the classes: those that occur, and the class of each row."""
    texts = labels.as_written()
    _refuse_lists(labels, [text for text in texts if len(_listed_in(text)) == 1])
    numeric = all(is_missing(text) or is_integer(text) for text in texts)
    known = {text for text in texts if text and not (numeric and is_missing(text))}
    names = sorted(known, key=natural_key)
    number = {name: position for position, name in enumerate(names)}
    return names, np.array([number.get(text, UNLABELLED) for text in texts])[labels.codes]


def _unmatched(texts: list[str], columns: list[int | None]) -> list[int]:
    return [n for n, text in enumerate(texts) if columns[n] is None and not is_missing(text)]


def multi_label_error(place: str) -> InputError:
    return InputError(
        f"{place} gives a node several classes. nodehone takes no multi-label targets; run it for "
        "one class at a time, with that class's column of the predictions and of the labels."
    )


def _listed_in(text: str) -> list[str]:
    return [part.strip(" '\"") for part in re.split(r"[,;|]", text.strip("[]{}()"))]


def _refuse_lists(labels: Column, names: Sequence[str]) -> None:
    known = set(names)
    for code, text in enumerate(labels.values):
        parts = _listed_in(text)
        if len(parts) > 1 and text not in known and known >= {*parts} and not is_fractional(text):
            raise multi_label_error(labels.place(code))


def both_classes(name: str, texts: Sequence[str]) -> list[str] | None:
    """One column of scores is named after its class; the other class is the other label."""
    present = [text for text in texts if not is_missing(text)]
    if chance := _CHANCE_OF.fullmatch(key_of(name)):
        pair = sorted(present, key=natural_key) if len(present) == 2 else ["0", "1"]
        return pair[::-1] if chance[3] == {"false": "0"}.get(pair[0].casefold(), pair[0]) else None
    for candidate in (name, *without_prefix([name])):
        others = [text for text in present if text.casefold() != candidate.casefold()]
        if len(others) == 1 < len(present) and not is_integer(candidate):
            return [others[0], candidate]
    return None


def _numbered(
    labels: Column, count: int, predicted: Ints, source: str
) -> tuple[list[str], list[int | None]] | None:
    texts = labels.as_written()
    if count == 2 and {text.casefold() for text in texts} - {""} <= {"true", "false"}:
        return ["False", "True"], columns_named(texts, ["False", "True"])
    present = {plain_integer(text) for text in texts if not is_missing(text)}
    if 2 * sum(map(is_integer, present)) < len(present):
        return None
    first = int(str(count) in present and "0" not in present)
    if count > 2 and "-1" in texts and present == set(map(str, range(count - 1))):
        first = _first_class(labels, count, predicted, source)
    names = [str(first + column) for column in range(count)]
    return names, columns_named(texts, names)


def _first_class(labels: Column, count: int, predicted: Ints, source: str) -> int:
    """Labels run from -1 to C - 2. Either -1 is a class, or the last class has no label."""
    number = np.array(
        [-1 if is_missing(text) else int(plain_integer(text)) for text in labels.values]
    )
    shifts = (predicted - number[labels.codes])[number[labels.codes] >= 0]
    plain, shifted = (shifts == 0).sum(), (shifts == 1).sum()
    if abs(plain - shifted) >= min(len(shifts), 3 * np.sqrt(plain + shifted)) and plain != shifted:
        return -int(shifted > plain)
    raise InputError(
        f"{labels.place(labels.as_written().index('-1'))}: the label -1 may be the first class of "
        f"{source}, or mean no label, so that the last class has none. List the classes in "
        f"`classes`, from -1 to {count - 2}; or give -1 as `unlabelled`."
    )


def _numbering_notes(
    labels: str, columns: list[int | None], names: list[str], source: str
) -> list[str]:
    if names[0] not in ("0", "False"):
        return [
            f"{labels}: labels count the columns of {source}; the first is {listed(names[:1])}."
        ]
    if 0 not in columns:
        return [
            f"{labels}: no label is 0 or {len(names)}; the first column of {source} was taken as "
            "class 0. If it is class 1, list the classes in `classes`."
        ]
    return []


def _spelt_as_labels(names: list[str], texts: list[str], columns: list[int | None]) -> list[str]:
    """A header in capitals does not rename the classes."""
    spelt = list(names)
    for text, column in zip(texts, columns, strict=True):
        if column is not None and names[column] not in texts and not is_integer(text):
            spelt[column] = text
    return spelt


def _unknown_class(labels: Column, code: int, names: list[str], source: str) -> InputError:
    text = labels.values[code]
    nearest = get_close_matches(text, names, n=1)
    remedy = "correct it, or set `classes`. If it means no label, give it as `unlabelled`."
    if is_fractional(text):
        remedy = "correct it, or if the labels are values, set `regression`."
    elif nearest:
        remedy = f'did you mean "{nearest[0]}"? If it means no label, give it as `unlabelled`.'
    elif labels.table.width > 2:
        remedy += " If another column holds the labels, name it in `columns`."
    return InputError(
        f'{labels.place(code)}: the label "{text}" is none of the {len(names)} classes of '
        f"{source} ({listed(names)}); {remedy}"
    )
