"""A file of predictions that stands for a backbone."""

import numpy as np
import pandas as pd
import pytest

from nodehone.core.errors import InputError
from nodehone.data.sources.csbm import load_csbm
from nodehone.study.own_files.predictions import read_readouts

from support import TINY_MLP, planned, query, run_study, tiny_experiment

NAMES = np.array(["fox", "cat", "dog"])


@pytest.fixture
def study(tmp_path):
    """The file has its rows and columns in another order than the data set, and 20 test errors."""
    data, ids = load_csbm(nodes=150, classes=3, features=4), [f"n{n}" for n in range(150)]
    split = np.array(["train", "val", "test"])[np.arange(150) // 50]
    predicted = np.where(np.arange(150) < 130, data.labels, (data.labels + 1) % 3)
    tables = {
        "features": pd.DataFrame(data.features, ids).add_prefix("f"),
        "labels": pd.DataFrame({"label": NAMES[data.labels], "split": split}, ids),
        "mine": pd.DataFrame(0.2 + 0.4 * np.eye(3)[predicted], ids, NAMES)[::-1],
    }
    for name, table in tables.items():
        table.rename_axis("node").to_csv(tmp_path / f"{name}.csv")
    edges = pd.DataFrame(np.array(ids)[data.graph.edge_index.T], columns=["source", "target"])
    edges.to_csv(tmp_path / "edges.csv", index=False)
    files = {f"{n}_file": str(tmp_path / f"{n}.csv") for n in ("features", "labels", "edges")}
    mine = {"name": "mine", "predictions_file": str(tmp_path / "mine.csv")}
    return tiny_experiment(datasets=[{"name": "g", **files}], split="public", backbones=[mine])


def test_it_is_scored_beside_a_trained_backbone_and_an_edit_reruns_it(study, tmp_path):
    study |= {"backbones": [*study["backbones"], TINY_MLP], "seeds": 2, "task": "calibrate"}
    study["methods"], results = ["none", "pts+temperature", "mean_logit"], tmp_path / "results"
    before = run_study(results, study, report=True)
    board = "SELECT mean FROM leaderboard WHERE backbone = 'mine' AND method = ? AND metric = ?"
    assert query(results, board, "none", "accuracy") == [(0.6,)]
    assert query(results, board, "pts+temperature", "nll")[0][0] > 0
    runs = "SELECT stage, count(DISTINCT seed) FROM runs WHERE backbone = 'mine' GROUP BY ALL"
    assert dict(query(results, runs)) == {"predict": 1, "evaluate": 1}
    ((reason,),) = query(results, "SELECT reason FROM runs WHERE status <> 'done'")
    assert "only probabilities were given" in reason

    with (tmp_path / "mine.csv").open("a") as file:
        file.write("\n")
    jobs = planned(results, study).jobs
    rerun = {name for name in jobs.keys() - before.jobs.keys() if not jobs[name].derived}
    assert rerun == {name for name in jobs if "split0-file-seed0" in name} != set()


@pytest.mark.parametrize(
    ("change", "entry", "message"),
    [
        ({"split": "random"}, {}, '"random" is drawn here, so its training nodes could become'),
        ({"split": "public_extended"}, {}, "is drawn here"),
        ({}, {"split": "shifted"}, "make the two agree"),
        ({"corruption": {"kind": "gaussian"}}, {}, "must run the model on a changed graph"),
        ({}, {"predictions_file": "absent.csv"}, "absent.csv, which is no file"),
        ({}, {"recipe": "pts"}, "nothing is trained"),
        ({}, {"hidden": 8}, "hidden"),
        ({"datasets": ["minesweeper"], "splits": 2}, {}, "one file for 2 splits"),
        ({"datasets": ["cora", "citeseer"]}, {}, "one file for 2 data sets"),
    ],
)
def test_what_could_leak_or_mislead_is_refused(study, tmp_path, change, entry, message):
    study["backbones"][0] |= entry
    with pytest.raises(InputError, match=message):
        planned(tmp_path / "results", study | change)


def test_each_split_and_seed_can_have_its_file(study, tmp_path):
    for name in ("0-0", "0-1", "1-0", "1-1"):
        (tmp_path / f"minesweeper-{name}.csv").write_text(name)
    study["backbones"][0]["predictions_file"] = str(tmp_path / "{dataset}-{split}-{seed}.csv")
    plan = planned(tmp_path, study | {"datasets": ["minesweeper"], "splits": 2, "seeds": 2})
    assert len({job.spec["file"]["checksum"] for job in plan.of_stage("predict")}) == 4


def test_a_public_data_set_knows_its_nodes_by_number(tmp_path):
    data, path = load_csbm(nodes=30, classes=3, features=1), tmp_path / "logits.npy"
    np.save(path, logits := np.random.default_rng(0).standard_normal((30, 3)))
    np.testing.assert_array_equal(read_readouts(path, None, data, {}, {})["logits"], logits)
    np.save(path, logits[:29])
    with pytest.raises(InputError, match="has 29 rows, but the data set has 30 nodes"):
        read_readouts(path, None, data, {}, {})
    np.save(path, logits[:, :2])
    with pytest.raises(InputError, match="has 2 columns of classes, but the data set has 3"):
        read_readouts(path, None, data, {}, {})
