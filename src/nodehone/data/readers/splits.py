"""Which nodes trained the model, stopped it, test it or audit it: a column's marks, or a list."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nodehone.core.errors import InputError
from nodehone.core.types import Ints
from nodehone.data.readers.conventions import PARTS, UNCOMPUTED
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import ask, option
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.table import Column, truth_of

_FEW = 6  # distinct cells, in a column that may be a split


class Marks(NamedTuple):
    """Some ``rows`` of a table, and the ``column`` that says so."""

    resolver: Resolver
    column: Column
    rows: Any

    def nodes(self, nodes: Nodes) -> Ints:
        """Each node once, in the order of the rows."""
        found = self.resolver.nodes_of_rows(nodes)[self.rows]
        return pd.unique(found[(found >= 0) & (found < len(nodes))]).astype(np.int64)


def take_marks(resolver: Resolver, *, insist: bool = False) -> dict[str, Marks]:
    """Each part that a split or a mask marks. ``insist`` leaves no sign of training unexplained."""
    is_chosen = bool(resolver.chosen("split"))
    split = resolver.take("split", [*filter(is_split, resolver.free)] or _masks(resolver, "train"))
    marks = _parts_of(resolver, split, is_chosen) if split else {}
    for part in ("val", "test", "audit"):
        if part not in marks and (masks := resolver.chosen(part) or _masks(resolver, part)):
            resolver.assign(part, masks[:1])
            marks[part] = _marked_by(resolver, masks[0])
    doubtful = [*filter(_may_mark_training, resolver.free)] if insist else []
    if insist and not split and not np.all(sum(m.rows for m in marks.values())):
        # The rows that no mask marks may have trained.
        doubtful += [marks[part].column for part in ("test", "val") if part in marks]
    if doubtful and "train" not in marks:
        raise _which_value(resolver, doubtful[0], f"{doubtful[0].origin} may mark training nodes")
    return marks


def is_split(column: Column) -> bool:
    if len(column.table.columns) == 1 or column.headed("label") or column.is_vector:
        return False
    if column.rank("split") == 0 or (column.headed("split") and UNCOMPUTED in column.examples):
        return True  # if it were passed over, training nodes would be tested
    parts = [PARTS.get(text.casefold()) for text in column.examples]
    return any(parts) and parts.count(None) <= (len(parts) / 2 if column.headed("split") else 0)


def _masks(resolver: Resolver, part: str) -> list[Column]:
    """``val`` or ``test`` may also head a measurement."""
    return [c for c in resolver.free if c.headed(part) and (c.is_flag or "mask" in str(c.key))]


def _may_mark_training(column: Column) -> bool:
    if len(set(column.examples)) > _FEW or not column.is_discrete or column.headed("label"):
        return False
    others = [text.casefold() for text in column.values if "train" not in text.casefold()]
    are_parts = [bool(PARTS.get(text)) or "test" in text for text in others if text]
    says_train = len(others) < len(column.values) and (len(are_parts) < 2 or any(are_parts))
    is_suspect = column.headed("may mark training") and len(column.values) > 1
    return says_train or is_suspect or column.headed("train")


def _marked_by(resolver: Resolver, mask: Column) -> Marks:
    """The rows that are true. An empty cell is false."""
    if odd := next((text for text in mask.values if text and truth_of(text) is None), None):
        doubt = f'{mask.place(odd)}: {mask.title} holds "{odd}", not true or false; correct it'
        raise _which_value(resolver, mask, doubt)
    return Marks(resolver, mask, mask.mapped(truth_of))


def _parts_of(resolver: Resolver, split: Column, is_chosen: bool) -> dict[str, Marks]:
    training = resolver.reading.setting(resolver.argument, "training", *split.values)
    is_mask = not is_split(split) if split.headed("train") else split.is_flag and is_chosen
    if training is None and is_mask:
        marks = _marked_by(resolver, split)  # one that marks nothing may hold stale formulas
        return {"train": marks} if marks.rows.any() or is_chosen else {}
    parts = {v: "train" if v == training else PARTS.get(v.casefold()) for v in split.values}
    if training is None and (odd := [value for value, part in parts.items() if part is None]):
        cure = "open it and save it" if odd[0] == UNCOMPUTED else "write train, val or test"
        doubt = f'{split.place(odd[0])}: the split is "{odd[0]}"; {cure}'
        raise _which_value(resolver, split, doubt)
    # If every row has a part, the split also says that the others did not train.
    found = [*parts.values(), "train"] if all(parts.values()) else parts.values()
    return {p: Marks(resolver, split, split.mapped(parts.get, object) == p) for p in {*found} if p}


def _which_value(resolver: Resolver, column: Column, doubt: str) -> InputError:
    named, key = resolver.option("split", column), f"{resolver.argument}.training"
    values = [value for value in column.values[: _FEW + 1] if value != UNCOMPUTED]
    ways = {f'training on "{v}"': f"{named} {option('columns', f'{key}={v}')}" for v in values}
    return ask(doubt, ways | {"leaving it out": resolver.option("ignore", column)})


def read_node_list(resolver: Resolver, nodes: Nodes) -> Marks:
    """A list of ids, or a mask, or a table with a split."""
    table, parts = resolver.table, take_marks(resolver)
    is_named = resolver.named["split"] and len(parts) == 1
    marks = parts.get("train" if is_named else resolver.argument.replace("stopped", "val"))
    free = [column for column in resolver.free if column.key != "" or parts] or resolver.free
    flags = [c for c in free if c.is_flag and not (table.rows <= 2 and nodes.overlap(c) == 1)]
    flags = [c for c in flags if None not in map(truth_of, filter(None, c.values))]
    # Beside ids, 0 and 1 may as well be labels.
    if not parts and len(flags) == 1 and (len(free) == 1 or flags[0].kind == "truth"):
        resolver.assign("split", flags)
        marks, free = _marked_by(resolver, flags[0]), resolver.free
    if not marks and (others := flags or [each.column for each in parts.values()]):
        ways = {f"those that {c.title} marks": resolver.option("split", c) for c in flags}
        ways["all"] = resolver.option("ignore", *dict.fromkeys(others))
        raise ask(f"{resolver.shown}, and may mean all its rows or some", ways)
    is_bare = len(free) > 1 and not (marks or table.header or resolver.named["node"])
    if is_bare and all(nodes.overlap(column) == 1 == column.variety for column in free):
        raise InputError(f"{table.name} has several nodes in a row; put one on each line.")
    if len(free) < 2 or not resolver.take_ids(nodes.overlap, len(nodes)):
        resolver.take("node", free[:1] if len(free) == 1 or not marks else [])
    return marks or Marks(resolver, resolver.ids or table.columns[0], slice(None))
