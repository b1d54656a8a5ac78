"""What each method is, and why one could not be tried, for someone who has not read its paper."""

import inspect
import re
from dataclasses import replace

from nodehone.core.method import METHODS, UNTOUCHED
from nodehone.store.recommendation import Candidate

# Each continues a sentence that starts with the method's name.
ABOUT = {
    "appnp": "averages the logits over the neighbourhood, by personalised PageRank",
    "compatible_propagation": "learns which classes sit side by side, and passes beliefs that way",
    "correct_smooth": "spreads the model's errors at the training nodes, and then their labels",
    "correct_smooth_all": "spreads the model's errors at all known nodes, and then their labels",
    "correct_smooth_pts": "spreads errors and training labels, and sharpens after each step",
    "graph_tv": "evens out neighbours' predictions, but keeps sharp borders between regions",
    "lame": "pulls each prediction towards the classes of its neighbours",
    "logit_sharp": "averages the logits over the neighbourhood, and sharpens after each step",
    "ppr_prob": "averages the probabilities over the neighbourhood, by personalised PageRank",
    "pts": "averages the probabilities over the neighbourhood, and sharpens after each step",
    "pts_normalized": "averages and sharpens the probabilities, with each row kept at a sum of 1",
    "pts_once": "averages the probabilities over the neighbourhood, and sharpens once",
    "residual_propagation": "spreads the model's errors from labelled nodes to their neighbours",
    "stack": "learns from your labels how a node's class depends on its neighbourhood",
    "cagcn": "lets a small graph network set each node's confidence",
    "dcgc": "weighs the edges anew, and runs your model again",
    "ensemble_temperature": "mixes rescaled, unchanged and uniform probabilities",
    "gats": "sets each node's confidence by attention to its neighbours",
    "gets": "lets several small graph networks set each node's confidence",
    "mean_logit": "averages the logits of a model's samples, in place of their probabilities",
    "rbs": "sets a node's confidence by how far its neighbours agree with it",
    "scar": "raises a node's confidence through the last layer of your model",
    "temperature": "makes all predictions more or less confident by one factor",
    "vector": "rescales and shifts each class's logit",
    "aps": "fills each set from the likeliest class down, until it holds enough probability",
    "cfgnn": "trains a graph network to make the sets or intervals small",
    "cqr": "widens or narrows the interval between your model's quantiles",
    "daps": "fills each set by the node's probabilities and those of its neighbours",
    "raps": "fills each set from the likeliest class down, with a penalty on large sets",
    "residual": "puts the same margin on each side of every value",
    "snaps": "fills each set by the probabilities of the node, its neighbours and similar nodes",
    "tps": "puts every class whose probability passes a threshold into the set",
    "classwise": "sets that threshold for each class apart",
    "split": "sets one threshold for all nodes",
}
_INPUTS = {
    "raw_logits": "your model's own logits",
    "gram": "the weights of your model's last layer",
    "bias": "the weights of your model's last layer",
    "backbone": "your model itself",
    "embeddings": "your model's embeddings",
    "features": "the nodes' features",
    "graph": "a graph",
    "train": "labels of the training nodes",
    "train_index": "to know the training nodes",
    "val": "validation labels",
}
_NEEDS = re.compile(r"\S+ needs `(\w+)`, but (.*)", re.DOTALL)
_GIVEN_TO_COMPARE = {"raw_logits", "features", "graph", "train", "train_index", "val"}


def about(name: str) -> str:
    """A sentence. A plug-in is described by the first line of its docstring."""
    if name == UNTOUCHED:
        return "Leaves the predictions as they are."
    if name in ABOUT:
        return f"{ABOUT[name][0].upper()}{ABOUT[name][1:]}."
    method = METHODS.entries().get(name)
    return ((method and inspect.getdoc(method.function)) or "").partition("\n")[0]


def plain_reason(reason: str) -> str:
    """Without the name under which a method asks for an input."""
    if not (found := _NEEDS.fullmatch(reason)) or found[1] not in _INPUTS:
        return reason
    if found[1] not in _GIVEN_TO_COMPARE:
        return f"It needs {_INPUTS[found[1]]}, which a comparison does not have."
    cause = "none were given." if found[1] == "features" else found[2]
    return f"It needs {_INPUTS[found[1]]}, but {cause.replace('the backbone', 'your model')}"


def described(candidate: Candidate) -> Candidate:
    """With what it is, and its reasons in plain words."""
    reason, why = (text and plain_reason(text) for text in (candidate.reason, candidate.why))
    return replace(candidate, about=about(candidate.method), reason=reason, why=why)
