"""A sheet of an Excel workbook, as the text that Excel would export."""

import csv
import io
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from nodehone.core.errors import listed
from nodehone.core.threads import ignoring_warnings
from nodehone.data.readers.conventions import UNCOMPUTED, key_of
from nodehone.data.readers.limits import MAX_CELLS, check_count
from nodehone.data.readers.reading import Reading, ask, option

_COVER_CELLS = 12  # a sheet with no more is a cover or a remark


def sheet_as_text(file: IO[bytes], name: str, argument: str, reading: Reading) -> str:
    """Separated by tabs, with a line for each row. Formulas give the values last computed."""
    from openpyxl import load_workbook

    with ignoring_warnings(UserWarning):  # about styles and extensions, which hold no data
        sheets = load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state wrong ones
        sheet, rows, cells = _chosen(sheets, name, argument, reading), [], 0
        for row in sheet.iter_rows(values_only=True):
            check_count(cells := cells + len(row), name, MAX_CELLS, "cells")
            rows.append({n: str(c).replace("\n", " ") for n, c in enumerate(row) if c is not None})
    _restore(sheet, rows)
    filled = sorted({column for row in rows for column in row})
    check_count(len(rows) * len(filled), name, MAX_CELLS, "cells")
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([row.get(column, "") for column in filled] if row else () for row in rows)
    return text.getvalue()


def _restore(sheet: Any, rows: list[dict[int, str]]) -> None:
    """Fill in what openpyxl gives as empty: cells merged downwards, and formulas without values."""
    from openpyxl.utils import range_boundaries

    for _, element in iterparse(sheet._get_source()):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            left, top, _, bottom = range_boundaries(element.get("ref", ""))
            for row in filter(None, rows[top:bottom]):
                row[left - 1] = rows[top - 1].get(left - 1, "")
        elif tag == "c" and element.find("{*}f") is not None:
            if not element.findtext("{*}v") and element.get("t") != "str" and element.get("r"):
                left, top, _, _ = range_boundaries(element.get("r"))
                rows[top - 1][left - 1] = UNCOMPUTED
        elif tag == "row":
            element.clear()


def _chosen(sheets: list[Any], name: str, argument: str, reading: Reading) -> Any:
    """The sheet that is named, or is called like the input, or is the only one with a table."""
    wanted = reading.setting(argument, "sheet")
    shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    if wanted:
        named = [sheet for sheet in sheets if key_of(sheet.title) == key_of(wanted)]
    else:
        named = [sheet for sheet in shown if key_of(sheet.title) == argument]
        heads = (sheet.iter_rows(values_only=True, max_row=100) for sheet in shown)
        sizes = [sum(cell is not None for row in head for cell in row) for head in heads]
        least = _COVER_CELLS if max(sizes, default=0) > _COVER_CELLS else 0
        named = named or [s for s, size in zip(shown, sizes, strict=True) if size > least] or shown
    if len(named) != 1:
        titles = [sheet.title for sheet in sheets]
        options = {f'"{title}"': option("columns", f"{argument}.sheet={title}") for title in titles}
        raise ask(f"{name} has the sheets {listed(titles)}, and one holds the {argument}", options)
    if len(sheets) > 1:
        reading.note(f'{name}: took the {argument} from the sheet "{named[0].title}".')
    return named[0]
