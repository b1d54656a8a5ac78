"""Writing a large table as CSV. Whatever a user named stays text in a spreadsheet."""

import json
from collections.abc import Mapping
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.files import atomic_path
from nodehone.core.threads import available_threads
from nodehone.report.tables import FORMULA_START, spreadsheet_text
from nodehone.store.database import refusing_failed_writes


def write_table(table: pa.Table, path: Path, decimals: Mapping[str, int] | None = None) -> None:
    """Round the columns that ``decimals`` names. Nulls and NaN are left empty.

    A list of texts is written as JSON, since a text may hold any separator.
    """
    cells = {
        spreadsheet_text(name): _cells(table[name], (decimals or {}).get(name))
        for name in table.column_names
    }
    with (
        refusing_failed_writes(path),
        atomic_path(path) as partial,
        duckdb.connect(config={"threads": available_threads()}) as connection,
    ):
        connection.execute("SET enable_progress_bar = false")
        rows = connection.from_arrow(pa.table(cells))
        rows.write_csv(str(partial.absolute()), compression="none", use_tmp_file=False)


def _cells(column: pa.ChunkedArray, decimals: int | None) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_boolean(kind):
        return pc.if_else(column, "True", "False")
    if pa.types.is_floating(kind):
        rounded = column if decimals is None else pc.round(column, decimals)
        return pc.if_else(pc.is_nan(column), None, rounded)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _as_json(column.combine_chunks())
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return pc.replace_substring_regex(column, FORMULA_START, r"'\0")
    return column


def _as_json(lists: pa.ListArray) -> pa.Array:
    members = lists.values.dictionary_encode()
    quoted = [json.dumps(text, ensure_ascii=False) for text in members.dictionary.to_pylist()]
    texts = pa.array(quoted, pa.large_string()).take(members.indices)
    comma, opening, closing, nothing = (pa.scalar(s, texts.type) for s in (", ", "[", "]", ""))
    joined = pc.binary_join(pa.LargeListArray.from_arrays(lists.offsets, texts), comma)
    return pc.binary_join_element_wise(opening, joined, closing, nothing)
