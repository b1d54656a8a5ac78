"""Relations, context nodes, no predictions, and features as they come."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from nodehone.core.errors import InputError
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.pyg import is_data, labels_of_data, mask_of
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given
from nodehone.study.own_files.dataset import describe_own, files_among, load_own

PROBS = np.array([[0.9, 0.1], [0.2, 0.8], [0.7, 0.3], [0.4, 0.6]])
P = pd.DataFrame({"account": [7, 8, 9, 10], "p_ok": PROBS[:, 0], "p_bad": PROBS[:, 1]})
L = pd.DataFrame({"account": [7, 8, 9], "label": ["ok", "bad", "ok"]})
E = pd.DataFrame({"source": [7, 8, 9], "target": [8, 9, 10], "relation": ["pays", "pays", "calls"]})
LINKS = pd.DataFrame({"account": [7, 8, 10], "device": [7, 7, 3], "card": ["x", None, "x"]})
RELATIONS = {"calls": {(2, 3)}, "pays": {(0, 1), (1, 2)}}


def read(predictions=P, edges=E, labels=L, options=None, **given):
    options = ReadingOptions(**options or {})
    return read_problem(Given(predictions, edges, labels, options=options, **given))


def relations(graph):
    pairs = {name: part.edge_index.T.tolist() for name, part in graph.relations.items()}
    return {name: {(a, b) for a, b in each if a < b} for name, each in pairs.items()}


def saved(folder, **tables):
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return [folder / f"{name}.csv" for name in tables]


def test_relations_come_from_a_column_several_tables_or_edge_type(tmp_path):
    tables = {name: part[["source", "target"]] for name, part in E.groupby("relation")}
    for found in (
        read(),
        read(edges=E.rename(columns={"relation": "how"}), options={"columns": "relation=how"}),
        read(edges=tables),
        read(edges=saved(tmp_path, **tables)),
        read(edges=E[["source", "target"]], edge_type=E.relation.tolist()),
    ):
        assert (relations(found.graph), found.graph.num_edges) == (RELATIONS, 3)
    assert not read(edges=E.assign(relation="pays")).graph.relations
    assert not read(edges=saved(tmp_path, pays=tables["pays"])).graph.relations


def test_ids_of_different_types_never_collide(tmp_path):
    for links in (LINKS, saved(tmp_path, links=LINKS[::-1])):
        graph = read(links=links).graph
        assert graph.context == {"card": 1, "device": 2}
        linked = {"card": {(0, 4), (3, 4)}, "device": {(0, 6), (1, 6), (3, 5)}}
        assert relations(graph) == RELATIONS | linked
    assert relations(read(edges=None, links=LINKS).graph) == linked


def test_context_nodes_keep_their_ids():
    found = read(links=LINKS.assign(device=[12, 12, 3], card=["x", None, "x"]))
    assert (list(found.graph.context), found.context_ids) == (["card", "device"], ["x", "3", "12"])
    assert read().context_ids is None


def test_links_can_be_named_outright():
    links = LINKS.assign(device=[1.5, 1.5, 3.25])
    assert list(read(links=links).graph.context) == ["card"]
    found = read(links=links, options={"columns": "link=device"})
    assert (list(found.graph.context), found.context_ids) == (["device"], ["1.5", "3.25"])


def test_a_word_for_nothing_is_no_link_and_ids_may_have_commas():
    links = LINKS.assign(device=["1,007", "1,007", "3"], card=["x", "NULL", "x"], seen="2024-01-31")
    assert relations(read(links=links).graph) == relations(read(links=LINKS).graph)


def test_a_mistyped_id_is_no_context_node():
    for given in ({"links": LINKS.assign(account=[7, 8, 100])}, {"edges": E.replace(10, 100)}):
        with pytest.raises(InputError, match='the node "100" is not in predictions'):
            read(**{"links": LINKS} | given)


def test_the_predictions_are_the_rows_of_type_0():
    types, edges = [1, 0, 0, 1, 0, 0], [[0, 0, 3], [1, 2, 5]]
    features, labels = np.arange(6.0)[:, None], [-1, 0, 1, -1, 0, -1]
    found = read(PROBS, edges, labels, node_type=types, edge_type=[0, 0, 1], features=features)
    assert relations(found.graph) == {"relation 0": {(0, 4), (1, 4)}, "relation 1": {(3, 5)}}
    assert (found.graph.context, found.label_of_node.tolist()) == ({"type 1": 2}, [0, 1, 0, -1])
    assert found.features[:, 0].tolist() == [1, 2, 4, 5, 0, 3]
    assert found.context_ids == ["0", "3"]
    with pytest.raises(InputError, match="gives 3 nodes the type 0"):
        read(PROBS, edges, None, node_type=[1, 0, 0, 1, 0, 1])


def test_a_hetero_data_gives_its_types_labels_and_features():
    import torch
    from torch_geometric.data import HeteroData

    data = HeteroData()
    data["author"].x = torch.full((2, 1), 5.0)
    data["paper"].x, data["paper"].y = torch.ones(4, 2), torch.tensor([0, 1, 0, -1])
    data["paper"].train_mask = torch.tensor([True, False, False, False])
    data["author", "writes", "paper"].edge_index = torch.tensor([[0, 0, 1], [0, 1, 3]])
    assert is_data(data)
    found = read(PROBS, data, labels_of_data(data, []), train=mask_of(data, "train"))
    assert relations(found.graph) == {"author-writes-paper": {(0, 4), (1, 4), (3, 5)}}
    assert (found.graph.context, found.role("train").tolist()) == ({"author": 2}, [0])
    assert found.features[3:5].tolist() == [[1, 1], [5, 0]]
    assert found.context_ids == ["0", "1"]


def test_a_data_may_hold_its_edges_transposed():
    import torch
    from torch_geometric.data import Data

    data = Data(adj_t=torch.tensor([[0, 0, 0, 0], [2.0, 0, 0, 0], [0] * 4, [0] * 4]).to_sparse())
    assert read(PROBS, data, None, directed=True).graph.arcs.nonzero() == ([0], [1])


@pytest.mark.parametrize("features", [None, P.drop(columns="p_ok")])
def test_without_predictions_every_class_is_as_likely(tmp_path, features):
    for edges, labels in ((E, L), saved(tmp_path, edges=E, labels=L)):
        found = read(None, edges, labels, features=features)
        assert (found.names, found.classes) == (["7", "8", "9", "10"], ("bad", "ok"))
        assert (found.has_model, found.output.tolist()) == (False, [[0.5, 0.5]] * 4)
        assert (found.label_of_node.tolist(), relations(found.graph)) == ([1, 0, 1, -1], RELATIONS)
    assert read(None, [[0], [1]], [0, 1, -1]).num_nodes == 3


def test_features_may_have_gaps_and_categories_or_be_sparse(tmp_path):
    table = pd.DataFrame({"node": P.account, "age": [1, None, 3, 4], "plan": [*"baa", None]})
    for features in (table, *saved(tmp_path, features=table)):
        found = read(features=features)
        assert found.feature_names == ["age", "plan=a", "plan=b"]
        np.testing.assert_array_equal(
            found.features, [[1, 0, 1], [np.nan, 1, 0], [3, 1, 0], [4, 0, 0]]
        )
    accents = pd.DataFrame({"plan": ["é", "e\u0301", "a", "é"] * 2, "x": 0.5})
    found = read(np.tile(PROBS, (2, 1)), None, None, features=accents)
    assert found.feature_names == ["plan=a", "plan=é", "x"]
    wide = sparse.csr_array(([1.0], ([2], [10**6])), shape=(4, 10**6 + 1))
    assert (read(features=wide).features != wide).nnz == 0


def test_a_study_reads_links_and_typed_archives(tmp_path):
    paths = saved(tmp_path, features=P, labels=L, edges=E, links=LINKS)
    files = {f"{path.stem}_file": path for path in paths}
    assert describe_own(files)[0].classes == 2
    dataset = load_own(files)
    assert relations(dataset.graph) == relations(read(links=LINKS).graph)
    assert dataset.labels.tolist() == [1, 0, 1, -1, -1, -1, -1]
    tables = {name: part[["source", "target"]] for name, part in E.groupby("relation")}
    entry = {
        "features_file": paths[0],
        "labels_file": paths[1],
        "edges_file": saved(tmp_path, **tables),
    }
    assert relations(load_own(files_among(entry)).graph) == RELATIONS
    arrays = {"x": np.arange(3.0)[:, None], "y": [-1, 0, 1], "edge_index": [[0, 0], [1, 2]]}
    np.savez(tmp_path / "g.npz", **arrays, node_type=[1, 0, 0], node_type_names=["user", "ip"])
    dataset = load_own({"file": tmp_path / "g.npz"})
    assert (dataset.graph.context, dataset.labels.tolist()) == ({"ip": 1}, [0, 1, -1])
    assert dataset.graph.degree.tolist() == [1, 1, 2]
