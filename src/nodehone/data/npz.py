"""A user's own graph in one ``.npz`` file."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from nodehone.core.checks import (
    checked_edge_index,
    checked_integers,
    checked_matrix,
    checked_vector,
)
from nodehone.core.dataset import UNLABELLED, Dataset
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import Array
from nodehone.data.source import Size

_KEYS = ("x", "y", "edge_index")
_MASKS = ("train_mask", "val_mask", "test_mask")


@contextmanager
def _opened(path: Path) -> Iterator[np.lib.npyio.NpzFile]:
    if not zipfile.is_zipfile(path):
        problem = "is not an .npz archive, or is cut short" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}; save it with np.savez(x=, y=, edge_index=).")
    try:
        with np.load(path, allow_pickle=False) as archive:
            if missing := [key for key in _KEYS if key not in archive]:
                raise InputError(
                    f"{path} lacks {', '.join(missing)}; it holds {', '.join(archive) or 'nothing'}"
                    ". Save it with np.savez(x=, y=, edge_index=)."
                )
            yield archive
    except InputError:
        raise
    except (ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} cannot be read: {error}. Save it again, with dense arrays of numbers."
        ) from error


def describe_npz(path: Path, *, regression: bool = False) -> tuple[Size, int]:
    """The graph's size and its number of supplied splits, without reading features or edges."""
    with _opened(path) as archive:
        x, edges = (_shape(archive, key) for key in ("x", "edge_index"))
        classes = 0 if regression else len(np.unique(archive["y"]))
        masks = _shape(archive, _MASKS[0]) if _MASKS[0] in archive else None
    splits = 0 if masks is None else (*masks, 1)[1]
    return Size((*x, 0)[0], max(edges, default=0), (*x, 0, 0)[1], classes), splits


def _shape(archive: np.lib.npyio.NpzFile, key: str) -> tuple[int, ...]:
    assert archive.zip is not None
    with archive.zip.open(f"{key}.npy") as file:
        if np.lib.format.read_magic(file) == (1, 0):
            return np.lib.format.read_array_header_1_0(file)[0]
        return np.lib.format.read_array_header_2_0(file)[0]


def load_npz(path: Path, *, regression: bool = False) -> Dataset:
    """Read ``x`` [N, F], ``y`` [N] and ``edge_index`` [2, E], and the three masks if present.

    Classes are whole numbers or names; a negative number or NaN marks an unlabelled node.
    """
    with _opened(path) as archive:
        features = checked_matrix(archive["x"], f"{path}: x", "[nodes, features]")
        count = len(features)
        labels = _labels(archive["y"], count, f"{path}: y", regression)
        edges = checked_edge_index(archive["edge_index"], count, f"{path}: edge_index")
        masks = {key: archive[key] for key in _MASKS if key in archive}
    dataset = Dataset.of(features, labels, edges)
    if masks:
        dataset.supplied["public"] = _splits(masks, dataset, path)
    return dataset


def _labels(y: Array, count: int, where: str, regression: bool) -> Array:
    if y.dtype.kind in "US" and not regression:
        y = np.unique(y, return_inverse=True)[1]
    y = checked_vector(y, count, where)
    if regression:
        return y.astype(np.float64)
    classes = checked_integers(np.where(np.isnan(y), UNLABELLED, y), where)
    known = classes >= 0
    # Classes numbered from 1, or with gaps, would leave outputs that no node can have.
    present, numbered = np.unique(classes[known], return_inverse=True)
    if len(present) < 2:
        raise InputError(f"{where} holds {len(present)} classes; label at least two.")
    labels = np.full(count, UNLABELLED)
    labels[known] = numbered
    return labels


def _splits(masks: dict[str, Array], dataset: Dataset, path: Path) -> list[Split]:
    shapes = {mask.shape for mask in masks.values()}
    if len(masks) < len(_MASKS) or len(shapes) > 1 or shapes.pop()[:1] != (dataset.num_nodes,):
        found = ", ".join(f"{key} {list(mask.shape)}" for key, mask in masks.items())
        raise InputError(
            f"{path} holds {found}; give all of {', '.join(_MASKS)}, each of shape [nodes] or "
            "[nodes, splits], or none."
        )
    columns = [masks[key].reshape(dataset.num_nodes, -1).T for key in _MASKS]
    return [split_from_masks(*three) for three in zip(*columns, strict=True)]


def split_from_masks(train: Array, val: Array, test: Array) -> Split:
    return Split(np.flatnonzero(train), np.flatnonzero(val), np.flatnonzero(test))
