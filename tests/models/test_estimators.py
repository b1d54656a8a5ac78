"""``logistic`` and ``boosted`` give what scikit-learn gives, from a file without pickles."""

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from nodehone.core.dataset import Dataset
from nodehone.core.errors import ArtifactError, InputError
from nodehone.core.probability import softmax
from nodehone.core.roles import Split
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.declaration import BACKBONES, RECIPES
from nodehone.models.training import Training
from nodehone.models.trees import Trees
from nodehone.store.checkpoints import read_checkpoint, write_checkpoint

from support import planned, query, run_study, tiny_experiment

SPLIT = Split(*np.split(np.arange(200), [120, 160]))
QUICK = {"rounds": 8}


def stored_logits(folder, name, features, labels, recipe="scikit_learn", classes=None):
    dataset = Dataset(features, labels, load_csbm(nodes=200).graph)
    classes, cpu = classes or int(labels.max()) + 1, torch.device("cpu")
    training = Training(dataset, SPLIT, SPLIT, classes, BACKBONES.get(name), QUICK, 0, cpu)
    write_checkpoint(folder / "model.npz", RECIPES.get(recipe).train(training), name, QUICK)
    return read_checkpoint(folder / "model.npz", dataset).readouts()["logits"]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", ["signed", "words"])
@pytest.mark.parametrize("name", ["logistic", "boosted"])
def test_a_stored_model_predicts_as_scikit_learn_does(name, kind, classes, tmp_path):
    data = load_csbm(nodes=200, classes=classes, features=6)
    rows = data.features if kind == "signed" else (data.features > 1).astype(np.float32)
    scaler = [StandardScaler()] if kind == "signed" else []
    oracle = {
        "logistic": make_pipeline(*scaler, Normalizer(), LogisticRegression(C=10)),
        "boosted": HistGradientBoostingClassifier(max_iter=8),
    }[name].fit(rows[SPLIT.train], data.labels[SPLIT.train])
    features = rows if kind == "signed" else sparse.csr_array(rows)
    logits = stored_logits(tmp_path, name, features, data.labels)
    np.testing.assert_allclose(softmax(logits), oracle.predict_proba(rows), atol=1e-3)


@pytest.mark.parametrize("name", ["logistic", "boosted"])
def test_a_class_without_training_nodes_keeps_its_column(name, tmp_path):
    data = load_csbm(nodes=200, classes=2, features=6)
    probs = softmax(stored_logits(tmp_path, name, data.features, 2 * data.labels))
    assert probs[:, 1].max() < 1e-9
    assert np.mean(probs.argmax(axis=1) == 2 * data.labels) > 0.6
    with pytest.raises(InputError, match="training nodes are of class 0"):
        stored_logits(tmp_path, name, data.features, 0 * data.labels, classes=2)


def test_boosted_predicts_values_and_two_quantiles(tmp_path):
    rows = load_csbm(nodes=200, features=6).features
    values = rows[:, 0] + np.random.default_rng(0).normal(size=200)
    found = stored_logits(tmp_path, "boosted", rows, values, "scikit_learn_regression")
    losses = [{}, *({"loss": "quantile", "quantile": level} for level in (0.05, 0.95))]
    for column, loss in zip(found.T, losses, strict=True):
        oracle = HistGradientBoostingRegressor(max_iter=8, **loss)
        oracle.fit(rows[SPLIT.train], values[SPLIT.train])
        np.testing.assert_allclose(column, oracle.predict(rows), atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_trees_read_from_private_fields_give_the_public_decision_function(classes):
    data = load_csbm(nodes=200, classes=classes, features=6)
    model = HistGradientBoostingClassifier(max_iter=8).fit(data.features, data.labels)
    expected = model.decision_function(data.features).reshape(200, -1)
    outputs = expected.shape[1]
    found = Trees.of(model, np.arange(outputs)).scores(data.features, outputs)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    "damage",
    [
        *({"links": [fork, [-1, 0, 0]]} for fork in ([0, 0, 1], [0, 1, 5], [7, 1, 1])),
        *({"roots": roots} for roots in ([[0]], [0, 0], [[0, 1]], [[0.0, 0.0]])),
        {"values": [[0.0], [0.0]]},
    ],
)
def test_damaged_trees_are_refused_before_the_kernel_reads_them(damage):
    whole = {"roots": [[0, 0]], "links": [[0, 1, 1], [-1, 0, 0]], "values": [0.0, 0.0]}
    trees = Trees(**{name: np.array(rows) for name, rows in (whole | damage).items()})
    with pytest.raises(ArtifactError, match="damaged"):
        trees.scores(np.zeros((1, 1)), 1)


def test_both_run_in_a_study_and_a_method_that_needs_gradients_skips_the_trees(tmp_path):
    backbones = ["logistic", {"name": "boosted", **QUICK}]
    keys = {"task": "ood", "corruption": "ood_feature", "methods": ["odin", "energy"]}
    run_study(tmp_path, tiny_experiment(backbones=backbones, **keys))
    skipped = query(tmp_path, "SELECT backbone, method FROM runs WHERE status = 'skipped'")
    assert skipped == [("boosted", "odin")]


@pytest.mark.parametrize(("name", "recipe"), [("boosted", "pts"), ("gcn", "scikit_learn")])
def test_a_recipe_that_cannot_train_the_backbone_is_refused(name, recipe, tmp_path):
    with pytest.raises(InputError, match=f"cannot train {name}"):
        planned(tmp_path, tiny_experiment(backbones=[{"name": name, "recipe": recipe}]))
