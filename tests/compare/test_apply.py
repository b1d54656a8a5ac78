"""The fitted chain: its file, running it again, and what becomes of its guarantee."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import nodehone
from nodehone.core.errors import InputError
from nodehone.store import fitted_chain
from nodehone.store.database import build_database
from nodehone.store.fitted_chain import FittedChain

from support import PATH_EDGES, ROOT, query

FIXTURE = ROOT / "tests" / "fixtures" / "compare_v1"


def test_the_same_inputs_in_any_order_give_the_same_output(own, compared):
    frames = own.frames()
    backwards = frames["predictions"].iloc[::-1, ::-1].assign(degree=3.5)
    applied = nodehone.apply(compared.out, backwards, frames["edges"])
    assert applied.guaranteed
    np.testing.assert_allclose(applied.probs, compared.result.probs[::-1, ::-1], atol=1e-12)
    assert list(applied.predictions["set"]) == list(compared.result.predictions["set"])[::-1]


def test_the_guarantee_lapses_with_new_inputs_and_returns_with_labels(own, compared):
    frames, chain = own.frames(), compared.result.chain
    fewer_edges = nodehone.apply(chain, frames["predictions"], frames["edges"][::2])
    assert not fewer_edges.guaranteed
    assert "does not carry over" in str(fewer_edges)
    assert "changed: graph" in fewer_edges.coverage

    noise = 8 * np.random.default_rng(1).standard_normal(own.logits.shape)
    drifted = replace(own, logits=own.logits + noise).frames()
    stale = nodehone.apply(chain, drifted["predictions"], drifted["edges"])
    renewed = nodehone.apply(chain, *drifted.values())
    assert (stale.guaranteed, renewed.guaranteed) == (False, True)
    assert "anew on the 180 " in renewed.coverage
    covered = [result.sets[own.hidden, own.truth[own.hidden]].mean() for result in (stale, renewed)]
    assert covered[0] < 0.8 < 0.86 < covered[1]


def test_a_chain_keeps_the_training_labels_that_it_spreads(own, tmp_path):
    given = {"train": own.order[:300], "methods": ["correct_smooth", "vector"], "trials": 16}
    result = nodehone.compare(own.logits, own.edges, own.labels, **given)
    assert result.recommendation.refiner == "correct_smooth"
    result.chain.write(tmp_path / "chain.npz")
    np.testing.assert_array_equal(
        nodehone.apply(tmp_path, own.logits, own.edges).probs, result.probs
    )
    smaller = nodehone.apply(tmp_path, own.logits[:900], own.edges[:, own.edges.max(axis=0) < 900])
    assert "If an id now means another node" in smaller.warnings[0]


def test_what_does_not_fit_the_chain_is_refused(own, compared):
    predictions, edges, labels = own.frames().values()
    spent = labels[labels.node.isin(compared.result.chain.seen)]
    for arguments, message in [
        ((predictions.iloc[:, :-1], edges), "has 7 classes, but the chain was fitted on 8"),
        ((predictions.rename(columns={"NA": "EU"}), edges), "rename the columns"),
        ((predictions,), "needs `graph`"),
        ((predictions, edges, spent), "none can set the threshold"),
    ]:
        with pytest.raises(InputError, match=message):
            nodehone.apply(compared.out, *arguments)
    with pytest.raises(InputError, match="holds what `compare` wrote"):
        nodehone.apply(compared.out, predictions, edges, out=compared.out)


def test_a_version_1_chain_still_runs():
    """ppr_prob with one step and no restart, a scaling that changes nothing, then tps at 0.5."""
    applied = nodehone.apply(FIXTURE, [[1.0, 0], [0, 1], [0, 1]], PATH_EDGES)
    assert applied.chain == "ppr_prob+vector+tps"
    assert applied.probs[:, 0] == pytest.approx([0.5 / 0.908248, 0.408248 / 1.14983, 0], abs=1e-5)
    assert list(applied.predictions["set"]) == [["cat"], ["dog"], ["dog"]]


def test_a_version_1_recommendation_still_loads(tmp_path):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    build_database(tmp_path)
    assert query(tmp_path, "SELECT chain, gain FROM recommendation") == [("pts+tps", 0.25)]
    assert query(tmp_path, "SELECT method FROM candidates WHERE chosen") == [("pts",)]
    assert query(tmp_path, 'SELECT node, "set" FROM predictions') == [("007", ["cat", "NA"])]


def test_a_damaged_or_newer_chain_is_refused(tmp_path, monkeypatch):
    chain, path = FittedChain.read(FIXTURE), tmp_path / "chain.npz"
    with pytest.raises(InputError, match="does not exist"):
        FittedChain.read(tmp_path)
    path.write_bytes((FIXTURE / "chain.npz").read_bytes()[:200])
    with pytest.raises(InputError, match="no fitted chain, or is damaged"):
        FittedChain.read(path)
    with monkeypatch.context() as patch:
        patch.setattr(fitted_chain, "VERSION", fitted_chain.VERSION + 1)
        chain.write(path)
    with pytest.raises(InputError, match="upgrade nodehone"):
        FittedChain.read(path)
