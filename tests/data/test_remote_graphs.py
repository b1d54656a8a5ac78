"""Loaders of graphs that the mirror lacks, on tiny files in their real formats.

Where PyG or ogb has a loader, it reads the same files and is the oracle. The DGL files were
written by DGL 2.1.0; only the unused part of their header was cleared.
"""

import gzip
import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric import datasets
from torch_geometric.data import Data

from nodehone.core.dataset import dense
from nodehone.core.errors import DownloadError
from nodehone.data.sizes import megabytes_of
from nodehone.data.source import SOURCES
from nodehone.study.config import load_study

from support import ROOT, tiny_experiment

DGL_FILES = ROOT / "tests" / "fixtures" / "dgl"
X = np.arange(1, 11, dtype=np.float32).reshape(5, 2) / 4
Y = np.array([2, 0, 1, 1, 0])
EDGES = np.array([[0, 0, 3, 2, 2], [1, 2, 1, 0, 2]])  # one way, both ways and a self-loop
PAIRS = {(0, 1), (0, 2), (1, 3)}
PARTS = ([3, 0], [1], [4, 2])
MASKS = [np.isin(np.arange(5), part) for part in PARTS]
ADJACENCY = sparse.csr_array((np.ones(5), tuple(EDGES)), shape=(5, 5))


def files_of(name, downloads):
    paths = [downloads / file.path for file in SOURCES.get(name).files]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    return paths


def pairs_of(edge_index):
    return {
        (min(pair), max(pair)) for pair in np.asarray(edge_index).T.tolist() if len({*pair}) > 1
    }


def assert_is_the_graph(dataset, x=X, y=Y, edge_index=EDGES):
    assert np.array_equal(dense(dataset.features), x)
    assert np.array_equal(dataset.labels, y)
    assert pairs_of(dataset.graph.edge_index) == pairs_of(edge_index) == PAIRS


def assert_has_parts(split, parts=PARTS):
    assert [split.part(p).tolist() for p in ("train", "val", "test")] == [*map(sorted, parts)]


def assert_pyg_agrees(dataset, paths, raw, load):
    """PyG downloads nothing when it finds its ``raw`` folder full."""
    raw.mkdir(parents=True)
    for path in paths:
        shutil.copy(path, raw)
    data = load()[0]
    assert_is_the_graph(dataset, data.x, data.y, data.edge_index)
    for number, split in enumerate(dataset.supplied.get("public", [])):
        masks = (data[f"{part}_mask"].numpy() for part in ("train", "val", "test"))
        assert_has_parts(split, [np.flatnonzero(m[:, number] if m.ndim > 1 else m) for m in masks])


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lambda host, *_, **__: pytest.fail(f"asked {host}"))


def test_wikics(tmp_path):
    (path,) = files_of("wikics", tmp_path)
    train, val, test = (mask.tolist() for mask in MASKS)
    content = {
        "features": X.tolist(),
        "labels": Y.tolist(),
        "links": [[1, 2], [], [0, 2], [1], []],
        "train_masks": [train, val],
        "val_masks": [val, train],
        "stopping_masks": [[False] * 5] * 2,
        "test_mask": test,
    }
    path.write_text(json.dumps(content))
    dataset, root = SOURCES.get("wikics").load(tmp_path), tmp_path / "pyg"
    assert len(dataset.supplied["public"]) == 2
    assert_pyg_agrees(
        dataset, [path], root / "raw", lambda: datasets.WikiCS(root, is_undirected=True)
    )


@pytest.mark.parametrize(
    ("name", "oracle"), [("flickr", datasets.Flickr), ("reddit2", datasets.Reddit2)]
)
def test_graphsaint(tmp_path, name, oracle):
    paths = files_of(name, tmp_path)
    sparse.save_npz(paths[0], ADJACENCY)
    np.save(paths[1], X.astype(np.float64))
    paths[2].write_text(json.dumps({str(node): int(Y[node]) for node in (4, 2, 0, 1, 3)}))
    paths[3].write_text(json.dumps(dict(zip(("tr", "va", "te"), PARTS, strict=True))))
    source, root = SOURCES.get(name), tmp_path / "pyg"
    assert_has_parts(source.load(tmp_path).supplied["public"][0])
    assert_pyg_agrees(source.load(tmp_path), paths, root / "raw", lambda: oracle(root))
    ids = (oracle.adj_full_id, oracle.feats_id, oracle.class_map_id, oracle.role_id)
    assert all(f"id={key}&" in file.url for key, file in zip(ids, source.files, strict=True))


@pytest.mark.parametrize("name", ["cora_full", "cora_ml", "dblp"])
def test_citation_full(tmp_path, name):
    (path,) = files_of(name, tmp_path)
    arrays = {
        f"{key}_{part}": getattr(matrix, part)
        for key, matrix in {"adj": ADJACENCY, "attr": sparse.csr_array(X * (X > 1))}.items()
        for part in ("data", "indices", "indptr", "shape")
    }
    # The real file also holds pickled dictionaries, which must stay unread.
    np.savez(path, labels=Y, idx_to_class=np.array({0: "a"}), **arrays)
    dataset, root = SOURCES.get(name).load(tmp_path), tmp_path / "pyg"
    oracle = datasets.CitationFull
    assert_pyg_agrees(dataset, [path], root / path.stem / "raw", lambda: oracle(root, path.stem))
    assert SOURCES.get(name).files[0].url == oracle.url.format(name.removesuffix("_full"))


@pytest.mark.parametrize("name", ["roman_empire", "amazon_ratings", "questions"])
def test_heterophilous(tmp_path, name):
    (path,) = files_of(name, tmp_path)
    masks = {
        f"{part}_masks": np.stack([mask, mask[::-1]])
        for part, mask in zip(("train", "val", "test"), MASKS, strict=True)
    }
    np.savez(path, node_features=X, node_labels=Y, edges=EDGES.T, **masks)
    dataset, root = SOURCES.get(name).load(tmp_path), tmp_path / "pyg"
    assert len(dataset.supplied["public"]) == 2
    oracle = datasets.HeterophilousGraphDataset
    assert_pyg_agrees(dataset, [path], root / name / "raw", lambda: oracle(root, name))


def write_ogb(path, split, years=None):
    tables = {
        "raw/edge": EDGES.T,
        "raw/node-feat": X,
        "raw/node-label": Y,
        "raw/num-node-list": [5],
        "raw/num-edge-list": [5],
        **({"raw/node_year": years} if years else {}),
        **{f"split/{split}/{p}": n for p, n in zip(("train", "valid", "test"), PARTS, strict=True)},
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{path.stem}/RELEASE_v1.txt", "")
        for name, table in tables.items():
            rows = (",".join(map(str, np.atleast_1d(row))) for row in table)
            archive.writestr(f"{path.stem}/{name}.csv.gz", gzip.compress("\n".join(rows).encode()))


@pytest.mark.parametrize(
    ("name", "split", "years"),
    [("arxiv", "time", [2011, 2018, 2019, 2017, 2020]), ("products", "sales_ranking", None)],
)
def test_ogb(tmp_path, name, split, years):
    source = SOURCES.get(f"ogbn_{name}")
    (path,) = files_of(source.name, tmp_path)
    write_ogb(path, split, years)
    source.load(tmp_path)
    dataset = source.load(tmp_path)  # ogb's own classes fail the second time
    assert list(path.parent.iterdir()) == [path]
    assert {key: list(value) for key, value in dataset.attributes.items()} == (
        {"year": years} if years else {}
    )

    assert sys.modules["ogb.version"].check_outdated is None
    from ogb.nodeproppred import NodePropPredDataset

    shutil.unpack_archive(path, tmp_path)
    (tmp_path / name / "processed").mkdir()
    (tmp_path / name).rename(tmp_path / source.name)
    oracle = NodePropPredDataset(f"ogbn-{name}", tmp_path)
    graph, labels = oracle[0]
    assert_is_the_graph(dataset, graph["node_feat"], labels.ravel(), graph["edge_index"])
    assert_has_parts(dataset.supplied["public"][0], oracle.get_idx_split().values())
    assert source.files[0].url == oracle.meta_info["url"]


def test_arxiv_year_cuts_at_the_quantiles(tmp_path):
    # The cuts are 2014.2, 2015, 2016.2 and 2018.4, and a year on a cut goes above it.
    write_ogb(*files_of("arxiv_year", tmp_path), "time", [2015, 2011, 2020, 2015, 2018])
    dataset = SOURCES.get("arxiv_year").load(tmp_path)
    assert_is_the_graph(dataset, y=[2, 0, 4, 2, 3])
    assert not dataset.supplied


@pytest.mark.parametrize(
    ("name", "split", "exchangeable"),
    [("ogbn_arxiv", "public", False), ("ogbn_arxiv", "random", True), ("flickr", "public", True)],
)
def test_a_split_by_time_is_not_exchangeable(name, split, exchangeable):
    config = {"experiments": [tiny_experiment(datasets=[name], split=split)]}
    assert load_study(config).designs[0].data[0].split.exchangeable is exchangeable


@pytest.mark.parametrize(
    ("name", "container"), [("cora_tape", dict), ("pubmed_tape", Data), ("tape_arxiv23", Data)]
)
def test_tape(tmp_path, name, container):
    arrays = {"x": X, "y": Y[:, None], "edge_index": EDGES}
    tensors = {key: torch.from_numpy(array) for key, array in arrays.items()}
    torch.save(container(**tensors), *files_of(name, tmp_path))
    assert_is_the_graph(SOURCES.get(name).load(tmp_path))


def test_a_tape_file_may_be_a_processed_data_set(tmp_path):
    graph = Data(x=torch.tensor(X), y=torch.tensor(Y), edge_index=torch.tensor(EDGES))
    torch.save((graph.to_dict(), None, Data), *files_of("cora_tape", tmp_path))
    assert_is_the_graph(SOURCES.get("cora_tape").load(tmp_path))


def test_a_torch_file_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"x": MakesAFolder()}, *files_of("cora_tape", tmp_path))
    with pytest.raises(DownloadError, match="holds more than tensors"):
        SOURCES.get("cora_tape").load(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "layout"), [("ele_photo", "coo"), ("ele_computers", "csr"), ("books_history", "csc")]
)
def test_cs_tag(tmp_path, name, layout):
    graph_file, feature_file = files_of(name, tmp_path)
    np.save(feature_file, X.astype(np.float16))
    content = (DGL_FILES / f"{layout}.pt").read_bytes()
    graph_file.write_bytes(content)
    assert_is_the_graph(SOURCES.get(name).load(tmp_path))

    for length in range(4_090, 4_900, 90):
        graph_file.write_bytes(content[:length])
        with pytest.raises(DownloadError, match="is not a labelled DGL graph"):
            SOURCES.get(name).load(tmp_path)


@pytest.mark.parametrize("name", ["wikics", "flickr", "ogbn_arxiv", "cora_tape", "ele_photo"])
def test_a_file_of_another_kind_is_named(tmp_path, name):
    for path in files_of(name, tmp_path):
        path.write_text("version https://git-lfs.example/spec/v1\n")
    with pytest.raises(DownloadError, match=f"{tmp_path}.* is not .* fetch it again"):
        SOURCES.get(name).load(tmp_path)


def test_sizes_are_measured_where_the_mirror_has_the_file(mirror):
    for file in SOURCES.get("cora").files:
        assert megabytes_of(file) == Path(mirror, file.path).stat().st_size / 1e6
    assert megabytes_of(SOURCES.get("wikics").files[0]) == 80
