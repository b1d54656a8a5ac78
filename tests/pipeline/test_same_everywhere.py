"""A chain gives the same output in a study, from the public functions, and by fit and apply."""

import numpy as np
import pytest

import nodehone
from nodehone.core.errors import InputError
from nodehone.core.method import refiner
from nodehone.core.roles import Labels
from nodehone.core.space import Float
from nodehone.data.sources.csbm import load_csbm
from nodehone.evaluation.bench import Bench, Cell
from nodehone.store.artifacts import read_split

from support import planned, query, run_study, tiny_experiment, toy_arrays

SEED, TRIALS = 7, 6
GCN = {"name": "gcn", "hidden": 8, "epochs": 15}
KEYS = {
    "conformal": {"repeats": 2, "slab_directions": 2},
    "inductive": {"orders": 1, "checkpoints": 1},
    "shift": {"split": {"name": "covariate", "domain": "degree"}},
}
TOY = toy_arrays(nodes=300)


def in_a_study(folder, monkeypatch, task, method, regression, options):
    """What the study's last job fitted its chain on, and the chain's output there."""
    data = load_csbm(nodes=400, classes=3, features=8)
    labels = data.graph.symmetric() @ data.features[:, 0] if regression else data.labels
    edges = data.graph.edge_index
    weights = np.random.default_rng(0).uniform(0.2, 3, edges.shape[1])
    if task == "inductive":  # the functions would rescale the initial graph's weights to mean 1
        weights[:] = 1
    np.savez(folder / "g.npz", x=data.features, y=labels, edge_index=edges, edge_weight=weights)
    fits, fit_chain = [], Cell.fit_chain

    def watched(cell, inputs=None, miscoverage=0.1):
        pipeline = fit_chain(cell, inputs, miscoverage)
        fits.append(pipeline.apply(inputs or cell.untouched))
        return pipeline

    monkeypatch.setattr(Cell, "fit_chain", watched)
    monkeypatch.setattr(Bench, "seed", lambda *_: SEED)
    experiment = tiny_experiment(
        task=task,
        datasets=[{"name": "g", "file": str(folder / "g.npz"), "regression": regression}],
        backbones=[GCN],
        methods=[{"name": method, **options}],
        objective=None if regression else "brier",
        trials=TRIALS,
        sampler="sweep",
        **KEYS.get(task, {}),
    )
    plan = run_study(folder, experiment)
    assert query(folder, "SELECT DISTINCT status FROM runs") == [("done",)]
    split = read_split(folder / plan.of_stage("split")[0].output)
    if task == "inductive":  # it is fitted on the initial graph, all of whose nodes have a role
        return fits[-1], labels[split.extra["visible"]], None
    return fits[-1], labels, split.test[:100]


@pytest.mark.usefixtures("fresh_registry")
@pytest.mark.filterwarnings("ignore:.*ignores edge weights")
@pytest.mark.parametrize(
    ("task", "method", "options", "function"),
    [
        ("refine", "pts", {}, "refine"),
        ("refine", "correct_smooth", {}, "refine"),
        ("refine", "vote", {}, "refine"),
        ("refine", "smooth_values", {}, "refine"),
        ("calibrate", "pts+temperature", {"restart": 0.2}, "calibrate"),
        ("calibrate", "vote+vector", {}, "calibrate"),
        ("calibrate", "scar", {}, "calibrate"),
        ("shift", "appnp+rbs", {}, "calibrate"),
        ("conformal", "pts+temperature+daps", {}, "predict_sets"),
        ("conformal", "tps", {"smoothed": True}, "predict_sets"),
        ("conformal", "scar+raps+graphlcp", {}, "predict_sets"),
        ("conformal", "smooth_values+cqr", {}, "predict_intervals"),
        ("inductive", "pts+temperature+aps+edgeex", {}, "growing_predictor"),
        ("ood", "temperature+msp+propagate", {"steps": 3}, "ood_scores"),
        ("ood", "mahalanobis", {}, "ood_scores"),
    ],
)
def test_every_route_gives_the_same_output(task, method, options, function, tmp_path, monkeypatch):
    @refiner("vote", space={"share": Float(0, 1)}, fit=lambda val: {"mean": val.values.mean()})
    def vote(probs, graph, val, *, share=0.5, mean=0.0):
        known = probs.copy()
        known[val.index] = np.eye(3)[val.values]
        mixed = (1 - share) * probs + share * (graph.neighbor_mean(self_loops=True) @ known)
        return (mixed + mean / 10) / (1 + 3 * mean / 10)

    @refiner("smooth_values", space={"share": Float(0, 1)}, traits=("weighted",))
    def smooth_values(values, graph, *, share=0.5):
        mean = graph.neighbor_mean(self_loops=True) @ values[:, 0]
        return (1 - share) * values[:, 0] + share * mean

    regression = "values" in method
    output, labels, calibration = in_a_study(
        tmp_path, monkeypatch, task, method, regression, options
    )
    seen, graph = output.source, output.source["graph"]
    first = seen["values"] if regression else seen["raw_logits"].astype(np.float64)
    edges, train, val = graph.edge_index, seen["train_index"], seen["val_index"]
    if calibration is None:
        train, calibration = np.array_split(train, 2)  # its methods read no training label
    readouts = {name: seen[name] for name in ("embeddings", "gram", "bias") if name in seen}
    given = {
        "edge_weight": graph.weights,
        "train_index": train,
        "val_index": val,
        "objective": None if regression else "brier",
        "trials": TRIALS,
        "seed": SEED,
        **readouts,
        **options,
    }

    call = getattr(nodehone, function)
    logits_first = function in ("calibrate", "ood_scores")
    prediction = first if regression or logits_first else seen["probs"]
    field, expected = "values" if regression else "probs", output.prediction
    if function == "refine":
        public = call(prediction, edges, method, labels=labels, **given)
    elif function == "calibrate":
        public = call(prediction, labels, method=method, edge_index=edges, **given)
    elif function == "ood_scores":
        public = call(prediction, method, edge_index=edges, labels=labels, **given)
        field, expected = "ood_scores", output.ood_scores
    else:
        public = call(prediction, labels, calibration, method, edge_index=edges, **given)
        if function == "growing_predictor":
            public = public.predict(prediction, edge_index=edges, edge_weight=graph.weights)
        known = Labels(calibration, labels[calibration])
        field = "intervals" if regression else "sets"
        expected = output.regions(output.calibration(known))
        given["calibration_index"] = calibration
    assert np.ptp(expected.astype(float)) > 0
    np.testing.assert_allclose(public, expected, atol=1e-6)

    nodehone.fit(method, first, edges, labels, sampler="sweep", **given).write(
        tmp_path / "chain.npz"
    )
    applied = nodehone.apply(tmp_path, first, edges, edge_weight=graph.weights, **readouts)
    expected = expected[:, 0] if field == "values" else expected
    if field == "sets":  # in a user's table, a set always holds the prediction
        expected[np.arange(len(expected)), output.prediction.argmax(axis=1)] = True
    np.testing.assert_allclose(getattr(applied, field), expected, atol=1e-6)


def test_an_option_is_routed_in_a_config_as_in_python(tmp_path):
    methods = [{"name": "pts+daps", "restart": 0.2}, {"name": "tps", "smoothed": True}]
    plan = planned(tmp_path, tiny_experiment(task="conformal", methods=methods))
    assert [job.spec["chain"] for job in plan.of_stage("evaluate")] == [
        [("pts", {"restart": 0.2})],
        [("pts", {"restart": 0.2}), ("daps", {}), ("split", {})],
        [("tps", {}), ("split", {"smoothed": True})],
    ]
    assert [e.method for e in plan.manifests["tiny"].entries if e.listed] == ["pts+daps", "tps"]


def test_the_public_functions_take_the_chains_that_a_study_takes():
    logits, labels, val, edges = TOY.logits, TOY.labels, TOY.val_index, TOY.edges
    refined = nodehone.refine(TOY.probs, edges, labels=labels, val_index=val, trials=9)
    np.testing.assert_allclose(
        nodehone.calibrate(logits, labels, val, "pts+temperature", edge_index=edges, trials=9),
        nodehone.calibrate(np.log(refined), labels, val),
        atol=1e-9,
    )
    np.testing.assert_allclose(
        nodehone.ood_scores(logits, "temperature+msp", labels=labels, val_index=val),
        -nodehone.calibrate(logits, labels, val).max(axis=1),
    )
    given = {
        "edge_index": edges,
        "train_index": TOY.train_index,
        "gram": TOY.gram,
        "bias": TOY.bias,
    }
    scarred = nodehone.calibrate(logits, labels, val, "scar", **given)
    assert not np.allclose(scarred, TOY.probs)
    for prediction in (TOY.probs, logits):
        np.testing.assert_array_equal(
            nodehone.predict_sets(
                prediction, labels, TOY.test_index, "scar+tps", val_index=val, **given
            ),
            nodehone.predict_sets(scarred, labels, TOY.test_index),
        )


@pytest.mark.usefixtures("fresh_registry")
def test_refine_fits_a_refiner_and_hands_it_its_seed_and_validation_nodes():
    @refiner("shifted", fit=lambda probs: {"shift": probs.mean(axis=0)})
    def shifted(probs, *, shift):
        return (probs + shift) / 2

    @refiner("shuffled")
    def shuffled(probs, seed, val):
        return np.roll(probs, seed, axis=0)

    expected = (TOY.probs + TOY.probs.mean(axis=0)) / 2
    np.testing.assert_allclose(nodehone.refine(TOY.probs, TOY.edges, "shifted"), expected)
    tuned = nodehone.tune(TOY.probs, TOY.edges, TOY.labels, TOY.val_index, "shifted")
    again = nodehone.refine(TOY.probs, TOY.edges, "shifted", **tuned.params)
    np.testing.assert_allclose(again, expected)
    given = {"labels": TOY.labels, "val_index": TOY.val_index, "seed": 3}
    rolled = nodehone.refine(TOY.probs, TOY.edges, "shuffled", **given)
    np.testing.assert_array_equal(rolled, np.roll(TOY.probs, 3, axis=0))
    with pytest.raises(InputError, match="`val_index` was not given"):
        nodehone.refine(TOY.probs, TOY.edges, "shuffled")


def test_no_function_takes_a_node_in_two_roles():
    probs, edges, labels, val = TOY.probs, TOY.edges, TOY.labels, TOY.val_index
    both = {"train_index": val[:3], "val_index": val}
    for call in (
        lambda: nodehone.refine(probs, edges, labels=labels, **both),
        lambda: nodehone.tune(probs, edges, labels, **both),
        lambda: nodehone.calibrate(TOY.logits, labels, **both),
        lambda: nodehone.predict_sets(probs, labels, TOY.test_index, **both),
        lambda: nodehone.predict_intervals(probs[:, 0], labels, TOY.test_index, **both),
        lambda: nodehone.growing_predictor(probs, labels, TOY.test_index, **both),
        lambda: nodehone.ood_scores(probs, "msp", labels=labels, **both),
        lambda: nodehone.fit("pts", probs, edges, labels, **both),
    ):
        with pytest.raises(InputError, match="in train_index and val_index; give it one role"):
            call()


@pytest.mark.parametrize(
    ("name", "message"),
    [("cqr", "cqr needs values"), ("graphlcp", "no conformal procedure can be used here")],
)
def test_compare_says_why_it_cannot_try_a_method(name, message):
    with pytest.raises(InputError, match=message):
        nodehone.compare(TOY.probs, TOY.edges, TOY.labels, methods=[name])


def test_a_comparison_gives_one_set_size_for_a_chain(tmp_path):
    found = nodehone.compare(
        TOY.probs, TOY.edges, TOY.labels, methods=["aps", "daps"], trials=5, out=tmp_path
    )
    board = "SELECT method, mean FROM leaderboard WHERE metric = 'set_size' ORDER BY 1"
    sizes = query(tmp_path, "SELECT method, value FROM candidates WHERE stage = 'score' ORDER BY 1")
    assert query(tmp_path, board) == sizes
    assert dict(sizes)[found.recommendation.score] == found.recommendation.set_size
    assert found.recommendation.set_size == found.sets.sum(axis=1).mean()


def test_compare_writes_nothing_unless_asked(monkeypatch):
    monkeypatch.setattr("os.mkdir", lambda *_, **__: pytest.fail("it made a folder"))
    found = nodehone.compare(TOY.probs, TOY.edges, TOY.labels, methods=["temperature"])
    assert len(found.predictions) == 300


def test_a_growing_graphs_refiner_has_no_job_of_its_own(tmp_path):
    plan = planned(tmp_path, tiny_experiment(task="inductive", methods=["pts+aps"]))
    (job,) = plan.of_stage("evaluate")
    assert "prefix" not in job.inputs
