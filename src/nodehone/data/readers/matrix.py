"""Columns as numbers, which may have decimal commas and marks for thousands."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nodehone.core.errors import InputError, listed
from nodehone.data.readers.cells import GROUPED, NUMBER, TEXT
from nodehone.data.readers.conventions import MISSING
from nodehone.data.readers.table import Column, Columns

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_EITHER = "may mark decimals or thousands; save it without marks for thousands"


def matrix_of(columns: Columns, *, gaps: bool = False) -> Any:
    """NaN stands for an empty cell, and with ``gaps`` for words such as NA."""
    parts = [c.cells if c.is_vector else _numbers(c, gaps) for c in columns]
    texts = [c for c in columns if not c.is_vector and c.cells.type == TEXT]
    if any(re.search(r",[^.]*$", cell) for column in texts for cell in column.examples):
        cause = "but other numbers have a comma; use one decimal mark, and none for thousands"
        for column in texts:
            column.refuse(pc.match_substring_regex(column.cells, r"\.[^,]*$"), cause)
    parts = [p if p.dtype == np.float32 else p.astype(np.float64, copy=False) for p in parts]
    if any(map(sparse.issparse, parts)):
        return sparse.hstack(list(map(sparse.csr_array, parts)), "csr")
    return np.hstack(parts) if len(parts) > 1 else parts[0]


def _numbers(column: Column, gaps: bool) -> Any:
    cells, dotted = column.cells, {text for text in column.examples if "." in text}
    has_hundreds = cells.type == TEXT and any(len(t) == 3 and t.isdigit() for t in column.examples)
    if has_hundreds and dotted and all(map(_THOUSANDS.fullmatch, dotted)):
        column.refuse(pc.match_substring(cells, "."), f"whose point {_EITHER}")
    try:
        cells = cells if cells.type == pa.float32() else cells.cast(pa.float64(), safe=False)
    except pa.ArrowException:
        cells = column.without_missing(MISSING if gaps else ["nan"]).cells.cast(TEXT)
        cells = pc.replace_substring(cells, "−", "-")
        valid = pc.match_substring_regex(cells, f"(?i)^({NUMBER.pattern})$")
        column.refuse(pc.invert(valid), "which is not a number; correct it")
        for mark, pattern in GROUPED.items():
            grouped = pc.match_substring_regex(cells, f"^[-+]?{pattern}$")
            cells = pc.if_else(grouped, pc.replace_substring_regex(cells, mark, ""), cells)
        commas = pc.match_substring(cells, ",")
        doubtful = pc.match_substring_regex(cells, f"^{_THOUSANDS.pattern}$")
        if doubtful.equals(commas) and not pc.all(commas).as_py():
            column.refuse(commas, f"whose comma {_EITHER}")
        cells = pc.replace_substring(cells, ",", ".").cast(pa.float64())
    return cells.to_numpy(zero_copy_only=False)[:, None]


def headings_of(columns: Columns) -> list[str] | None:
    """One for each number of a row. Those of a vector are numbered."""
    headed = [column for column in columns if column.heading is not None]
    return [f"{c.heading}{f'_{n}' * c.is_vector}" for c in headed for n in range(c.width)] or None


def width_of(columns: Columns) -> int:
    return sum(column.width for column in columns)


def titles_of(columns: Columns, most: int = 5) -> str:
    names = listed((column.heading or str(column.number + 1) for column in columns), most)
    return columns[0].title if len(columns) == 1 else f"columns {names}"


def origin_of(columns: Columns) -> str:
    table = columns[0].table
    return f"{table.name}, {titles_of(columns)}" if len(table.columns) > 1 else table.name


def probe_of(columns: Columns) -> Any:
    """The numbers in some rows; of no columns, one zero."""
    return np.hstack([column.probe for column in columns] or [np.zeros((1, 1))])


def refuse_values(columns: Columns, values: Any, faulty: Any, cause: str) -> None:
    """Raise an error that names the first of the ``faulty`` values, if there is one."""
    if faulty.any():
        row, place = divmod(int(faulty.argmax()), faulty.shape[1])
        title = columns[place].title if len(columns) == values.shape[1] else f"value {place + 1}"
        found = "empty or NaN" if np.isnan(values[row, place]) else f"{values[row, place]:g}"
        raise InputError(f"{columns[0].table.place(row)}: {title} is {found}; {cause}.")
