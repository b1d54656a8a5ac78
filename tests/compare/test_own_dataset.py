"""A user's own files as a data set in a study."""

import numpy as np
import pandas as pd
import pytest

from nodehone.core.errors import InputError
from nodehone.data.sources.csbm import load_csbm
from nodehone.study.identity import PACKAGE, source_of
from nodehone.study.own_files.dataset import describe_own, load_own

from support import ROOT, planned, query, run_study, tiny_experiment

SAMPLES = {
    f"{name}_file": ROOT / "tests" / "fixtures" / "own" / f"{name}.csv"
    for name in ("edges", "features", "labels")
}
ARRAYS = {
    "x": np.eye(4),
    "y": np.array([0, 1, 0, 1]),
    "edge_index": np.array([[0, 1, 2], [1, 2, 3]]),
}


def test_three_tables_make_a_data_set_with_its_split():
    dataset = load_own(SAMPLES)
    assert dataset.labels.tolist() == [0, 0, 1, 1, 2, 2, 0, -1]
    assert dataset.features[2].tolist() == [-0.5, 1250]
    assert dataset.graph.num_edges == 8
    (split,) = dataset.supplied["public"]
    assert [p.tolist() for p in (split.train, split.val, split.test)] == [[0, 2, 4], [1, 5], [3, 6]]
    size, splits = describe_own(SAMPLES)
    assert (size.classes, splits) == (3, 1)


@pytest.mark.parametrize(
    ("labels", "regression", "expected"),
    [
        ("ann;NA\nbob;EU\ncy;\n", False, [1, 0, -1]),
        ("ann;10\nbob;9\ncy;NA\n", False, [1, 0, -1]),
        ("ann;007\nbob;7\ncy;-1\n", False, [1, 0, -1]),
        ("ann;-1\nbob;2,5\ncy;NA\n", True, [-1, 2.5, np.nan]),
    ],
)
def test_what_is_a_label(tmp_path, labels, regression, expected):
    (tmp_path / "y.csv").write_text("node;label\n" + labels)
    dataset = load_own({**SAMPLES, "labels_file": tmp_path / "y.csv"}, regression=regression)
    np.testing.assert_array_equal(dataset.labels[:3], expected)


def test_tables_and_an_archive_give_the_same_study(tmp_path):
    data = load_csbm(nodes=150, classes=3, features=8)
    np.savez(tmp_path / "g.npz", x=data.features, y=data.labels, edge_index=data.graph.edge_index)
    pd.DataFrame(data.features, range(1, 151))[::-1].add_prefix("f").to_parquet(
        tmp_path / "x.parquet"
    )
    np.savetxt(tmp_path / "e.txt.gz", data.graph.edge_index.T + 1, fmt="%d")
    labels = pd.DataFrame({"Class": np.array(["a", "b", "c"])[data.labels], "ID": range(1, 151)})
    labels.to_csv(tmp_path / "y.csv", sep=";", index=False)
    files = {"features_file": "x.parquet", "edges_file": "e.txt.gz", "labels_file": "y.csv"}
    datasets = [
        {"name": "mine", "label": label, **{key: str(tmp_path / f) for key, f in named.items()}}
        for label, named in {"archive": {"file": "g.npz"}, "tables": files}.items()
    ]
    run_study(tmp_path / "results", tiny_experiment(datasets=datasets))
    sql = "SELECT part, metric, value FROM results WHERE dataset = ? ORDER BY ALL"
    archive, tables = (query(tmp_path / "results", sql, name) for name in ("archive", "tables"))
    assert archive == tables != []


def test_a_config_may_list_an_edge_file_for_each_relation(tmp_path):
    edges = pd.read_csv(SAMPLES["edges_file"])
    paths = [str(tmp_path / name) for name in ("pays.csv", "calls.csv")]
    edges[:5].to_csv(paths[0], index=False)
    edges[5:].to_csv(paths[1], index=False)
    dataset = {"name": "mine", **{key: str(path) for key, path in SAMPLES.items()}}
    plan = planned(tmp_path, tiny_experiment(datasets=[dataset | {"edges_file": paths}]))
    (ingest,) = (job for job in plan.jobs.values() if job.stage == "ingest")
    relations = load_own(ingest.hints["files"]).graph.relations
    assert {name: part.num_edges for name, part in relations.items()} == {"calls": 3, "pays": 5}


def test_a_missing_table_is_named_before_any_job(tmp_path):
    dataset = {"name": "mine", "edges_file": str(SAMPLES["edges_file"])}
    with pytest.raises(InputError, match=r"datasets\[0\]: .* all of edges_file, features_file"):
        planned(tmp_path, tiny_experiment(datasets=[dataset]))


def test_an_edit_to_the_readers_leaves_named_data_sets_alone():
    ingest = "nodehone.study.stages.ingest"
    reader = PACKAGE / "data" / "readers" / "text.py"
    assert source_of(ingest, reader) != source_of(ingest)
    assert source_of(ingest, load_own, reader) == source_of(ingest, load_own)


def test_an_archive_may_be_a_dict_of_tensors_or_hold_names(tmp_path):
    import torch

    torch.save({key: torch.tensor(array) for key, array in ARRAYS.items()}, tmp_path / "g.pt")
    assert load_own({"file": tmp_path / "g.pt"}).labels.tolist() == [0, 1, 0, 1]
    names = np.array(["NA", "", "007", "7"])
    np.savez(tmp_path / "g.npz", X=ARRAYS["x"], y=names, edge_index=ARRAYS["edge_index"].T)
    dataset = load_own({"file": tmp_path / "g.npz"})
    assert (dataset.labels.tolist(), dataset.graph.num_edges) == ([2, -1, 0, 1], 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.ones(4)}, r"x has shape \[4\]"),
        ({"y": np.array([0, 1, 0.5, 1])}, "set `regression: true`"),
        ({"y": np.array([0, 1, np.inf, 1])}, "infinite"),
        ({"y": np.array([0, 1, None, 1])}, "unpickling"),
        ({"y": np.zeros(4)}, "label at least two"),
        ({"edge_index": np.array([[1, 2, 3], [2, 3, 4]])}, "subtract 1"),
        (dict.fromkeys(("train_mask", "val_mask", "test_mask"), np.arange(4)), "is not a mask"),
    ],
)
def test_a_faulty_archive_is_explained(tmp_path, change, message):
    np.savez(tmp_path / "g.npz", **{**ARRAYS, **change})
    with pytest.raises(InputError, match=message):
        load_own({"file": tmp_path / "g.npz"})
