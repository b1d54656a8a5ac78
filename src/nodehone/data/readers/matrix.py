"""A row of numbers for each node: predictions or features."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nodehone.core.checks import as_numpy
from nodehone.core.errors import InputError, listed
from nodehone.core.graph import Sparse
from nodehone.core.types import Floats
from nodehone.data.readers.formats import load, name_of
from nodehone.data.readers.headings import (
    is_label_name,
    is_node_name,
    is_prediction_name,
    part_masked_by,
)
from nodehone.data.readers.ids import id_column, is_row_name
from nodehone.data.readers.long_form import widened
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import (
    ENOUGH_ROWS,
    Column,
    Table,
    is_counting,
    is_fractional,
    is_id_name,
    is_number,
    is_unnamed,
    key_of,
    natural_key,
)

# How well a column's cells agree with the other inputs' node ids: 0 to 1, or NaN if there are none.
Match = Callable[[Column], float]
# Given a table and its columns of numbers, those that are wanted.
Choice = Callable[[Table, list[int]], list[int]]


@dataclass(frozen=True, eq=False)
class Matrix:
    """``values`` in the order of the rows. An array has no ``ids``, ``names`` or ``columns``."""

    table: Table
    values: Floats | Sparse
    ids: Column | None = None
    names: list[str] | None = None
    columns: Sequence[int] = ()

    @property
    def origin(self) -> str:
        """Where the values come from."""
        if not self.columns:
            return self.table.name
        numbers = listed(str(column + 1) for column in self.columns).replace('"', "")
        which = listed(self.names, 5) if self.names else numbers
        return f"{self.table.name}, column{'s' * (len(self.columns) > 1)} {which}"

    @property
    def origin_of_nodes(self) -> str:
        return f"{self.table.name}, {self.ids.title if self.ids else 'a row each'}"

    def nodes(self) -> Nodes:
        if self.ids is None:
            return Nodes.of_rows(self.table.name, len(self.table))
        return Nodes.of_ids(self.ids)

    def title(self, column: int) -> str:
        return f'column "{self.names[column]}"' if self.names else f"value {column + 1}"

    def refuse(self, faulty: Any, cause: str) -> None:
        """Raise an error that names the first of the ``faulty`` values, if there is one."""
        if faulty.any():
            row, column = divmod(int(faulty.argmax()), faulty.shape[1])
            value = self.values[row, column]
            found = "empty or NaN" if np.isnan(value) else f"{value:g}"
            raise InputError(f"{self.table.place(row)}: {self.title(column)} is {found}; {cause}.")


def read_matrix(
    source: Any,
    argument: str,
    keys: Sequence[str],
    reading: Reading,
    match: Match,
    choose: Choice,
    taken: Collection[int] = (),
) -> Matrix:
    """``taken`` are the columns that have a role in another input of the same table."""
    name = name_of(source, argument)
    content = load(source, argument, keys, reading)
    if isinstance(content, Table):
        table = under_header(content, argument, reading)
        return _from_table(table, argument, reading, match, choose, taken)
    if not sparse.issparse(content):
        content = as_numpy(content, name)
        content = content[:, None] if content.ndim == 1 else content
    if content.ndim != 2 or 0 in content.shape:
        raise InputError(f"{name} has shape {list(content.shape)}; pass one row for each node.")
    values = content if content.dtype == np.float32 else content.astype(np.float64, copy=False)
    return Matrix(Table(name, [range(values.shape[0])]), values)


def is_whole(table: Table, column: int) -> bool:
    return not any(map(is_fractional, table.sample(column)))


def is_beside(table: Table, column: int) -> bool:
    """Whether it is one of the columns that are often saved beside scores and features."""
    name = table.header[column] if table.header else ""
    known = is_label_name(name) or is_prediction_name(name) or part_masked_by(name)
    if known or key_of(name) in ("split", "fold", "seed", "epoch") or (name and is_row_name(name)):
        return is_whole(table, column)
    return is_id_name(name) and _is_key(table, column)


def _is_key(table: Table, column: int) -> bool:
    sample = table.sample(column)
    return not any(map(is_fractional, sample)) and len(set(sample)) > max(2, 0.9 * len(sample))


def under_header(table: Table, argument: str, reading: Reading) -> Table:
    table = reading.under_header(
        table, argument, lambda row: any(map(is_id_name, row)) and not any(map(is_fractional, row))
    )
    if not table.may_hold_header or len(table) == 1:
        return table
    first, last = table.row(0), table.row(len(table) - 1)
    if any(map(is_fractional, first)):
        return table
    words = any(not is_number(top) and is_number(end) for top, end in zip(first, last, strict=True))
    # A data frame without column names is saved under 0, 1, 2, ...
    numbered = (
        first if all(map(is_number, first)) else sorted(filter(is_number, first), key=natural_key)
    )
    counts = any(numbered == [str(n + start) for n in range(len(numbered))] for start in (0, 1))
    floats = not all(end.isdigit() for top, end in zip(first, last, strict=True) if is_number(top))
    counted = counts and floats and (len(numbered) > 2 or any("." in cell for cell in last))
    return table.below(0) if words or counted else table


def _from_table(
    table: Table,
    argument: str,
    reading: Reading,
    match: Match,
    choose: Choice,
    taken: Collection[int],
) -> Matrix:
    named = reading.named(table, argument)
    if "class" in named and (wide := widened(table, named, reading)):
        classes = range(1, wide.width)
        return Matrix(wide, wide.numbers(classes), wide.text(0), (wide.header or [])[1:], classes)
    scores, taken = named.get("score", []), {*taken, *named["ignore"]}
    free = [c for c in range(table.width) if c not in (*taken, *scores)]
    numeric = [c for c in free if 2 * sum(map(is_number, s := table.sample(c))) >= len(s)]
    ids = named["node"] or _ids(table, free, numeric, match, argument)
    if set(ids) - {*named["node"], *table.find(is_id_name), *table.find(is_unnamed)}:
        reading.note(f"{table.name}: {table.title(ids[0])} was taken as the node ids.")
    kept = scores or choose(
        table, [c for c in numeric if c not in ids and (c or c not in table.find(is_unnamed))]
    )
    if not kept:
        raise InputError(
            f"{table.place(0)} has no column of numbers; give each node a row of numbers, "
            "separated by commas, semicolons, tabs or spaces."
        )
    reading.note_unused(table, [*ids, *kept, *taken])
    names = [table.header[column] for column in kept] if table.header else None
    values = table.numbers(kept)
    is_total = ids and key_of(table.row(len(table) - 1)[ids[0]]).endswith(("total", "sum"))
    if is_total and np.allclose(values[-1], values[:-1].sum(axis=0), rtol=1e-3):
        raise InputError(f"{table.place(len(table) - 1)} is a row of totals; remove it.")
    return Matrix(table, values, table.text(ids[0]) if ids else None, names, kept)


def _ids(
    table: Table, free: list[int], numeric: list[int], match: Match, argument: str
) -> list[int]:
    """A column that is headed so, or one of distinct texts or whole numbers; or none."""
    texts = set(free) - set(numeric)
    headed = [*table.find(is_node_name), *table.find(is_unnamed)[: 0 in table.find(is_unnamed)]]
    likely = [c for c in free if c in headed and (c in texts or is_whole(table, c))]
    likely += [c for c in free if c in texts and c not in likely and _is_key(table, c)]
    keys = [c for c in numeric if c not in likely and _is_key(table, c)] if len(free) > 1 else []
    if len(table) >= ENOUGH_ROWS:
        likely += [c for c in keys if table.text(c).variety == 1 and match(table.text(c)) >= 0.9]
        likely = likely or [
            c for c in keys if is_counting(sorted(table.text(c).values, key=natural_key))
        ]
    if likely:
        return [id_column(table, likely, match, argument)]
    if 0 in keys and table.lines is None and match(table.text(0)) < 0.5:
        return []
    return [0] if len(free) > 1 and (0 in texts or 0 in keys) else []
