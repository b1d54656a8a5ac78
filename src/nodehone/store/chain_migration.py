"""The header and arrays of a chain file of format version 1 or 2, as version 3 holds them."""

import numpy as np

from nodehone.conformal.decide import MAX_ERROR
from nodehone.core.dataset import UNLABELLED
from nodehone.core.seeds import edge_hash
from nodehone.core.types import Array, Options

Arrays = dict[str, Array]


def as_version_3(header: Options, arrays: Arrays) -> tuple[Options, Arrays]:
    """Version 2 kept ids and labels as arrays of text, and used weights in their own unit."""
    if header["chain_version"] == 1:
        header, arrays = _as_version_2(header, arrays)
    classes, edges = header["classes"], arrays["known_edges"].tolist()
    numbers = {"": UNLABELLED} | {name: number for number, name in enumerate(classes)}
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
            new[name] = np.array([numbers[text] if classes else float(text) for text in texts])
    added = {"feature_names": None, "rescales_weights": False, "seen": arrays["seen"].tolist()}
    return header | added | {"ids": ids}, new


def _as_version_2(header: Options, arrays: Arrays) -> tuple[Options, Arrays]:
    """Version 1 kept only the threshold. As many scores that all equal it give it again."""
    scores = np.full(header["calibration_nodes"], np.nan_to_num(arrays["threshold"]))
    added = {"calibration_scores": scores, "seen": arrays["spent"], "known_edges": np.empty((0, 2))}
    return header | {"directed": False, "unweighted": False, "max_error": MAX_ERROR}, arrays | added
