"""Every public function takes what ``compare`` takes, and reads it the same way."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import networkx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

import nodehone
from nodehone.core.errors import InputError
from nodehone.core.method import refiner
from nodehone.core.probability import softmax
from nodehone.core.space import Float
from nodehone.data.sources.csbm import load_csbm

COUNT = 120
DATA = load_csbm(nodes=COUNT, classes=3, features=4, degree=6, homophily=0.8)
RNG = np.random.default_rng(0)
LOGITS = RNG.standard_normal((COUNT, 3)) + 1.5 * np.eye(3)[DATA.labels]
PROBS, EDGES, Y = softmax(LOGITS), DATA.graph.edge_index, DATA.labels
VAL, CALIBRATION, TEST = np.split(RNG.permutation(COUNT), 3)
ARRAYS = {"p": PROBS, "z": LOGITS, "e": EDGES, "y": Y, "v": VAL, "c": CALIBRATION, "t": TEST}
# Neither is in sorted order, which is the readers' own.
IDS, CLASSES = np.array([f"n{n}" for n in RNG.permutation(COUNT)]), np.array(["owl", "cat", "dog"])
SHUFFLE = RNG.permutation(COUNT)

FUNCTIONS = {
    "refine": lambda p, e, **_: nodehone.refine(p, e),
    "tune": lambda p, e, y, v, **_: nodehone.tune(p, e, y, v, trials=4, objective="nll").score,
    "calibrate": lambda z, e, y, v, **_: nodehone.calibrate(z, y, v, "rbs", edge_index=e),
    "predict_sets": lambda p, e, y, c, t, **_: nodehone.predict_sets(
        p, y, c, "daps", edge_index=e, test_index=t
    ),
    "decide": lambda p, y, c, t, **_: nodehone.decide(p, y, c, t, max_error=0.2),
    "ood_scores": lambda z, e, **_: nodehone.ood_scores(z, edge_index=e),
    "growing_predictor": lambda p, e, y, c, t, **_: nodehone.growing_predictor(
        p, y, c, "daps+nodeex", edge_index=e
    ).predict(p, edge_index=e, test_index=t),
}


def frames():
    return {
        "p": pd.DataFrame(PROBS, IDS, CLASSES),
        "z": pd.DataFrame(LOGITS, IDS, CLASSES),
        "e": pd.DataFrame(IDS[EDGES.T], columns=["from", "to"]),
        "y": pd.Series(CLASSES[Y], IDS).iloc[SHUFFLE],
        "v": pd.Series(np.isin(SHUFFLE, VAL), IDS[SHUFFLE]),
        "c": IDS[CALIBRATION].tolist(),
        "t": pd.Index(IDS[TEST]),
    }


def files(folder):
    tables = frames() | {"c": pd.Series(IDS[CALIBRATION]), "t": pd.Series(IDS[TEST])}
    for name, table in tables.items():
        table.to_csv(folder / name, index=name in "pzyv", header=name in "pze")
    return {name: folder / name for name in tables}


FORMS = {
    "shuffled series": lambda _: {"y": pd.Series(Y).iloc[SHUFFLE]},
    "dict": lambda _: {"y": dict(zip(SHUFFLE, Y[SHUFFLE], strict=True)), "c": set(CALIBRATION)},
    "scipy": lambda _: {"e": sparse.coo_matrix(DATA.graph.adjacency())},
    "sparse torch": lambda _: {"e": torch.tensor(DATA.graph.adjacency().toarray()).to_sparse()},
    "networkx": lambda _: {"e": networkx.Graph(EDGES.T.tolist())},
    "pairs": lambda _: {"e": EDGES.T},
    "data": lambda _: {"e": SimpleNamespace(edge_index=torch.tensor(EDGES))},
    "frames": lambda _: frames(),
    "files": files,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_function_reads_every_form(form, tmp_path):
    given = ARRAYS | FORMS[form](tmp_path)
    for name, function in FUNCTIONS.items():
        with warnings.catch_warnings(action="error"):
            found = function(**given)
        np.testing.assert_allclose(found, function(**ARRAYS), atol=1e-6, err_msg=name)


def test_values_come_as_tables_too():
    values, truth = LOGITS[:, 0], LOGITS[:, 0] + LOGITS[:, 1]
    tables = pd.Series(values, IDS), pd.Series(truth, IDS).iloc[SHUFFLE]
    np.testing.assert_array_equal(
        nodehone.predict_intervals(*tables, IDS[CALIBRATION]),
        nodehone.predict_intervals(values, truth, CALIBRATION),
    )
    method = {"method": "residual_propagation", "neighbor_weight": 0.5}
    np.testing.assert_allclose(
        nodehone.refine(tables[0], IDS[EDGES], labels=tables[1], val_index=IDS[VAL], **method),
        nodehone.refine(values, EDGES, labels=truth, val_index=VAL, **method),
    )


def test_names_of_classes_need_a_header_or_classes():
    named = nodehone.calibrate(LOGITS, CLASSES[Y], VAL, classes=CLASSES)
    np.testing.assert_allclose(named, nodehone.calibrate(LOGITS, Y, VAL))
    with pytest.raises(InputError, match="list the classes in order in `classes`"):
        nodehone.calibrate(LOGITS, CLASSES[Y], VAL)


def test_labels_outside_the_indices_are_not_read():
    labels = pd.Series(np.where(np.isin(range(COUNT), VAL), CLASSES[Y], "secret"), IDS)
    found = nodehone.calibrate(frames()["z"], labels, IDS[VAL])
    np.testing.assert_allclose(found, nodehone.calibrate(LOGITS, Y, VAL))


@pytest.mark.parametrize("index", [IDS, np.arange(COUNT) + 1, np.arange(COUNT) + 5000])
def test_an_index_that_nothing_refers_to_leaves_rows_by_position(index):
    expected, labels = FUNCTIONS["tune"](**ARRAYS), pd.Series(Y, index)
    for given in ({"y": labels}, {"p": pd.DataFrame(PROBS, index), "y": labels.iloc[SHUFFLE]}):
        with pytest.warns(UserWarning, match="nodes count by position"):
            assert FUNCTIONS["tune"](**ARRAYS | given) == pytest.approx(expected)


def test_a_growing_graph_keeps_its_rows_in_order():
    given = frames()
    predictor = nodehone.growing_predictor(given["p"], given["y"], given["c"])
    for moved, what in ((given["p"][::-1], "nodes"), (given["p"].iloc[:, ::-1], "columns")):
        with pytest.raises(InputError, match=f"its {what} in another order"):
            predictor.predict(moved)


@pytest.mark.parametrize("shape", [(COUNT,), (COUNT, 1)])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_one_column_is_two_classes(name, shape):
    margin = LOGITS[:, 1] - LOGITS[:, 0]
    logits = np.column_stack([np.zeros(COUNT), margin])
    both = ARRAYS | {"z": logits, "p": softmax(logits), "y": (Y == 1) * 1}
    one = both | {"z": margin.reshape(shape), "p": both["p"][:, 1].reshape(shape)}
    np.testing.assert_allclose(FUNCTIONS[name](**one), FUNCTIONS[name](**both), atol=1e-6)


@pytest.mark.parametrize("argument", ["p", "e", "y", "v"])
@pytest.mark.parametrize(
    "source",
    [object(), 3, np.float32(1), "no such file", b"\xff", [object()], [[1], []], {"a": {}}, len],
    ids=lambda source: type(source).__name__,
)
def test_an_object_that_cannot_be_read_gets_an_input_error(argument, source):
    with pytest.raises(InputError):
        FUNCTIONS["tune"](**ARRAYS | {argument: source})
    given = {"predictions": PROBS, "edges": EDGES, "labels": Y, "train": VAL}
    with pytest.raises(InputError):
        nodehone.compare(**given | {list(given)["peyv".index(argument)]: source})


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_scores_are_computed_in_double_precision(dtype):
    # In single precision, 1 - p is 1 for all of these, and every set would be full.
    small = np.geomspace(1e-7, 1e-9, 20) if dtype == np.float32 else np.geomspace(4e-4, 1e-5, 20)
    probs = np.column_stack([small, 1 - small]).astype(dtype)
    sets = nodehone.predict_sets(probs, np.zeros(20), np.arange(9), "tps")
    assert sets[:, 0].tolist() == [True] * 9 + [False] * 11


@pytest.mark.parametrize("columns", [(0, 1, 2), (2, 0)])
def test_quantiles_out_of_order_get_a_warning(columns):
    values = LOGITS[:, :1] + [-1, 0, 1]
    for given in (values[:, columns], pd.DataFrame(values[:, columns])):
        with pytest.warns(UserWarning, match="put them in that order") as caught:
            nodehone.predict_intervals(given, LOGITS[:, 0], CALIBRATION)
        assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("scale", [1e-3, 1e3, 1e6])
def test_the_scale_of_the_logits_does_not_matter_to_calibrate(scale):
    with warnings.catch_warnings(action="error"):
        scaled = nodehone.calibrate(scale * LOGITS, Y, VAL)
    np.testing.assert_allclose(scaled, nodehone.calibrate(LOGITS, Y, VAL), atol=1e-8)


@pytest.mark.usefixtures("fresh_registry")
def test_a_neutral_point_must_cover_its_space():
    declare = refiner("lax", space={"a": Float(0, 1), "b": Float(0, 1)}, neutral={"a": 0})
    with pytest.raises(InputError, match='`neutral` of "lax" lacks "b"'):
        declare(lambda probs, *, a, b: probs)


def test_four_threads_can_make_the_first_call():
    script = (
        "import nodehone; from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "call = lambda _: nodehone.refine([[.9, .1], [.4, .6]], [[0], [1]]).tolist()\n"
        "first, *others = Pool(4).map(call, range(4)); assert others == [first] * 3"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_get_the_serial_results_and_leave_the_warning_filters_alone():
    calls = [
        lambda: nodehone.calibrate(LOGITS, Y, VAL, "cagcn", edge_index=EDGES, seed=0, epochs=30),
        lambda: nodehone.compare(PROBS, EDGES, Y, methods=["pts", "tps"], trials=3).probs,
    ]
    serial, filters = [call() for call in calls], list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda call: call(), calls * 2))
    np.testing.assert_array_equal(threaded, serial * 2)
    assert warnings.filters == filters
