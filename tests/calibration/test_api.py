"""``nodehone.calibrate``, with every calibrator and on awkward inputs."""

import numpy as np
import pytest
import torch
from scipy import sparse

import nodehone
from nodehone.core.errors import InputError
from nodehone.core.method import METHODS
from nodehone.core.options import declared_options
from nodehone.core.probability import softmax
from nodehone.data.sources.csbm import load_csbm

NAMES = [name for name, method in METHODS.entries().items() if method.slot == "calibrate"]
NAMES.remove("mean_logit")  # a readout of other backbones, which fits nothing
DATA = load_csbm(nodes=90, classes=3, features=8, degree=4, seed=0)
TRAIN, VAL, TEST = np.array_split(np.random.default_rng(0).permutation(90), 3)


class Smoother(torch.nn.Module):
    """A linear classifier on a node's features plus a little of its neighbours'."""

    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(8, 3)
        means = np.stack([DATA.features[DATA.labels == c].mean(axis=0) for c in range(3)])
        self.linear.weight.data, self.linear.bias.data = torch.tensor(means), torch.zeros(3)

    def forward(self, x, edge_index, edge_weight=None):
        sent = x[edge_index[0]] * (1 if edge_weight is None else edge_weight[:, None])
        return self.linear(x.index_add(0, edge_index[1], sent, alpha=0.1))


MODEL = Smoother()
LOGITS = MODEL(torch.tensor(DATA.features), torch.tensor(DATA.graph.edge_index)).detach().numpy()
PREDICTED = LOGITS.argmax(axis=1)


def calibrated(name, logits=LOGITS, labels=DATA.labels, val=VAL, **changes):
    weight = MODEL.linear.weight
    keywords = {
        "edge_index": DATA.graph.edge_index,
        "train_index": TRAIN,
        "features": DATA.features,
        "gram": weight @ weight.T,
        "bias": MODEL.linear.bias,
        "model": MODEL,
        **({"epochs": 5} if "epochs" in declared_options(*METHODS.get(name).functions) else {}),
        **({"learning_rates": [0.01]} if name == "gets" else {}),
    }
    return nodehone.calibrate(logits, labels, val, name, **keywords | changes)


@pytest.mark.parametrize("name", NAMES)
def test_reads_only_the_labels_of_its_roles(name):
    hidden = DATA.labels.copy()
    hidden[TEST] = -1
    if name != "dcgc":
        hidden[TRAIN] = -1
    np.testing.assert_array_equal(calibrated(name, labels=hidden), calibrated(name))


AWKWARD = {
    "a class missing from validation": {"val": VAL[DATA.labels[VAL] != 2]},
    "constant rows": {"logits": np.where(np.arange(90)[:, None] % 4, LOGITS, 1.0)},
    "only constant rows": {"logits": np.zeros((90, 3))},
    "one-hot probabilities": {"logits": np.where(np.eye(3)[PREDICTED], 0, -np.inf)},
    "all right": {"labels": PREDICTED},
    "all wrong": {"labels": LOGITS.argmin(axis=1)},
    "one validation node": {"val": VAL[:1]},
}


@pytest.mark.filterwarnings("ignore:The temperature stopped")
@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("name", NAMES)
def test_awkward_inputs_give_probabilities(name, case):
    probs = calibrated(name, **AWKWARD[case])
    assert probs.min() >= 0
    np.testing.assert_allclose(probs.sum(axis=1), 1, atol=1e-6)
    if "keeps_argmax" in METHODS.get(name).traits:
        before = AWKWARD[case].get("logits", LOGITS)
        np.testing.assert_array_equal(probs.argmax(axis=1), before.argmax(axis=1))


@pytest.mark.filterwarnings("ignore:The temperature stopped")
@pytest.mark.parametrize("name", [name for name in NAMES if name != "scar"])
def test_is_surer_of_validation_nodes_that_are_all_right_than_of_wrong_ones(name):
    """SCAR is left out: it has no setting that lowers every confidence."""
    right, wrong = (calibrated(name, **AWKWARD[case]) for case in ("all right", "all wrong"))
    assert right[VAL, PREDICTED[VAL]].mean() > wrong[VAL, PREDICTED[VAL]].mean()


def test_vector_scaling_does_not_rule_out_a_class_missing_from_validation():
    probs = calibrated("vector", **AWKWARD["a class missing from validation"])
    assert probs[DATA.labels == 2, 2].mean() > 0.005


def test_warns_of_a_temperature_on_its_bound_and_of_probabilities():
    with pytest.warns(UserWarning, match="bound of 0.01"):
        nodehone.calibrate(LOGITS, PREDICTED, VAL)
    with pytest.warns(UserWarning, match="pass their logarithms"):
        nodehone.calibrate(softmax(LOGITS), DATA.labels, VAL)


def test_returns_the_kind_of_array_that_it_was_given():
    mask = torch.zeros(90, dtype=torch.bool).index_fill(0, torch.tensor(VAL), True)
    probs = nodehone.calibrate(torch.tensor(LOGITS, requires_grad=True), DATA.labels, mask)
    assert (probs.dtype, probs.requires_grad) == (torch.float32, False)
    np.testing.assert_allclose(probs, nodehone.calibrate(LOGITS, DATA.labels, VAL), atol=1e-6)


@pytest.mark.parametrize("name", ["gets", "dcgc"])
def test_takes_sparse_features(name):
    stored = calibrated(name, features=sparse.coo_matrix(DATA.features))
    np.testing.assert_allclose(stored, calibrated(name), atol=1e-4)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("name", ["cagcn", "dcgc"])
def test_trains_without_gradients_outside_and_leaves_torch_as_it_was(name, mode):
    state, expected = torch.get_rng_state(), calibrated(name)
    with mode():
        np.testing.assert_array_equal(calibrated(name), expected)
    assert torch.equal(torch.get_rng_state(), state)
    assert MODEL.training
    assert MODEL.linear.weight.requires_grad


def test_the_seed_and_the_stopping_rule_take_effect():
    default = calibrated("cagcn")
    assert not np.allclose(calibrated("cagcn", seed=1), default)
    assert not np.allclose(calibrated("cagcn", stop_on="train"), default)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("rbs", {"edge_index": None}, "rbs needs `graph`, but `edge_index=` was not given"),
        ("scar", {"gram": None}, "`gram=` was not given"),
        ("dcgc", {"model": None}, "`model=` was not given"),
        ("dcgc", {"features": None}, "`features=` was not given"),
        ("dcgc", {"model": len}, "pass a torch module"),
        ("dcgc", {"model": torch.nn.Linear(8, 3)}, "model failed"),
        ("dcgc", {"logits": np.zeros((90, 4)), "gram": None, "bias": None}, "model returns shape"),
        ("scar", {"gram": np.eye(4)}, r"gram has shape \[4, 4\]"),
        ("scar", {"bias": [0, np.nan, 0]}, "must be finite"),
        ("scar", {"far": 2}, "scar.far is 2"),
        ("gets", {"features": DATA.features[1:]}, "features has 89 rows"),
        ("gets", {"active": 7}, "gets.active is 7"),
        ("gats", {"train_index": VAL[:2]}, "give it one role"),
        ("temperature", {"val": []}, "val_index is empty"),
        ("temperature", {"logits": np.full((90, 3), -np.inf)}, "must be finite"),
        ("temperature", {"seed": -1}, "seed is -1"),
        ("temperature", {"temprature": 2}, 'did you mean "temperature"'),
    ],
)
def test_says_what_is_wrong(name, changes, message):
    with pytest.raises(InputError, match=message):
        calibrated(name, **changes)


def test_suggests_the_nearest_calibrator():
    with pytest.raises(InputError, match='did you mean "cagcn"'):
        nodehone.calibrate(LOGITS, DATA.labels, VAL, "cagnc")
