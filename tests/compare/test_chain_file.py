"""A chain's file holds no more than ``apply`` needs, and is checked when it is read."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nodehone
from nodehone.core.errors import ArtifactError, InputError
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.fitted_chain import FittedChain

from support import ROOT, toy_arrays

FIXTURES = ROOT / "tests" / "fixtures"
TOY = toy_arrays(nodes=300)
ROLES = {"val_index": TOY.val_index, "calibration_index": TOY.test_index}
FEATURES = pd.DataFrame(TOY.features).add_prefix("x")


@pytest.fixture(scope="module")
def stacked(tmp_path_factory):
    path = tmp_path_factory.mktemp("stacked") / "chain.npz"
    given = (TOY.probs, TOY.edges, TOY.labels)
    nodehone.fit("stack+vector+tps+classwise", *given, features=FEATURES, **ROLES).write(path)
    return path


def test_features_are_found_by_name(stacked):
    def probs(features):
        return nodehone.apply(stacked, TOY.probs, TOY.edges, features=features).probs

    rearranged = FEATURES.iloc[:, ::-1].assign(added=np.linspace(0.1, 0.9, 300))
    np.testing.assert_array_equal(probs(rearranged), probs(FEATURES))
    np.testing.assert_array_equal(probs(TOY.features), probs(FEATURES))
    with pytest.raises(InputError, match='lacks the feature "x3"'):
        probs(FEATURES.rename(columns={"x3": "age"}))


def test_it_ties_no_calibration_label_to_a_node_and_holds_no_edge(stacked):
    chain, stored = FittedChain.read(stacked), dict(np.load(stacked))
    assert set(chain.labels) == {"val"}
    assert np.all(np.diff(chain.calibration.scores) >= 0)
    truth = TOY.labels[list(map(int, chain.calibration.ids))]
    assert np.mean(chain.calibration.labels == truth) < 0.6
    assert (stored["edge_hashes"].dtype, stored["edge_hashes"].ndim) == (np.uint8, 1)
    plain = nodehone.fit("tps", TOY.probs, labels=TOY.labels, **ROLES)
    assert (plain.labels, plain.calibration.labels) == ({}, None)


def test_one_long_id_adds_about_its_own_length(own, tmp_path):
    sizes = []
    for name in ("short", "x" * 5000):
        ids = own.ids.astype(object)
        ids[own.order[0]] = name
        frames = replace(own, ids=ids).frames().values()
        nodehone.fit("stack", *frames, val_index=list(ids[own.order[:300]])).write(tmp_path / "c")
        sizes.append((tmp_path / "c").stat().st_size)
    assert sizes[1] - sizes[0] < 4 * 5000


def rewritten(source, target, edit):
    """``edit`` changes the header and the arrays in place."""
    arrays = dict(np.load(source))
    header = json.loads(arrays.pop("header.json"))
    edit(header, arrays)
    np.savez(target, **arrays)
    with zipfile.ZipFile(target, "a") as archive:
        archive.writestr("header.json", json.dumps(header))
    return target


def test_any_edit_of_a_new_file_is_noticed(stacked, tmp_path):
    FittedChain.read(rewritten(stacked, tmp_path / "same.npz", lambda *_: None))
    for edit in (
        lambda header, _: header.update(miscoverage=0.2),
        lambda _, arrays: arrays.pop("calibration/labels"),
        lambda _, arrays: arrays.update({"step1/scale": 2 * arrays["step1/scale"]}),
    ):
        with pytest.raises(ArtifactError, match="changed since it was written"):
            FittedChain.read(rewritten(stacked, tmp_path / "edited.npz", edit))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda h, _: h["steps"].insert(1, ["temperature", {"temperature": -1}]), "is -1"),
        (lambda h, _: h["steps"][0][1].update(restart="a"), "ppr_prob.restart"),
        (lambda h, _: h.update(miscoverage=7), "damaged"),
        (lambda h, _: h.update(classes="cat"), "damaged"),
        (lambda _, a: a.pop("screen/mistakes"), "damaged"),
        (lambda _, a: a.update(calibration_scores=a["calibration_scores"][1:]), "differ in length"),
        (lambda _, a: a["calibration_scores"].fill(np.nan), "not a finite number"),
    ],
)
def test_a_file_without_a_checksum_is_checked_by_what_it_holds(tmp_path, edit, message):
    path = rewritten(FIXTURES / "compare_v2/chain.npz", tmp_path / "chain.npz", edit)
    with pytest.raises(ArtifactError, match=message):
        FittedChain.read(path)


def test_each_learned_array_must_be_there_in_its_shape(stacked, tmp_path):
    chain = FittedChain.read(stacked)
    for method, key in [("vector", "scale"), ("stack", "class_offsets")]:
        params = chain.pipeline.params[method]
        for damaged, message in [
            ({k: v for k, v in params.items() if k != key}, "is missing"),
            (params | {key: params[key][..., :1]}, "has shape"),
        ]:
            pipeline = Pipeline.of(chain.pipeline.params | {method: damaged})
            replace(chain, pipeline=pipeline).write(tmp_path / "chain.npz")
            with pytest.raises(ArtifactError, match=f"{method}.{key} {message}"):
                FittedChain.read(tmp_path)
    head = chain.pipeline.params["stack"]["heads"]["linear"]["0"]
    head["own"] = head["own"][:, :1]
    chain.write(tmp_path / "chain.npz")
    with pytest.raises(ArtifactError, match=r"linear\.own has shape"):
        FittedChain.read(tmp_path)


@pytest.mark.parametrize("version", [2, 3])
def test_a_changed_byte_of_the_zips_directory_is_refused_or_harmless(tmp_path, version):
    path, whole = tmp_path / "chain.npz", FittedChain.read(FIXTURES / "compare_v2")
    whole.write(path)
    expected = path.read_bytes()
    data = (FIXTURES / "compare_v2/chain.npz").read_bytes() if version == 2 else expected
    refused = 0
    for place in range(data.index(b"PK\x01\x02"), len(data)):
        path.write_bytes(data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])
        try:
            FittedChain.read(path).write(path)
        except ArtifactError:
            refused += 1
        else:
            assert path.read_bytes() == expected
    assert refused > 100


def test_a_version_2_chain_keeps_its_numbers_on_weighted_edges():
    """`stack+tps` and `pts+tps`, with weights of 0.001 and 0.003, and what each gave then."""
    folder, nodes = FIXTURES / "weighted_v2", np.arange(60)
    cat = np.where((nodes < 30) ^ (nodes % 3 == 0), 0.6, 0.4) + nodes / 1e4
    given = np.stack([cat, 1 - cat], 1), [nodes, np.roll(nodes, 1)]
    for name, expected in np.load(folder / "outputs.npz").items():
        applied = nodehone.apply(
            folder / f"{name}.npz", *given, edge_weight=(1 + nodes % 2 * 2) / 1e3
        )
        np.testing.assert_allclose(applied.probs, expected, atol=1e-6)
        assert applied.guaranteed
