"""Why a node's score moved: for any chain, from a result or from its folder."""

import runpy
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nodehone
from nodehone.comparison import excerpt
from nodehone.comparison.explanation import shares_of
from nodehone.comparison.known_labels import inputs_with_labels
from nodehone.core.errors import InputError
from nodehone.store.arrays import ArrayFile

from support import ROOT, nodehone_command, toy_arrays

RINGS = runpy.run_path(ROOT / "examples/accounts.py")["planted"](4_000)
TOY = toy_arrays(nodes=300, classes=3)
ROLES = {"train_index": TOY.train_index, "val_index": TOY.val_index}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rings")


@pytest.fixture(scope="module")
def rings(folder):
    return nodehone.compare(**RINGS.given, methods=["stack"], budget=20, out=folder)


def assert_sums(found, before, after):
    assert (found.before, found.after) == pytest.approx((before, after), abs=1e-12)
    assert sum(found.parts.values()) == pytest.approx(after - before, abs=1e-9)


def test_it_names_the_rings_device_and_its_known_members(rings):
    table = rings.predictions.set_index("node")
    node = rings.to_review.node[0]
    (number,), _ = np.nonzero(RINGS.members == node)
    found = nodehone.explain(rings, node)
    assert_sums(found, RINGS.given["predictions"].fraud[int(node[1:])], table.p_fraud[node])
    assert max(found.parts, key=found.parts.get) == "via device"
    assert abs(found.parts["further out"]) < 0.02
    assert found.neighbours[0][:2] == (f"ring{number}", "device")
    spread = {member for member in RINGS.members[number] if table.role[member] == "val"}
    assert len(spread) >= 2
    members, label, link, effect = found.labels[0]
    assert ({*members}, label, link) == (spread, "fraud", f'sharing device "ring{number}"')
    assert effect > 0.02
    assert all(f'"{member}"' in str(found) for member in spread)


def test_a_folder_the_command_and_the_page_say_the_same(rings, folder):
    node = rings.to_review.node[1]
    found = nodehone.explain(rings, node)
    assert nodehone.explain(folder, node) == found
    assert nodehone_command("explain", folder, node).stdout == f"{found}\n"
    page, report = (
        (folder / f"{n}.html").read_text("utf-8").replace("&#34;", '"') for n in ("nodes", "report")
    )
    assert found.headline in page
    assert all(line.text in page for lines in found.lists.values() for line in lines)
    assert "ring" + found.neighbours[0].node[4:] not in report


def test_the_chain_holds_no_graph_and_its_companion_no_label(rings, folder):
    sizes = {len(a) for a in ArrayFile(folder / "chain.npz", "fitted chain").values() if a.ndim}
    assert 4_000 not in sizes
    names = {name.partition("/")[0] for name in ArrayFile(folder / "explain.npz", "scored problem")}
    assert names == {
        "output",
        "columns",
        "scores",
        "given_columns",
        "indptr",
        "indices",
        "relations",
        "features",
    }


def test_by_hand_on_a_path(tmp_path):
    """One step without restart: each row becomes its row of S·Q, normalised."""
    probs, edges = np.array([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8], [0.5, 0.5]]), [[0, 1], [1, 2]]
    chain = nodehone.fit("ppr_prob", probs, edges, restart=0, steps=1, positive=1)
    applied, side = nodehone.apply(chain, probs, edges, out=tmp_path), 6**-0.5
    after = (0.1 * side + 0.4 / 3 + 0.8 * side) / (2 * side + 1 / 3)
    found = nodehone.explain(applied, 1)
    in_peers_places = [
        (0.4 / 2 + 0.1 * side) / (1 / 2 + side),
        (0.4 / 2 + 0.8 * side) / (1 / 2 + side),
        0.4,
    ]
    usual = np.mean(in_peers_places)
    assert found.parts == pytest.approx(
        {"own prediction": usual - 0.4, "edges": after - usual}, abs=1e-6
    )
    effects = {each.node: each.effect for each in found.neighbours}
    assert effects == pytest.approx({"2": after - 0.25, "0": after - 0.6}, abs=1e-6)
    assert found.labels == []
    assert "leaves it as it is" in str(nodehone.explain(applied, 3))
    assert "leaves it as it is" in (tmp_path / "nodes.html").read_text("utf-8")


def test_shares_by_hand():
    worth = {"": 0, "a": 1, "b": 0, "ab": 5}
    assert shares_of(lambda _, s: worth["".join(sorted(s))], [*"ab"], [0, 1]) == {"a": 3, "b": 2}


def test_the_own_prediction_of_a_calibrated_model_is_not_blamed(rings):
    """Every account has a device, so a node without one would be a poor baseline."""
    found = [nodehone.explain(rings, node) for node in rings.to_review.node[:4]]
    assert (
        np.mean([each.before + each.parts["own prediction"] for each in found])
        > np.mean([each.before for each in found]) / 2
    )


@pytest.mark.filterwarnings("ignore:scar ignores edge weights")
@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    "method",
    [
        "temperature",
        "pts+vector",
        "appnp",
        "lame",
        "graph_tv",
        "correct_smooth_all",
        "compatible_propagation",
        "rbs",
        "scar",
        "stack",
        "energy",
    ],
)
def test_any_chain_is_explained(method, whole, monkeypatch):
    if not whole:
        for name, count in {
            "_WHOLE_NODES": 0,
            "_NEAR_NODES": 40,
            "_NEAR_A_PEER": 5,
            "_OTHERS": 10,
            "_OF_EACH_SORT": 5,
        }.items():
            monkeypatch.setattr(excerpt, name, count)
    weights = np.random.default_rng(0).uniform(0.5, 2, TOY.edges.shape[1])
    given = {"features": sparse.csr_array(TOY.features), "edge_weight": weights}
    given |= {"gram": TOY.gram, "bias": TOY.bias} if method == "scar" else {}
    options = {"trials": 3, "directed": True, **ROLES, **given}
    chain = nodehone.fit(method, TOY.logits, TOY.edges, TOY.labels, **options)
    applied = nodehone.apply(chain, TOY.logits, TOY.edges, **given)
    for node in (TOY.test_index[0], TOY.val_index[0], TOY.train_index[0]):
        found, best = nodehone.explain(applied, node), applied.probs[node].argmax()
        assert found.class_name == str(best)
        assert_sums(found, TOY.probs[node, best], applied.probs[node, best])
        assert str(node) not in [each for known in found.labels for each in known.nodes]
    assert ("own label" in found.parts) == (
        method in ("correct_smooth_all", "compatible_propagation", "stack")
    )


def test_trading_every_relation_is_trading_the_whole_graph():
    rng, count = np.random.default_rng(0), TOY.edges.shape[1]
    edges = TOY.edges[:, TOY.edges[0] < TOY.edges[1]]
    given = {
        "edge_type": rng.integers(2, size=count // 2),
        "edge_weight": rng.uniform(1, 2, count // 2),
    }
    chain = nodehone.fit("pts", TOY.probs, edges, directed=True, **given)
    problem = nodehone.apply(chain, TOY.probs, edges, **given)._scored.problem
    part = excerpt.Excerpt.around(5, np.array([9]), problem, inputs_with_labels(chain, problem))
    by_relation, whole = (
        part.with_edges_of(9, names).problem.graph
        for names in (list(problem.graph.relations), None)
    )
    assert (by_relation.arcs != problem.graph.arcs).nnz
    np.testing.assert_allclose(by_relation.arcs.toarray(), whole.arcs.toarray())


@pytest.mark.parametrize("role", ["val_index", "test_index"])
@pytest.mark.parametrize("case", ["no model", "values", "times"])
def test_a_labels_effect_is_what_the_chain_gives_without_it(case, role, tmp_path):
    probs, y, method, options = TOY.probs, TOY.labels, "stack", {"features": TOY.features}
    if case == "values":
        probs, y, method, options = TOY.probs[:, 0], y + 0.5, "residual_propagation", {}
    probs = None if case == "no model" else probs
    fitting = {"label_time": np.arange(300)} if case == "times" else {}
    chain = nodehone.fit(method, probs, TOY.edges, y, val_index=TOY.val_index, **options, **fitting)
    nodehone.apply(chain, probs, TOY.edges, **options, out=tmp_path)
    node = max(
        getattr(TOY, role),
        key=lambda n: n * np.isin(TOY.edges[1, TOY.edges[0] == n], TOY.val_index).any(),
    )
    found = nodehone.explain(tmp_path, node)

    def score():
        applied = nodehone.apply(chain, probs, TOY.edges, **options)
        return (
            applied.values[node] if case == "values" else applied.probs[node, int(found.class_name)]
        )

    assert sum(found.parts.values()) == pytest.approx(score() - found.before)
    ids = chain.labels["val"].ids
    ids[:] = ["gone" if each in found.labels[0].nodes else each for each in ids]
    assert found.labels[0].effect == pytest.approx(found.after - score(), abs=1e-5)


def test_ids_stay_text(own, compared):
    table = compared.result.predictions.set_index("node")
    for node in ("007", "7", "=1+1", "'=1+1"):
        found = nodehone.explain(compared.out, node)
        assert (found.node, found.class_name) == (node, table.prediction[node])
        assert found.after == pytest.approx(table.confidence[node])


def test_bad_input_is_named(rings, folder, tmp_path):
    with pytest.raises(InputError, match='`node` is "ring0", but no such node has a prediction'):
        nodehone.explain(rings, "ring0")
    with pytest.raises(InputError, match="`result` is a FittedChain"):
        nodehone.explain(rings.chain, "a1")
    with pytest.raises(InputError, match="run `nodehone apply` with this chain"):
        nodehone.explain(ROOT / "tests/fixtures/compare_v2", "a1")
    shutil.copy(folder / "explain.npz", tmp_path)
    shutil.copy(ROOT / "tests/fixtures/compare_v2/chain.npz", tmp_path)
    with pytest.raises(InputError, match=r"does not belong to the chain\.npz"):
        nodehone.explain(tmp_path, "a1")


@pytest.mark.usefixtures("fresh_registry")
def test_a_plug_in_that_fails_on_a_changed_graph_costs_no_result(tmp_path):
    (plugin := tmp_path / "mine.py").write_text(
        "from nodehone.core.method import refiner\n"
        "@refiner('brittle')\n"
        "def brittle(probs, graph):\n"
        f"    assert graph.num_edges == {TOY.edges.shape[1] // 2}\n"
        "    return (probs + graph.neighbor_mean(self_loops=True) @ probs) / 2\n"
    )
    chain = nodehone.fit("brittle", TOY.probs, TOY.edges, plugins=[plugin])
    applied = nodehone.apply(chain, TOY.probs, TOY.edges, out=tmp_path / "out")
    assert "nodes.html gives no reasons" in applied.warnings[-1]
    assert len(pd.read_csv(tmp_path / "out/predictions.csv")) == 300
