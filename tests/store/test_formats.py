"""A results folder of each format version opens, whole. The fixtures are never made again."""

import gzip
import json
import shutil
import zipfile

import numpy as np
import pytest

from nodehone.core.errors import ArtifactError
from nodehone.data.corruption import Condition
from nodehone.store.arrays import ArrayFile
from nodehone.store.artifacts import read_dataset, read_noise_field, read_split
from nodehone.store.checkpoints import read_checkpoint
from nodehone.store.database import build_database
from nodehone.store.kept_experiments import keep_experiments
from nodehone.store.shards import read_fits

from support import ROOT, query

VIEWS = ("results", "trials", "parameters", "curves", "leaderboard")


@pytest.fixture(params=["results_v1", "results_v2"])
def folder(request):
    return ROOT / "tests/fixtures" / request.param


@pytest.fixture
def stored(folder):
    def only(pattern):
        (path,) = folder.glob(pattern)
        return path

    return only


def test_the_arrays_still_give_the_cached_prediction(stored):
    dataset, split = read_dataset(stored("graphs/*/*")), read_split(stored("splits/*/*"))
    noisy = read_noise_field(stored("noise_fields/*/*")).apply(dataset, split, 1.0, 0)
    readouts = read_checkpoint(stored("checkpoints/*/*"), noisy).readouts()
    cached = ArrayFile(stored("predictions/*/*"), "prediction").group(Condition(1.0, 0).name)
    assert set(cached) == {"logits", "gram", "bias"}
    for name, array in cached.items():
        np.testing.assert_allclose(readouts[name], array, atol=1e-5)


def test_a_shard_gives_back_its_fitted_numbers_and_arrays(stored):
    fits = read_fits(stored("shards/*/*vector*"))
    assert set(fits[Condition(1.0, 0), "pts"]) == {"restart", "steps", "sharpen"}
    assert fits[Condition(1.0, 0), "vector"]["scale"].shape == (3,)


def test_the_stored_database_opens_and_the_files_rebuild_it(folder, stored, tmp_path):
    results = shutil.copytree(folder, tmp_path / "results")
    database = gzip.decompress(stored("results.duckdb.gz").read_bytes())
    (results / "results.duckdb").write_bytes(database)
    columns = {view: [row[0] for row in query(results, f"DESCRIBE {view}")] for view in VIEWS}

    def contents():
        return {
            view: query(results, f"SELECT {', '.join(names)} FROM {view} ORDER BY ALL")
            for view, names in columns.items()
        }

    before = contents()
    assert all(before.values())
    assert build_database(results) == []
    assert contents() == before
    assert query(results, "SELECT DISTINCT status FROM runs") == [("done",)]


def test_jackknives_are_stored_from_version_2_on(folder, tmp_path):
    results = shutil.copytree(folder, tmp_path / "results")
    build_database(results)
    lengths = query(results, "SELECT DISTINCT len(changes) FROM jackknives")
    assert lengths == {"results_v1": [], "results_v2": [(64,)]}[folder.name]


def test_a_newer_format_is_refused_with_advice(tmp_path):
    with zipfile.ZipFile(tmp_path / "split.npz", "w") as archive:
        archive.writestr("header.json", json.dumps({"kind": "split", "version": 99}))
    with pytest.raises(ArtifactError, match=r"format version 99.*upgrade nodehone"):
        read_split(tmp_path / "split.npz")


def test_the_experiments_of_version_2_join_a_new_database(tmp_path):
    for name in ("results_v1", "results_v2"):
        packed = ROOT / "tests/fixtures" / name / "results.duckdb.gz"
        (tmp_path / f"{name}.duckdb").write_bytes(gzip.decompress(packed.read_bytes()))
    build_database(tmp_path)
    new, earlier = tmp_path / "results.duckdb", tmp_path / "results_v2.duckdb"
    with pytest.raises(ArtifactError, match="has format 1"):
        keep_experiments(tmp_path / "results_v1.duckdb", new, replace=False)
    assert keep_experiments(earlier, new, replace=False) == ["tiny"]
    sql = "SELECT method, metric, severity, mean FROM leaderboard ORDER BY ALL"
    assert query(new, sql) == query(earlier, sql) != []
