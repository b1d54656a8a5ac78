"""A fitted chain as an array file: all that ``nodehone apply`` needs, and no pickle."""

import hashlib
import json
from collections.abc import Mapping, Sized
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from nodehone.conformal.procedure import Calibration
from nodehone.conformal.quantile import nodes_needed, weighted_quantile
from nodehone.conformal.shift.attributes import Attribute
from nodehone.conformal.shift.density_ratio import DensityRatio, Overlap
from nodehone.core.errors import ArtifactError, InputError
from nodehone.core.files import atomic_path
from nodehone.core.policy import Outlook, Policy
from nodehone.core.promise import Promise
from nodehone.core.types import Array, Count, Floats, Ints, OpenFraction, Options
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.arrays import ArrayFile, grouped, write_arrays
from nodehone.store.chain_migration import as_version_3
from nodehone.store.params import split_arrays, with_arrays
from nodehone.store.versions import check_version

VERSION = 3
CHAIN = "chain.npz"
_KIND = "fitted chain"
_OVERLAPS = ("refined_overlap", "promised_overlap")


class ByNode(NamedTuple):
    """A number for each of some nodes, which are known by the user's ids."""

    ids: list[str]
    values: Array


class StoredCalibration(NamedTuple):
    """What the calibration nodes left, from which thresholds are set.

    Attributes:
        ids: In the order of ``scores`` only if the procedure reads the nodes. Otherwise that order
            would give each node's label away.
        labels: Those of the ``scores``, if the procedure reads them.
        mistakes: For ``decided``: the chain's confidence at the nodes where it is wrong.
        entropies: For ``unusual``: those of the user's own prediction.
        weights, groups: Those of the ``scores``, unless the labels were a uniform sample.
        mistake_weights: Those of the ``mistakes``. All are on the scale on which a node that is
            wrongly decided weighs 1.
    """

    ids: list[str]
    scores: Floats
    labels: Array | None = None
    mistakes: Floats | None = None
    entropies: Floats | None = None
    weights: Floats | None = None
    groups: Ints | None = None
    mistake_weights: Floats | None = None


class _Header(BaseModel):
    """The fields of a :class:`FittedChain` that are stored as JSON."""

    classes: list[str]
    columns: list[str] | None
    feature_names: list[str] | None
    input_schema: Options
    seed: Count
    directed: bool
    unweighted: bool
    rescales_weights: bool
    miscoverage: OpenFraction
    max_error: OpenFraction
    promise: Promise
    fingerprints: dict[str, str]
    seen: list[str]
    trained: Count
    sets_hold_prediction: bool
    policy: Policy = Policy()
    outlook: Outlook | None = None
    reviewed: list[str] = []


@dataclass(frozen=True, eq=False)
class FittedChain:
    """A pipeline, and what ties it to a user's own node ids and class names.

    It is as private as the labels: it holds those that it spreads, and ids of labelled nodes.

    Attributes:
        classes: Their names, in the order of the columns of the predictions; none for values.
        columns: The headings of those columns, if they had any.
        feature_names: The headings of the features, if it reads any and they had headings.
        input_schema: How its inputs were read, so that new ones are read alike.
        directed: Whether the graph kept its edges' direction.
        unweighted: Whether the chain does better without the edges' weights, and so drops them.
        rescales_weights: False for a chain that was fitted on the weights in their own unit.
        fingerprints: Digests of the inputs on which the calibration nodes were scored.
        labels: By role, the labels that its steps read. A class is its place in ``classes``.
        folds: The fold of each of its validation labels.
        seen: The ids of the nodes that trained, tuned or chose, and so can never calibrate. The
            first ``trained`` of them have the role `train`.
        periods: If the labels have times, those of the nodes ``seen`` and of their labels, [2, n].
        profiles: The spread of each input when the thresholds were set, by which drift shows.
        refined_overlap: Tells the nodes that keep the model's own prediction.
        promised_overlap: Tells the nodes that get no promise.
        sets_hold_prediction: False for thresholds from format version 1 or 2. Their sets and
            decisions stay as they were.
        edge_hashes: If it spreads labels, a one-byte hash of an edge each of some labelled nodes.
            They show whether the ids still mean the same nodes, and do not reveal the edges.
        policy: The class that matters, the cost and the budget.
        outlook: What the policy was found to bring, on the inputs of the ``fingerprints``.
        reviewed: The ids of further nodes that have had a label, which stay off the list to review.
    """

    pipeline: Pipeline
    classes: list[str]
    columns: list[str] | None
    feature_names: list[str] | None
    input_schema: Options
    seed: int
    directed: bool
    unweighted: bool
    max_error: float
    promise: Promise
    calibration: StoredCalibration = field(repr=False)
    fingerprints: dict[str, str] = field(repr=False)
    labels: dict[str, ByNode] = field(repr=False)
    folds: Ints = field(repr=False)
    seen: list[str] = field(repr=False)
    edge_hashes: ByNode = field(repr=False)
    trained: int
    periods: Ints | None = field(repr=False)
    profiles: dict[str, Floats] = field(repr=False)
    refined_overlap: Overlap | None = field(repr=False)
    promised_overlap: Overlap | None = field(repr=False)
    rescales_weights: bool = True
    sets_hold_prediction: bool = True
    policy: Policy = field(default_factory=Policy)
    outlook: Outlook | None = field(default=None, repr=False)
    reviewed: list[str] = field(default_factory=list, repr=False)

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
        return len(self.calibration.scores)

    @property
    def threshold(self) -> float:
        """That of split conformal prediction; infinite if too few nodes calibrated."""
        stored = self.calibration
        if self.calibration_nodes < nodes_needed(self.miscoverage):
            return np.inf
        nodes = np.arange(self.calibration_nodes)
        found = Calibration.sorted(nodes, stored.scores, None, stored.weights, stored.groups)
        quantile = weighted_quantile(found.scores[0], found.weights_of(0), 1.0, self.miscoverage)
        return float(quantile.value)

    def write(self, path: str | Path) -> None:
        by_node = {**self.labels, "edge_hashes": self.edge_hashes}
        arrays = {name: each.values for name, each in by_node.items()}
        ids = {name: each.ids for name, each in by_node.items()}
        calibration = {k: v for k, v in self.calibration._asdict().items() if v is not None}
        ids["calibration"] = calibration.pop("ids")
        arrays |= {"folds": self.folds, **dict(grouped("calibration", calibration))}
        arrays |= grouped("profiles", self.profiles)
        arrays |= {} if self.periods is None else {"periods": self.periods}
        overlaps = {}
        for name in _OVERLAPS:
            if (overlap := getattr(self, name)) is not None:
                overlaps[name] = {"attributes": overlap.ratio.attributes, "limit": overlap.limit}
                arrays |= {f"{name}/{n}": points for n, points in enumerate(overlap.ratio.points)}
        steps = []
        for number, (method, params) in enumerate(self.steps):
            numbers, learned = split_arrays(params)
            arrays |= grouped(f"step{number}", learned)
            steps.append([method, numbers])
        header = {name: getattr(self, name) for name in _Header.model_fields}
        header |= {"chain_version": VERSION, "steps": steps, "ids": ids, "overlaps": overlaps}
        header |= {"promise": vars(self.promise), "policy": asdict(self.policy)}
        header["outlook"] = self.outlook and vars(self.outlook)
        with atomic_path(Path(path)) as partial:
            checksum = _checksum(header, arrays)
            write_arrays(partial, _KIND, arrays.items(), checksum=checksum, **header)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read the file, or the one in a folder that ``compare`` wrote, and check it."""
        path = Path(path) / CHAIN if Path(path).is_dir() else Path(path)
        remedy = f"name the folder that `nodehone compare` wrote, or the {CHAIN} in it."
        if not path.is_file():
            raise ArtifactError(f"{path} does not exist; {remedy}")
        try:
            file = ArrayFile(path, _KIND)
            header, arrays = file.header, dict(file)
            check_version(path, header["chain_version"], VERSION)
            if header["chain_version"] < 3:
                header, arrays = as_version_3(header, arrays)
            elif header["checksum"] != _checksum(header, arrays):
                raise InputError("it has been changed since it was written")
            return cls._of(header, arrays)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            if isinstance(error, ArtifactError) and error.__cause__ is None:
                raise
            cause = f" ({str(error).rstrip('.')})" if type(error) is InputError else ""
            raise ArtifactError(
                f"{path} is no fitted chain, or is damaged{cause}. Fit it again, or {remedy}"
            ) from error

    @classmethod
    def _of(cls, header: Options, arrays: Mapping[str, Array]) -> Self:
        def group(name: str) -> Options:
            return {k.partition("/")[2]: a for k, a in arrays.items() if k.startswith(f"{name}/")}

        settings, ids = dict(_Header(**header)), header["ids"]
        params = {
            method: with_arrays(numbers, group(f"step{step}"))
            for step, (method, numbers) in enumerate(header["steps"])
        }
        pipeline = Pipeline.of(params, settings.pop("miscoverage"))
        pipeline.check(len(settings["classes"]))
        by_node = {name: ByNode(ids[name], arrays[name]) for name in ids.keys() - {"calibration"}}
        calibration = StoredCalibration(ids["calibration"], **group("calibration"))
        settings |= {"edge_hashes": by_node.pop("edge_hashes"), "folds": arrays["folds"]}
        settings |= {"periods": arrays.get("periods"), "profiles": group("profiles")}
        settings |= dict.fromkeys(_OVERLAPS)
        for name, stored in header["overlaps"].items():
            names = [Attribute(*each) for each in stored["attributes"]]
            points = [arrays[f"{name}/{number}"] for number in range(len(names))]
            settings[name] = Overlap(DensityRatio(names, points), stored["limit"])
        chain = cls(pipeline, calibration=calibration, labels=by_node, **settings)
        chain._check_arrays()
        return chain

    def _check_arrays(self) -> None:
        _, scores, labels, mistakes, entropies, *_ = self.calibration
        numbers = [array for array in (scores, mistakes, entropies) if array is not None]
        val = self.labels["val"].ids if "val" in self.labels else []
        paired: list[tuple[Sized, Array]] = [
            *self.labels.values(),
            self.edge_hashes,
            (val, self.folds),
        ]
        paired += [(scores, array) for array in (labels, entropies) if array is not None]
        if any(array.ndim != 1 or not np.isfinite(array).all() for array in numbers):
            raise InputError("a calibration score is not a finite number")
        if any(second.shape != (len(first),) for first, second in paired):
            raise InputError("two of its arrays differ in length")
        if (mistakes is None) != (entropies is None):
            raise InputError("one of its arrays is missing")


def _checksum(header: Options, arrays: Mapping[str, Array]) -> str:
    content = {key: header[key] for key in header.keys() - {"kind", "version", "checksum"}}
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
