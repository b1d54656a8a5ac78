"""A fitted chain as an array file: all that ``nodehone apply`` needs, and no pickle."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from nodehone.conformal.decide import MAX_ERROR
from nodehone.conformal.quantile import nodes_needed, split_threshold
from nodehone.core.errors import ArtifactError
from nodehone.core.files import atomic_path
from nodehone.core.types import Array, Floats, Options
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.arrays import ArrayFile, grouped, write_arrays
from nodehone.store.versions import check_version

VERSION = 2
CHAIN = "chain.npz"
_KIND = "fitted chain"
_IN_HEADER = ("classes", "columns", "seed", "fingerprints")
_ARRAYS = ("calibration_scores", "seen", "known_edges")
_SETTINGS = ("directed", "unweighted", "max_error")


class Screen(NamedTuple):
    """What the calibration nodes say of which nodes to decide, and of which are unusual.

    Attributes:
        nodes: Their ids.
        mistakes: The chain's confidence at those where it is wrong.
        entropies: Those of the user's own prediction, at all of them.
    """

    nodes: Array
    mistakes: Floats
    entropies: Floats


@dataclass(frozen=True, eq=False)
class FittedChain:
    """A pipeline, and what ties it to a user's own node ids and class names.

    Attributes:
        classes: Their names, in the order of the columns of the predictions; none for values.
        columns: The headings of those columns, if they had any.
        directed: Whether the graph kept its edges' direction.
        calibration_scores: Those of the calibration nodes' labels, if the chain has a score.
        fingerprints: Digests of the inputs on which they were scored.
        labels: By role, rows of a node id and its label, for the steps that read them.
        seen: The ids of the nodes that trained, tuned or chose, and so can never calibrate.
        unweighted: Whether the chain does better without the edges' weights, and so drops them.
        known_edges: For a chain that spreads labels, some edges as rows of two ids. They show
            whether the ids still mean the same nodes.
    """

    pipeline: Pipeline
    classes: list[str]
    columns: list[str] | None
    seed: int
    directed: bool
    calibration_scores: Floats = field(repr=False)
    fingerprints: dict[str, str] = field(repr=False)
    labels: dict[str, Array] = field(repr=False)
    seen: Array = field(repr=False)
    unweighted: bool = False
    max_error: float = MAX_ERROR
    screen: Screen | None = field(default=None, repr=False)
    known_edges: Array = field(default_factory=lambda: np.empty((0, 2), str), repr=False)

    @property
    def name(self) -> str:
        return self.pipeline.name

    @property
    def steps(self) -> list[tuple[str, Options]]:
        """Each method's name and parameters."""
        return list(self.pipeline.params.items())

    @property
    def miscoverage(self) -> float:
        return self.pipeline.miscoverage

    @property
    def calibration_nodes(self) -> int:
        return len(self.calibration_scores)

    @property
    def threshold(self) -> float:
        """That of split conformal prediction; infinite if too few nodes calibrated."""
        enough = self.calibration_nodes >= nodes_needed(self.miscoverage)
        return split_threshold(self.calibration_scores, self.miscoverage) if enough else np.inf

    @property
    def spent(self) -> Array:
        """The earlier name of ``seen``."""
        return self.seen

    def write(self, path: str | Path) -> None:
        arrays = [(name, getattr(self, name)) for name in _ARRAYS]
        arrays += grouped("labels", self.labels)
        arrays += grouped("screen", self.screen._asdict() if self.screen else {})
        steps = []
        for number, (method, params) in enumerate(self.steps):
            learned = {key: value for key, value in params.items() if isinstance(value, np.ndarray)}
            arrays += grouped(f"step{number}", learned)
            numbers = {key: params[key] for key in params if key not in learned}
            steps.append([method, json.loads(params_text(numbers))])
        header = {name: getattr(self, name) for name in (*_IN_HEADER, *_SETTINGS, "miscoverage")}
        with atomic_path(Path(path)) as partial:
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
            header = file.header
            check_version(path, header["chain_version"], VERSION)
            params = {
                method: numbers | file.group(f"step{number}")
                for number, (method, numbers) in enumerate(header["steps"])
            }
            return cls(
                Pipeline.of(params, header["miscoverage"]),
                labels=file.group("labels"),
                **{name: header[name] for name in _IN_HEADER},
                **(_of_version_1(file) if header["chain_version"] == 1 else _of_version_2(file)),
            )
        except (ArtifactError, KeyError, TypeError) as error:
            if isinstance(error, ArtifactError) and error.__cause__ is None:
                raise
            raise ArtifactError(f"{path} is no fitted chain, or is damaged; {remedy}") from error


def _of_version_1(file: ArrayFile) -> dict[str, Any]:
    """It kept only the threshold. As many scores that all equal it give that threshold again."""
    scores = np.full(file.header["calibration_nodes"], float(file["threshold"]))
    return {"calibration_scores": scores, "seen": file["spent"], "directed": False}


def _of_version_2(file: ArrayFile) -> dict[str, Any]:
    arrays = {name: file[name] for name in _ARRAYS}
    settings = {name: file.header[name] for name in _SETTINGS}
    screen = file.group("screen")
    return {**arrays, **settings, "screen": Screen(**screen) if screen else None}


def params_text(params: Options) -> str:
    """Parameters as JSON for people: an array appears as its shape."""
    return json.dumps(params, default=lambda v: f"array {list(v.shape)}" if v.ndim else v.item())
