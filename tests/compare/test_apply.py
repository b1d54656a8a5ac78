"""The fitted chain: its file, running it again, and what becomes of its guarantee."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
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


@pytest.fixture(scope="module")
def stacked(own):
    """A chain with ``stack``, fitted before the last 300 hidden nodes arrived."""
    predictions, edges, labels = own.frames().values()
    later = own.ids[own.hidden[-300:]]
    early = predictions[~predictions.node.isin(later)], edges[~edges.isin(later).any(axis=1)]
    result = nodehone.compare(*early, labels, train="none", methods="stack")
    assert result.recommendation.refiner == "stack"
    return early, result


def test_stack_finds_its_labels_by_id_and_takes_new_ones_in(own, stacked, tmp_path):
    (early, result), (predictions, edges, _) = stacked, own.frames().values()
    result.chain.write(tmp_path / "chain.npz")
    again = nodehone.apply(tmp_path, early[0][::-1], early[1])
    np.testing.assert_allclose(again.probs[::-1], result.probs, atol=1e-12)

    new, asked = own.hidden[:600], own.hidden[600:]
    labels = pd.Series(own.classes[own.truth[new]], own.ids[new])
    grown, told = (nodehone.apply(tmp_path, predictions, edges, more) for more in (None, labels))
    assert (grown.guaranteed, told.guaranteed) == (False, True)
    assert "took in 420 new labels" in " ".join(told.notes)
    blind, informed = (
        nodehone.metrics.nll(r.probs[asked], own.truth[asked]) for r in (grown, told)
    )
    assert informed < blind < 0.4
    least = max(0.9, nodehone.metrics.accuracy(told.probs[asked], own.truth[asked]))
    assert told.sets[asked, own.truth[asked]].mean() == pytest.approx(least, abs=0.01)


def test_stack_refuses_ids_that_mean_other_nodes(own, stacked):
    labels, chain = own.frames()["labels"], stacked[1].chain
    for ids, sign in [
        (np.char.add("new", own.ids), "only 0 of its 420 validation nodes"),
        (np.roll(own.ids, 1), r"only \d\d? of \d+ edges that those nodes had"),
    ]:
        with pytest.raises(InputError, match=sign):
            nodehone.apply(chain, *list(replace(own, ids=ids).frames().values())[:2])
    with pytest.raises(InputError, match="gives another class to"):
        nodehone.apply(chain, *stacked[0], labels.assign(label=np.roll(labels.label, 1)))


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


def test_a_version_2_folder_still_loads_and_runs(tmp_path):
    """`compare` on a ring of 60 nodes, whose first half are cats, with ppr_prob and classwise."""
    shutil.copytree(FIXTURE.with_name("compare_v2"), tmp_path, dirs_exist_ok=True)
    build_database(tmp_path)
    stored = "SELECT chain, verdict, by_class[1].name, len(curves) > 0 FROM recommendation"
    assert query(tmp_path, stored) == [("ppr_prob+tps+classwise", "use this", "cat", True)]
    assert query(tmp_path, "SELECT verdict FROM candidates WHERE method = 'ppr_prob'") == [
        ("chosen",)
    ]
    nodes = np.arange(60)
    cat = np.where((nodes < 30) ^ (nodes % 3 == 0), 0.6, 0.4) + nodes / 1e4
    applied = nodehone.apply(tmp_path, np.stack([cat, 1 - cat], 1), [nodes, np.roll(nodes, 1)])
    columns = ["prediction", "set", "decided", "unusual"]
    saved = query(tmp_path, 'SELECT prediction, "set", decided, unusual FROM predictions')
    assert saved == list(map(tuple, applied.predictions[columns].to_numpy()))


def test_a_version_1_folder_can_be_written_over(compared, tmp_path):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    result = nodehone.compare(**compared.files, out=tmp_path, methods="tps")
    assert FittedChain.read(tmp_path).name == result.chain.name == "tps"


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
