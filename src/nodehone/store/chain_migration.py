"""The header and arrays of a chain file of format version 1 or 2, as version 3 holds them."""

from dataclasses import replace

import numpy as np

from nodehone.conformal.decide import MAX_ERROR
from nodehone.core.method import METHODS
from nodehone.core.promise import Promise
from nodehone.core.seeds import edge_hash
from nodehone.core.target import UNLABELLED
from nodehone.core.traits import Trait
from nodehone.core.types import Array, Options
from nodehone.pipeline.folds import folds_of
from nodehone.store.params import split_arrays

Arrays = dict[str, Array]


def as_version_3(header: Options, arrays: Arrays) -> tuple[Options, Arrays]:
    """Version 2 kept ids and labels as arrays of text, and used weights in their own unit."""
    if header["chain_version"] == 1:
        header, arrays = _as_version_2(header, arrays)
    classes, edges = header["classes"], arrays["known_edges"].tolist()
    number = {"": UNLABELLED} | {name: column for column, name in enumerate(classes)}
    new = {name: array for name, array in arrays.items() if name.startswith("step")}
    new["calibration/scores"] = arrays["calibration_scores"]
    new["edge_hashes"] = np.array([edge_hash(*edge) for edge in edges], np.uint8)
    ids = {"edge_hashes": [node for node, _ in edges], "calibration": []}
    if any(name.startswith("screen/") for name in arrays):
        ids["calibration"] = arrays["screen/nodes"].tolist()
        new |= {f"calibration/{n}": arrays[f"screen/{n}"] for n in ("mistakes", "entropies")}
    for role, name in {"train": "train", "val": "val", "calibration": "calibration/labels"}.items():
        if (rows := arrays.get(f"labels/{role}")) is not None:
            ids[role], texts = rows.T.tolist()
            new[name] = np.array([number[text] if classes else float(text) for text in texts])
    new["folds"] = folds_of(np.arange(len(ids.get("val", ()))))

    promise = promise_before_version_3(decides="calibration/mistakes" in new)
    if not len(arrays["calibration_scores"]):
        promise = Promise(False, False, "The chain makes no sets or intervals.")
    for step, (name, numbers) in enumerate(header["steps"]):
        if name == "stack":
            new |= _nest_stack(numbers, new, f"step{step}/")
        elif (method := METHODS.entries().get(name)) and Trait.NO_GUARANTEE in method.traits:
            promise = replace(promise, coverage=False, reason=f"{name} has no coverage guarantee.")
    trained = dict.fromkeys(ids.get("train", ()))
    added: Options = {
        "input_schema": {},
        "feature_names": None,
        "rescales_weights": False,
        "sets_hold_prediction": False,
        "seen": [*trained, *(node for node in arrays["seen"].tolist() if node not in trained)],
        "trained": len(trained),
        "overlaps": {},
    }
    return header | added | {"ids": ids, "promise": vars(promise)}, new


def promise_before_version_3(*, decides: bool) -> Promise:
    reason = "The coverage guarantee holds, if the labelled nodes were a random sample."
    return Promise(True, decides, reason)


def _nest_stack(numbers: Options, arrays: Arrays, prefix: str) -> Arrays:
    """Version 2 had fixed views, and one array of each kind for the heads of all folds.

    ``numbers`` is changed in place, and the old arrays are taken out of ``arrays``.
    """
    names = ("shared", "own", "tree_shares", "tilts", "roots", "links", "values", "projection")
    shared, own, shares, offsets, roots, links, values, projection = (
        arrays.pop(prefix + name) for name in names
    )
    basic = "prediction neighbours further_out known_labels neighbours_predictions class_mixing"
    providers: Options = {name: {} for name in basic.split()}
    providers |= {"features": {"projection": projection}} if projection.size else {}
    providers |= {"weights": {}} if numbers.pop("weighted") else {}
    providers |= {"direction": {}} if numbers.pop("directed") else {}
    folds = [*map(str, range(len(shares))), "-1"]
    linear = {f: {"shared": a, "own": w} for f, a, w in zip(folds, shared, own, strict=True)}
    trees: Options = dict.fromkeys(folds[:-1])
    fold_of_tree, output = np.divmod(roots[:, 1], own.shape[2])
    for fold in np.flatnonzero(shares).tolist():
        starts = np.column_stack([roots[:, 0], output])[fold_of_tree == fold]
        trees[str(fold)] = {
            "share": shares[fold],
            "roots": starts,
            "links": links,
            "values": values,
        }
    nested = {
        "providers": providers | {"known_degree": {}},
        "heads": {"linear": linear, "trees": trees},
    }
    plain, learned = split_arrays(nested | {"class_offsets": offsets})
    numbers |= plain
    return {prefix + name: array for name, array in learned.items()}


def _as_version_2(header: Options, arrays: Arrays) -> tuple[Options, Arrays]:
    """Version 1 kept only the threshold. As many scores that all equal it give it again."""
    scores = np.full(header["calibration_nodes"], np.nan_to_num(arrays["threshold"]))
    added = {"calibration_scores": scores, "seen": arrays["spent"], "known_edges": np.empty((0, 2))}
    return header | {"directed": False, "unweighted": False, "max_error": MAX_ERROR}, arrays | added
