"""A folder of format version 3 opens, whole. The fixture is never made again.

It is `compare` with `stack`, a cost and a budget on :func:`inputs`, whose labels have weights.
"""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest

import nodehone
from nodehone.store.database import DATABASE, build_database

from support import ROOT, query

NODES = np.arange(180)
IDS, FRAUD = pd.Index([f"a{node}" for node in NODES], name="account"), NODES // 3 % 4 == 0
LABELLED = NODES * 7 % 11 < 7


def inputs():
    """Three accounts share each device, and are all fraud or all not."""
    risk = 0.1 + 0.1 * FRAUD + NODES * 13 % 17 / 50
    return {
        "predictions": pd.DataFrame({"fraud": risk, "ok": 1 - risk}, IDS),
        "edges": pd.DataFrame({"source": IDS, "target": np.roll(IDS, 7)}),
        "links": pd.DataFrame({"account": IDS, "device": NODES // 3}),
        "features": pd.DataFrame(
            {"age": np.where(NODES % 9, NODES % 23, np.nan), "plan": ["free", "gold"] * 90}, IDS
        ),
    }


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "tests/fixtures/compare_v3", tmp_path / "advice")


def test_the_chain_gives_the_stored_rows_and_outlook(folder):
    applied, saved = nodehone.apply(folder, **inputs()), pd.read_csv(folder / "predictions.csv")
    assert applied.chain.startswith("stack+")
    assert applied.guaranteed
    np.testing.assert_allclose(applied.predictions.p_fraud, saved.p_fraud, atol=1e-5)
    for column in ("prediction", "decided", "promised"):
        assert list(applied.predictions[column]) == list(saved[column])
    assert (applied.outlook.listed, applied.outlook.hits > 0) == (10, True)


def test_the_folder_explains_a_node(folder):
    saved, found = pd.read_csv(folder / "predictions.csv"), nodehone.explain(folder, "a1")
    assert found.after == pytest.approx(saved.p_fraud[1], abs=1e-6)
    assert (found.neighbours[0].kind, found.neighbours[0].node) == ("device", "0")


def test_the_database_opens_and_the_files_rebuild_it(folder):
    (folder / DATABASE).write_bytes(gzip.decompress((folder / f"{DATABASE}.gz").read_bytes()))
    sql = "SELECT refiner, policy.budget, count(*) FROM recommendation, predictions"
    stored = query(folder, f"{sql} GROUP BY ALL")
    build_database(folder)
    assert stored == query(folder, f"{sql} GROUP BY ALL") == [("stack", 10, 180)]
