"""A sheet of an Excel workbook, as the text that Excel would export."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from nodehone.core.errors import InputError, listed
from nodehone.core.threads import ignoring_warnings
from nodehone.data.readers.limits import MAX_CELLS, check_count
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import key_of

_COVER_CELLS = 12  # a sheet with no more is a cover or a remark


def sheet_as_text(file: IO[bytes], name: str, argument: str, reading: Reading) -> str:
    """Separated by tabs, with a line for each row. Formulas give the values last computed."""
    from openpyxl import load_workbook

    with ignoring_warnings(UserWarning):  # about styles and extensions, which hold no data
        sheets = load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state wrong ones
        rows, cells = [], 0
        for row in _chosen(sheets, name, argument, reading).iter_rows(values_only=True):
            check_count(cells := cells + len(row), MAX_CELLS, "cells", name)
            rows.append({n: _text_of(cell) for n, cell in enumerate(row) if cell is not None})
    filled = sorted({column for row in rows for column in row})
    check_count(len(rows) * len(filled), MAX_CELLS, "cells", name)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([row.get(column, "") for column in filled] if row else () for row in rows)
    return text.getvalue()


def _text_of(cell: object) -> str:
    return " ".join(str(cell).splitlines())


def _chosen(sheets: list[Any], name: str, argument: str, reading: Reading) -> Any:
    """The sheet that is named, or is called like the input, or is the only one with a table."""
    wanted = reading.sheet(argument)
    named = [sheet for sheet in sheets if key_of(sheet.title) == key_of(wanted or argument)]
    if not named and not wanted:
        shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        sizes = [len(list(islice(_filled(sheet), _COVER_CELLS + 1))) for sheet in shown]
        least = _COVER_CELLS if max(sizes, default=0) > _COVER_CELLS else 0
        named = [sheet for sheet, size in zip(shown, sizes, strict=True) if size > least] or shown
    if len(named) != 1:
        raise InputError(
            f"{name} has the sheets {listed(sheet.title for sheet in sheets)}; say which holds "
            f"the {argument} with `columns`, as in {argument}.sheet={sheets[0].title}."
        )
    if len(sheets) > 1:
        reading.note(f'{name}: took the {argument} from the sheet "{named[0].title}".')
    return named[0]


def _filled(sheet: Any) -> Iterator[object]:
    rows = sheet.iter_rows(values_only=True, max_row=100)
    return (cell for row in rows for cell in row if cell is not None)
