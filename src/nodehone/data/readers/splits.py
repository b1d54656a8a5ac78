"""Columns that mark training, validation and test nodes."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from nodehone.core.errors import InputError
from nodehone.core.text import plain_integer
from nodehone.core.types import Bools
from nodehone.data.readers.headings import is_label_name, is_split_name, part_masked_by
from nodehone.data.readers.ids import as_option, two_readings
from nodehone.data.readers.table import Column, Table, key_of

PARTS = ("train", "val", "test")
_PART_OF = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "audit": "audit",
    **dict.fromkeys(("", "none", "unlabelled", "unlabeled", "na", "nan", "null"), ""),
}
_TRUTH = {
    **dict.fromkeys(("1", "true", "yes"), True),
    **dict.fromkeys(("0", "false", "no"), False),
}


@dataclass(frozen=True, eq=False)
class Marks:
    """The ``rows`` of one part, and the ``column`` that says so."""

    column: Column
    rows: Bools


def truth_of(text: str) -> bool | None:
    return _TRUTH.get(plain_integer(text).casefold())


def holds_truths(table: Table, column: int) -> bool:
    return None not in map(truth_of, table.sample(column))


def marked_by(column: Column) -> Marks:
    """The rows that are true. An empty cell is false."""
    for code, text in enumerate(column.values):
        if text and truth_of(text) is None:
            raise InputError(
                f'{column.place(code)}: {column.title} holds "{text}"; write true or false, or '
                "leave the column out with `columns`, as in "
                f"{as_option(column.table, 'ignore', column.number)}."
            )
    return Marks(column, column.where(lambda text: bool(truth_of(text))))


def parts_in(table: Table, named: Sequence[int], taken: Container[int]) -> dict[str, Marks]:
    """Each part that a split column or a mask marks. A ``named`` mask marks the training nodes."""
    if named and holds_truths(table, named[0]):
        return {"train": marked_by(table.text(named[0]))}
    free = [column for column in range(table.width) if column not in taken]
    splits = named or [column for column in free if _is_split(table, column)]
    if len(splits) > 1:
        example = as_option(table, "split", splits[0])
        raise two_readings(table, "the split", list(map(table.title, splits)), example)
    if splits:
        return _parts_of(table.text(splits[0]))
    # `val` or `test` may also head a measurement.
    flags = [c for c in free if holds_truths(table, c) or "mask" in table.title(c).casefold()]
    masks = {part_masked_by(table.header[column]): column for column in flags if table.header}
    return {part: marked_by(table.text(masks[part])) for part in PARTS if part in masks}


def _is_split(table: Table, column: int) -> bool:
    name = table.header[column] if table.header else ""
    if table.width == 1 or is_label_name(name):
        return False
    if key_of(name) == "split":  # if it were passed over, training nodes would be tested
        return True
    parts = [_PART_OF.get(text.casefold()) for text in table.sample(column)]
    if is_split_name(name):
        return 2 * parts.count(None) <= len(parts)
    return None not in parts and any(parts)


def _parts_of(split: Column) -> dict[str, Marks]:
    for code, value in enumerate(split.values):
        if value.casefold() not in _PART_OF:
            raise InputError(
                f'{split.place(code)}: the split is "{value}"; write train, val or test, or '
                "leave it empty."
            )

    def rows_of(part: str) -> Bools:
        return split.where(lambda text: _PART_OF[text.casefold()] == part)

    parts = [*PARTS, *["audit"] * bool(rows_of("audit").any())] if any(split.values) else []
    return {part: Marks(split, rows_of(part)) for part in parts}
