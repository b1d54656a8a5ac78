"""The Planetoid backbones against PyG's layers, and their shortcuts against the plain forms."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.threads import PROCESS_STATE
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.declaration import BACKBONES
from nodehone.models.graph_data import GraphData, drop
from nodehone.models.layered import outputs_at
from nodehone.models.sparse import SparseMatrix
from nodehone.models.training import build_network

CPU = torch.device("cpu")
NAMES = ["mlp", "gcn", "sage", "gat", "appnp", "gcnii", "fagcn"]
SMALL = {"hidden": 8, "heads": 2, "layers": 3, "steps": 3, "dropout": 0, "input_dropout": 0}
NODES = np.array([17, 3, 40])


@pytest.fixture(scope="module")
def data():
    dataset = load_csbm(nodes=90, classes=3, features=6, degree=2, seed=0)
    assert (dataset.graph.degree == 0).any()
    features = Sparse(np.maximum(dataset.features, 0))
    return GraphData.of(replace(dataset, features=features), CPU)


def network_of(name, **options):
    torch.manual_seed(0)
    network = build_network(BACKBONES.get(name), SMALL | options, 6, 3)
    for parameter in network.parameters():  # biases start at zero, which would hide a slip
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network.eval()


def loaded(module, **state):
    module.load_state_dict({name.replace("__", "."): value for name, value in state.items()})
    return module.eval()


def by_pyg(name, network, x, edges, weight=None):
    from torch_geometric import nn as pyg

    if name in ("gcn", "sage", "gat"):
        for layer in (*network.hidden, network.last):
            w, b = layer.linear.weight, layer.linear.bias
            outputs, inputs = w.shape
            if name == "gcn":
                x = loaded(pyg.GCNConv(inputs, outputs), lin__weight=w, bias=b)(x, edges, weight)
            elif name == "sage":
                state = {"lin_l__weight": layer.neighbors.weight, "lin_l__bias": b}
                x = loaded(pyg.SAGEConv(inputs, outputs), lin_r__weight=w, **state)(x, edges)
            else:
                to, sent = layer.attention[:, None]
                conv = pyg.GATConv(inputs, to.shape[2], heads=to.shape[1])
                x = loaded(conv, lin__weight=w, bias=b, att_dst=to, att_src=sent)(x, edges)
            if layer is not network.last:
                x = torch.nn.functional.elu(x) if name == "gat" else x.relu()
        return x
    h = start = network.first(x).relu()
    if name == "appnp":
        h = pyg.APPNP(K=3, alpha=0.1)(h, edges, weight)
    for number in range(3):
        if name == "gcnii":
            conv = pyg.GCN2Conv(8, alpha=0.1, theta=0.5, layer=number + 1)
            h = loaded(conv, weight1=network.weights[number])(h, start, edges, weight).relu()
        elif name == "fagcn":
            to, sent = network.gates[number].weight.view(2, 1, 8)
            conv = pyg.FAConv(8, eps=0.3, add_self_loops=False)
            h = loaded(conv, att_r__weight=to, att_l__weight=sent)(h, start, edges)
    return network.last(h)


@pytest.mark.parametrize("name", NAMES[1:])
def test_equals_pygs_layers(name, data):
    network = network_of(name)
    for gate in getattr(network, "gates", ()):
        gate.bias.data.zero_()  # PyG's FAConv has none
    expected = by_pyg(name, network, data.dense_x, data.edge_index)
    torch.testing.assert_close(network(data), expected, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(network(data.with_x(data.dense_x)), expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("name", ["gcn", "appnp", "gcnii"])
def test_directed_edge_weights_and_their_gradients_equal_pygs(name, data):
    network = network_of(name)
    weight = torch.rand(data.edge_index.shape[1], requires_grad=True)
    ours = network(data.with_edge_weight(weight))
    theirs = by_pyg(name, network, data.dense_x, data.edge_index, weight)
    gradients = [torch.autograd.grad(logits.square().sum(), weight) for logits in (ours, theirs)]
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", NAMES)
def test_edge_weights_of_one_change_nothing(name, data):
    network, ones = network_of(name), torch.ones(data.edge_index.shape[1])
    torch.testing.assert_close(network(data.with_edge_weight(ones)), network(data))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_a_neighbourhood_gives_the_whole_graphs_outputs_and_gradients(name, weighted, data):
    network = network_of(name).train()
    weight = torch.rand(data.edge_index.shape[1]) if weighted else None
    assert len(data.around(NODES, network.reach()).rings[-1]) < 90
    near = outputs_at(NODES, network, data)(weight)
    whole = network(data.with_edge_weight(weight) if weighted else data)[NODES]
    torch.testing.assert_close(near, whole)
    gradients = [torch.autograd.grad(z.square().sum(), network.parameters()) for z in (near, whole)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)


def test_batch_norm_sees_every_node_while_training(data):
    network = network_of("mlp", batch_norm=True).train()
    torch.testing.assert_close(outputs_at(NODES, network, data)(), network(data)[NODES])


@pytest.mark.parametrize("name", NAMES)
def test_trains_on_a_graph_without_edges(name, data):
    alone = GraphData(data.x, Graph.from_edge_index([], 90), CPU)
    network = network_of(name, dropout=0.5, input_dropout=0.5).train()
    outputs_at(NODES, network, alone)().sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


@pytest.mark.parametrize("name", ["mlp", "appnp", "gcnii", "fagcn"])
def test_readouts_describe_the_classifier(name, data):
    network = network_of(name)
    readouts, weight = network.readouts(data), network.classifier.weight
    torch.testing.assert_close(readouts["logits"], network(data))
    torch.testing.assert_close(readouts["embeddings"] @ weight.T + readouts["bias"], network(data))
    torch.testing.assert_close(readouts["gram"], weight @ weight.T)


def test_sparse_product_has_the_dense_products_gradients():
    matrix = SparseMatrix(sparse.random_array((7, 5), density=0.4, rng=0, format="csr"), CPU)
    values, right = matrix.values.requires_grad_(), torch.randn(5, 3, requires_grad=True)
    left = torch.zeros(7, 5).index_put((matrix.pattern.rows, matrix.pattern.columns), values)
    gradients = [
        torch.autograd.grad((operand @ right).square().sum(), (values, right))
        for operand in (matrix, left)
    ]
    torch.testing.assert_close(*gradients)


def test_the_backward_pass_may_have_its_own_thread_while_a_calibrator_trains():
    """It does on a GPU."""
    matrix = SparseMatrix(sparse.eye_array(3, format="csr"), CPU)
    dense = torch.ones(3, 2, requires_grad=True)
    with ThreadPoolExecutor(1) as pool, PROCESS_STATE:
        pool.submit((matrix @ dense).sum().backward).result(timeout=30)
    assert dense.grad.tolist() == [[1, 1]] * 3


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.95])
def test_dropout_keeps_the_mean_and_drops_its_share_of_every_column(rate):
    torch.manual_seed(0)
    dropped = drop(torch.ones(40_001, 4), rate, training=True)
    np.testing.assert_allclose((dropped == 0).float().mean(dim=0), rate, atol=0.01)
    assert dropped.max() == pytest.approx(1 / (1 - rate), rel=1e-3)
    assert drop(torch.ones(3), rate, training=False).tolist() == [1, 1, 1]


def test_heads_must_divide_the_width():
    with pytest.raises(InputError, match="multiple of 3"):
        network_of("gat", heads=3)
