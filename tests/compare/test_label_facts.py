"""What is said about the labels: who trained, and each one's weight, time, group and audit."""

import numpy as np
import pandas as pd
import pytest

from nodehone.core.errors import InputError
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given

P = pd.DataFrame({"node": [*"abcde"], "cat": [0.9, 0.2, 0.7, 0.4, 0.5]}).eval("dog = 1 - cat")
L = pd.DataFrame({"node": [*"dbac"], "label": ["dog", "dog", "cat", "cat"]})
DAYS = pd.to_datetime(["2024-02-13", "2024-03-01", "2023-12-31", "2024-01-02"])
SECONDS = [1703980800, 1709251200, 1704153600, 1707782400]


def read(labels=L, options=None, **given):
    return read_problem(Given(P, None, labels, options=ReadingOptions(**options or {}), **given))


def saved(folder, table):
    table.to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def test_training_nodes_are_stated_in_any_way():
    assert not read().train_stated
    assert not read(L.assign(split="")).train_stated
    assert not read(L.assign(train_mask=0)).train_stated
    for given in ({"train": "none"}, {"labels": L.assign(split="test")}):
        assert (read(**given).train_stated, len(read(**given).role("train"))) == (True, 0)
    assert read(train=["a"]).train_stated


def test_train_none_does_not_overrule_marks_in_silence():
    marked = L.assign(split=["train", "test", "test", "test"])
    with pytest.raises(InputError, match=r"`train` is none, but .*ignore=split"):
        read(marked, train="none")
    assert read(marked, {"columns": "ignore=split"}, train="none").train_stated


def test_columns_give_the_weight_time_group_and_audit(tmp_path):
    table = L.assign(weight=[4, 2, 1, 3], time=DAYS, group=[*"yxy", ""], audit=[1, 0, 0, 1])
    renamed = table.set_axis([*L, "w", "seen", "account", "drawn"], axis=1)
    columns = {"weight": "w", "time": "seen", "group": "account", "audit": "drawn"}
    for found in (read(table), read(saved(tmp_path, table)), read(renamed, {"columns": columns})):
        assert found.labels.weight.tolist() == [1, 2, 3, 4]
        assert (found.labels.time.tolist(), found.time_is_date) == (SECONDS, True)
        a, b, c, d = found.labels.group
        assert a == d
        assert len({a, b, c}) == 3
        assert found.role("audit").tolist() == [2, 3]


@pytest.mark.parametrize(
    "times",
    [
        np.array([3, 2, 4, 1, np.nan]),
        pd.Series([1, 2, 3, 4], [*"dbac"]),
        {"a": 3, "b": 2, "c": 4, "d": 1},
        [1, 2, 3, 4],
    ],
)
def test_an_argument_follows_its_ids_the_nodes_or_the_rows_of_the_labels(times):
    found = read(label_time=times, audit=["c"])
    assert (found.labels.time.tolist(), found.time_is_date) == ([3, 2, 4, 1], False)
    assert found.role("audit").tolist() == [2]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%m/%d/%y", "%d/%m/%y"),
        *("%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT01:00:00+01:00", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_are_read_as_people_write_them(tmp_path, form):
    assert read(saved(tmp_path, L.assign(date=DAYS.strftime(form)))).labels.time.tolist() == SECONDS


def test_an_ambiguous_day_and_month_is_refused_with_the_way_out():
    table = L.assign(date=["01/02/2024", "01/03/2024", "02/02/2024", "12/01/2024"])
    with pytest.raises(InputError, match=r"\"01/02/2024\" may have the day .* day-first"):
        read(table)
    for form in ("day-first", "%d/%m/%Y"):
        assert read(table, {"date_format": form}).labels.time[1] == SECONDS[1]


def test_a_year_of_two_digits_may_come_first():
    days = pd.date_range("2024", periods=40)
    given = {"predictions": np.full(40, 0.5), "labels": np.arange(40) % 2}
    given["label_time"] = list(days.strftime("%y-%m-%d"))
    with pytest.raises(InputError, match="the year first, give `date_format` %y-%m-%d"):
        read_problem(Given(**given))
    found = read_problem(Given(**given, options=ReadingOptions(date_format="%y-%m-%d")))
    assert found.labels.time.tolist() == [day.timestamp() for day in days]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"time": ["9:30", "9:45", "10:30", "11:00"]}, 'holds "9:30", which is no date'),
        ({"time": ["May-22", "Jun-22", "Jul-22", "May-23"]}, 'holds "May-22", which is no date'),
        ({"time": ["2024-01-01", "soon", "", ""]}, 'holds "soon", which is no date'),
        ({"time": [1, 2, 3, np.nan]}, 'node "c" is empty'),
        ({"weight": [1, -2, 3, 4]}, 'node "b" is -2'),
    ],
)
def test_a_faulty_time_or_weight_is_named(column, message):
    with pytest.raises(InputError, match=message):
        read(L.assign(**column))


def test_a_time_without_labels_is_refused():
    with pytest.raises(InputError, match="but no `labels`"):
        read(None, label_time=range(5))


def test_a_column_that_could_be_a_time_or_a_group_is_not_dropped_in_silence():
    found = read(L.assign(reviewed=DAYS))
    assert found.labels.time is None
    assert any('"reviewed"' in told and "labels.time=reviewed" in told for told in found.warnings)
    assert "labels.group=by" in " ".join(read(L.assign(by=[*"xyzx"])).notes)
