import csv
import json

import pyarrow as pa
import pytest

from nodehone.report.csv_file import write_table
from nodehone.report.tables import as_csv

TEXTS = ["=1+1", "'=1+1", '-a,"b"\nc', "@x", "+1", "\tx", "\rx", "a\n=b", "007", "ünï 猫", None]


def written(folder, columns, decimals=None):
    write_table(pa.table(columns), path := folder / "it's [a] file.csv", decimals)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_texts_are_guarded_as_in_a_small_table(tmp_path, kind):
    columns = {'=na"me,': pa.array(TEXTS, kind), "number": range(-3, len(TEXTS) - 3)}
    rows = written(tmp_path, columns)
    assert rows[:3] == [["'=na\"me,", "number"], ["'=1+1", "-3"], ["''=1+1", "-2"]]
    small = as_csv(pa.table(columns).to_pandas())
    assert rows == list(csv.reader(small.splitlines(keepends=True)))


def test_each_kind_of_cell(tmp_path):
    columns = {
        "p": [0.12345678, float("nan"), None, 1.0, float("-inf"), -1e-7],
        "exact": [0.1 + 0.2] * 6,
        "rank": [3, None, 1, 2, 4, 5],
        "sure": [True, False, None, True, True, True],
    }
    assert list(zip(*written(tmp_path, columns, {"p": 3})[1:], strict=True)) == [
        ("0.123", "", "", "1.0", "-inf", "-0.0"),
        ("0.30000000000000004",) * 6,
        ("3", "", "1", "2", "4", "5"),
        ("True", "False", "", "True", "True", "True"),
    ]


def test_lists_are_json_and_rows_keep_their_order(tmp_path):
    sets = [["=a", 'b", "c'], [], ["猫"]] * 100_000
    table = pa.table({"row": range(len(sets)), "set": sets}).slice(1)
    rows = written(tmp_path, dict(zip(table.column_names, table.columns, strict=True)))[1:]
    assert [int(row) for row, _ in rows] == [*range(1, len(sets))]
    assert [text for _, text in rows[:3]] == [json.dumps(s, ensure_ascii=False) for s in sets[1:4]]


def test_a_table_without_rows_has_its_header(tmp_path):
    assert written(tmp_path, {"set": pa.array([], pa.list_(pa.string()))}) == [["set"]]
