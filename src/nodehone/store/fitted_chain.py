"""A fitted chain as an array file: all that ``nodehone apply`` needs, and no pickle."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from nodehone.core.errors import ArtifactError
from nodehone.core.files import atomic_path
from nodehone.core.types import Array, Options
from nodehone.store.arrays import ArrayFile, grouped, write_arrays
from nodehone.store.versions import check_version

VERSION = 1
CHAIN = "chain.npz"
_KIND = "fitted chain"
_IN_HEADER = ("classes", "columns", "miscoverage", "calibration_nodes", "seed", "fingerprints")


@dataclass(frozen=True, eq=False)
class FittedChain:
    """Methods with their parameters, the last of them a conformal score, and its threshold.

    Attributes:
        classes: Their names, in the order of the columns of the predictions.
        columns: The headings of those columns, if they had any.
        fingerprints: Digests of the inputs on which the threshold was set.
        labels: By role, rows of a node id and a class name, for the steps that read them.
        spent: The ids of the nodes that trained, tuned or chose, and so can never calibrate.
    """

    steps: list[tuple[str, Options]]
    classes: list[str]
    columns: list[str] | None
    miscoverage: float
    threshold: float
    calibration_nodes: int
    seed: int
    fingerprints: dict[str, str] = field(repr=False)
    labels: dict[str, Array] = field(repr=False)
    spent: Array = field(repr=False)

    @property
    def name(self) -> str:
        return "+".join(method for method, _ in self.steps)

    def write(self, path: Path) -> None:
        arrays = [("threshold", np.array(self.threshold)), ("spent", self.spent)]
        arrays += grouped("labels", self.labels)
        steps = []
        for number, (method, params) in enumerate(self.steps):
            learned = {key: value for key, value in params.items() if isinstance(value, np.ndarray)}
            arrays += grouped(f"step{number}", learned)
            steps.append([method, {key: params[key] for key in params if key not in learned}])
        header = {name: getattr(self, name) for name in _IN_HEADER}
        with atomic_path(path) as partial:
            write_arrays(partial, _KIND, arrays, chain_version=VERSION, steps=steps, **header)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read the file, or the one in a folder that ``compare`` wrote."""
        path = path / CHAIN if path.is_dir() else path
        remedy = f"name the folder that `nodehone compare` wrote, or the {CHAIN} in it."
        if not path.is_file():
            raise ArtifactError(f"{path} does not exist; {remedy}")
        try:
            file = ArrayFile(path, _KIND)
            check_version(path, file.header["chain_version"], VERSION)
            return cls(
                steps=[
                    (method, params | file.group(f"step{number}"))
                    for number, (method, params) in enumerate(file.header["steps"])
                ],
                threshold=float(file["threshold"]),
                labels=file.group("labels"),
                spent=file["spent"],
                **{name: file.header[name] for name in _IN_HEADER},
            )
        except (ArtifactError, KeyError, TypeError) as error:
            if isinstance(error, ArtifactError) and error.__cause__ is None:
                raise
            raise ArtifactError(f"{path} is no fitted chain, or is damaged; {remedy}") from error


def params_text(params: Options) -> str:
    """Parameters as JSON for people: an array appears as its shape."""
    return json.dumps(params, default=lambda array: f"array {list(array.shape)}")
