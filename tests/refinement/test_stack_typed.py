"""``stack`` on graphs with relations and context nodes, with gaps in the features, and at size."""

import numpy as np
import pytest
from scipy import sparse

import nodehone
from nodehone.core.chain import Step
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.target import Target
from nodehone.core.typed import typed_graph
from nodehone.data.sources.csbm import load_csbm
from nodehone.metrics import accuracy, nll
from nodehone.pipeline.folds import folds_of
from nodehone.pipeline.inputs import method_inputs
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.refinement.stacking import neighbourhoods
from nodehone.refinement.stacking.masks import Batch, Mask, Masks
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.paths import paths_of
from nodehone.refinement.stacking.providers.along_paths import _means_along
from nodehone.store.params import split_arrays, with_arrays

NODES, DEVICES, CITIES = 900, 150, 30
RNG = np.random.default_rng(0)
VAL, TEST = np.split(RNG.permutation(NODES), [450])
DEVICE, CITY = RNG.integers(DEVICES, size=NODES), RNG.integers(CITIES, size=NODES)
LABELS = np.where(RNG.random(NODES) < 0.95, DEVICE % 2, 1 - DEVICE % 2)
PROBS = softmax(0.5 * (RNG.normal(size=(NODES, 2)) + 0.5 * np.eye(2)[LABELS]))
LINKS = {
    "device": np.stack([np.arange(NODES), NODES + DEVICE]),
    "city": np.stack([np.arange(NODES), NODES + DEVICES + CITY]),
    "random": RNG.integers(NODES, size=(2, 9000)),
}


def graph_of(*names, links=LINKS, **options):
    graph, _ = typed_graph(
        np.hstack([links[name] for name in names]),
        NODES,
        edge_type=np.repeat(np.arange(len(names)), [links[name].shape[1] for name in names]),
        node_type=np.repeat([0, 1, 2], [NODES, DEVICES, CITIES]),
        relation_names=names,
        type_names=["account", "device", "city"],
        **options,
    )
    return graph


def inputs_of(graph, labels=LABELS, probs=PROBS, features=None):
    given = Inputs().with_values(graph=graph, probs=probs, features=features)
    target, val = Target.numbered(probs.shape[1]), Labels(VAL, labels[VAL])
    return method_inputs(given, target, seed=0, train=None, val=val)


def fitted(inputs):
    return Pipeline().extend((Step(METHODS.get("stack")),), inputs, Budget())


def refined(*arguments, **keywords):
    return fitted(inputs := inputs_of(*arguments, **keywords)).apply(inputs).prediction


def stored(pipeline):
    pipeline = Pipeline.of({"stack": with_arrays(*split_arrays(pipeline.params["stack"]))})
    pipeline.check(2)
    return pipeline


def score(probs, labels=LABELS, nodes=TEST, metric=accuracy):
    return metric(probs[nodes], labels[nodes])


def names_of(graph, pairs=False):
    return [path.name for path in paths_of(graph, pairs=pairs)]


def test_paths_are_named_by_what_they_pass():
    assert names_of(graph_of("device", "random"), pairs=True) == [
        "via random",
        "via device",
        "via random, then via random",
        "via random, then via device",
        "via device, then via random",
    ]
    located = {"in": np.stack([NODES + np.arange(DEVICES), NODES + DEVICES + CITY[:DEVICES]])}
    far = graph_of("device", "in", links=LINKS | located)
    assert names_of(far) == ["via device", "via device → city → device"]
    one_way = names_of(graph_of("device", "random", directed=True))
    assert one_way == ["via random (incoming)", "via random (outgoing)", "via device"]


def test_a_relations_reverse_adds_no_path():
    links = LINKS | {"rev_device": LINKS["device"][::-1]}
    assert names_of(graph_of("device", "rev_device", links=links)) == ["via device"]


def test_sums_along_a_path_by_hand():
    """Nodes 0, 1 and 2 share a device, and node 3 is alone on its own. Node 1 is known."""
    graph, _ = typed_graph([[0, 1, 2, 3], [4, 4, 4, 5]], 4, node_type=[0, 0, 0, 0, 1, 1])
    probs = np.array([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8], [0.7, 0.3], [0, 1], [0, 1]])
    (path,) = paths_of(graph, pairs=False)
    known = Labels(np.array([1]), np.array([0]))
    (masked,) = Masks(Neighbourhoods(probs, graph, None), [known], [Mask(np.array([0, 3]), [0])])
    sums = Batch(masked, slice(None)).sum_along(path, lambda masked: masked.beliefs)
    np.testing.assert_allclose(sums, [[1.2, 0.8], [0, 0]], atol=1e-6)


def test_it_finds_the_relation_that_matters_and_says_so():
    inputs = inputs_of(graph_of("device", "city", "random"))
    pipeline = fitted(inputs)
    found = score(pipeline.apply(inputs).prediction)
    assert found > 0.88
    assert found > score(refined(graph_of("device"))) - 0.02  # random edges cost nothing
    assert "the relations and paths give: via device (" in pipeline.described(["no", "yes"])[1]
    gains = pipeline.params["stack"]["gains"]
    assert max(gains["via city"], gains["via random"]) < gains["via device"] / 5


def test_on_labels_that_are_noise_paths_bring_no_label_back():
    noise = np.random.default_rng(1).integers(2, size=NODES)
    output = refined(graph_of("device", "city"), noise, features=PROBS)
    assert score(output, noise, VAL) < 0.5 + 3 * np.sqrt(0.25 / len(VAL))
    assert score(output, noise, VAL, nll) > np.log(2) - 0.02


def test_a_folds_labels_reach_no_row_of_that_fold():
    fold, graph = VAL[folds_of(VAL) == 1], graph_of("device", "random")
    changed = LABELS.copy()
    changed[fold] = 1 - changed[fold]
    before, after = (refined(graph, labels, features=PROBS) for labels in (LABELS, changed))
    assert np.flatnonzero((before == after).all(axis=1)).tolist() == sorted(fold)


def test_a_stored_chain_finds_the_relations_by_name():
    pipeline = fitted(inputs := inputs_of(graph_of("device", "random")))
    again = stored(pipeline).apply(inputs_of(graph_of("random", "device")))
    np.testing.assert_array_equal(again.prediction, pipeline.apply(inputs).prediction)
    with pytest.raises(InputError, match='the relation "device", which this graph lacks'):
        stored(pipeline).apply(inputs_of(graph_of("city", "random")))


def test_the_features_of_context_nodes_are_read():
    """No two accounts share a device, so only its own features can tell."""
    graph, _ = typed_graph(
        np.arange(2 * NODES).reshape(2, -1), NODES, node_type=np.arange(2 * NODES) >= NODES
    )
    features = np.append(np.zeros(NODES), LABELS + 0.2 * RNG.normal(size=NODES))[:, None]
    pipeline = fitted(inputs := inputs_of(graph, features=features))
    assert score(pipeline.apply(inputs).prediction) > 0.95
    with pytest.raises(InputError, match="features of the context nodes"):
        stored(pipeline).apply(inputs_of(graph, features=features[:NODES]))


def test_one_device_with_100000_accounts():
    """Its pairs of accounts would not fit in memory."""
    labels = np.arange(100_000) % 2
    edges = np.stack([np.arange(100_000), np.full(100_000, 100_000)])
    known = {
        "labels": labels,
        "val_index": np.arange(300),
        "node_type": np.arange(100_001) > 99_999,
    }
    output = nodehone.refine(0.2 + 0.6 * np.eye(2)[labels], edges, "stack", **known)
    assert accuracy(output, labels) == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_that_a_value_is_missing_is_evidence(form):
    features = np.where(LABELS[:, None] == 1, np.nan, RNG.normal(size=(NODES, 1)))
    inputs = inputs_of(graph_of("random"), features=form(features))
    assert score(stored(fitted(inputs)).apply(inputs).prediction) > 0.98


def test_a_large_graph_gets_fewer_views_that_serve_as_well(monkeypatch):
    data = load_csbm(nodes=NODES, classes=2, features=2)
    probs = softmax(RNG.normal(size=(NODES, 2)) + np.eye(2)[data.labels])
    inputs = inputs_of(data.graph, data.labels, probs)
    small = fitted(inputs)
    monkeypatch.setattr(neighbourhoods, "_MOST_ENTRIES", 100)
    large = fitted(inputs)
    providers = [set(each.params["stack"]["providers"]) for each in (small, large)]
    assert providers[0] - providers[1] == {"further_out", "known_labels", "structure"}
    outputs = [stored(each).apply(inputs).prediction for each in (small, large)]
    np.testing.assert_allclose(outputs[0], small.apply(inputs).prediction, atol=0.02)
    np.testing.assert_array_equal(outputs[1], large.apply(inputs).prediction)
    assert score(outputs[1], data.labels) > score(outputs[0], data.labels) - 0.02


def test_the_trees_read_how_widely_a_loops_nodes_are_linked():
    """Accounts 0 and 1 share a device, and 1 shares a card with 2 and 3."""
    edges = [[0, 1, 1, 2, 3], [4, 4, 5, 5, 5]]
    graph, _ = typed_graph(edges, 4, node_type=[0, 0, 0, 0, 1, 2], type_names=["", "pc", "card"])
    around = Neighbourhoods(np.full((6, 2), 0.5), graph, None, paths_of(graph, pairs=False))
    assert [path.name for path in around.paths] == ["via card", "via pc"]
    others_by_card, _, has_no_card, _ = _means_along(around)["via pc"][0]
    assert (others_by_card, has_no_card) == pytest.approx((np.log(3) / 2, 0.5))
