"""A job's rough time and disk, from the size of its graph.

The rates are seconds on one core of a Xeon (Ice Lake, 2.6 GHz), fitted by eye to the ``runs`` of
the presets and of a block model of 60,000 nodes.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nodehone.core.method import METHODS
from nodehone.core.traits import Trait
from nodehone.data.corruption import conditions
from nodehone.data.source import Size
from nodehone.kernels.powers import MEMORY_BYTES
from nodehone.pipeline.sweep import can_sweep
from nodehone.study.backbone_search import count_trials
from nodehone.study.job import Job
from nodehone.study.network_size import NetworkSize

_START_SECONDS = 0.3
_SUMMARY_SECONDS = {"database": 3.0, "leaderboard": 1.0, "figures": 5.0, "report": 10.0}
_SAMPLER_SECONDS = {"rustuna": 2e-4, "optuna": 4e-3, "sweep": 2e-5}
_BYTES_A_TRIAL = 60  # in its shard and in the database

# Features this wide are bags of words, which are stored sparse.
_SPARSE_FROM, _SPARSE_SHARE = 900, 0.05

# The unit below is one search trial of `pts`: some 50 sharpened steps over the graph.
_LINEAR = ("appnp", "ppr_prob", "pts_once")
_UNITS_A_TRIAL = {"correct_smooth": 4.0, "correct_smooth_all": 4.0, "correct_smooth_pts": 5.0}
_SWEPT_RUN, _UNITS_A_LINEAR_SWEEP = 0.5, 1.5  # most runs of a sweep are dropped early
_UNITS_A_CELL = {"graph_tv": 15_000.0, "stack": 150.0}
_UNITS_A_SLOW_FIT, _UNITS_A_FIT, _UNITS_AN_ANALYSIS = 1_000.0, 10.0, 50.0

# An epoch against that of a GCN. Those of DSS-GNN itself grow with its order.
_EPOCH_FACTORS = dict.fromkeys(("tfe_gnn", "dss_tfe", "dss_propagate_first"), 4.0)
_LABELLED_SHARE = 0.2
_WITH_ORDERS, _FACTOR_AN_ORDER = ("dss", "dss_hybrid"), 1.1

_WALKING = ("graphlcp", "graphlcp_moving", "graphlcp_no_pca", "graphlcp_no_densify")
_SECONDS_A_WEIGHT = {"callcp": 1.2e-7, "classwise": 0.0, "split": 0.0}
_DENSER, _PAIRS_ALIKE = 5, 0.2  # the dense graph's edges: by `band`, and at a fixed threshold


def graph_bytes(size: Size) -> float:
    return size.nodes * (4 * _stored_features(size) + 16) + 8 * size.edges


def _stored_features(size: Size) -> float:
    return size.features * (_SPARSE_SHARE if size.features >= _SPARSE_FROM else 1)


@dataclass(frozen=True)
class Workload:
    """A job, the size of its graph, and the job that trains its backbone, if it has one."""

    job: Job
    size: Size
    training: Job | None

    def trials(self) -> int:
        """Those that the suite searches; a method's own sweep or training is not counted."""
        if self.job.stage == "search":
            return count_trials(self._spec["search"])
        return len(self._searched) * self._search.get("trials", 0) * self.cells

    def cpu_seconds(self) -> float:
        size = self.size
        match self.job.stage:
            case "ingest":
                work = 5e-8 * size.nodes * _stored_features(size) + 5e-7 * size.edges
            case "train":
                work = self._training_seconds
            case "search":
                work = self.trials() * self._training_seconds
            case "predict":
                noise = 1.5e-8 * size.nodes * size.features
                work = self.cells * (noise + self._epoch_seconds / 4)
            case "evaluate":
                work = self.cells * self._cell_seconds
            case "analyse":
                work = self.cells * _UNITS_AN_ANALYSIS * self._unit_seconds
            case stage:
                work = _SUMMARY_SECONDS.get(stage, 0.0)
        return _START_SECONDS + work

    def megabytes(self) -> float:
        size = self.size
        match self.job.stage:
            case "ingest":
                count = graph_bytes(size)
            case "split":
                count = 8 * size.nodes
            case "train":
                count = 4 * self._weights(size.features)
            case "predict":
                embeds = self._spec["content"] == "embeddings"
                count = (
                    4
                    * self.cells
                    * size.nodes
                    * (self._network.hidden if embeds else self._outputs)
                )
            case "evaluate":
                count = _BYTES_A_TRIAL * self.trials()
            case stage:
                count = 1e6 if stage in ("database", "figures", "report") else 0
        return (count + 3_000) / 1e6  # with its log and its record

    @cached_property
    def cells(self) -> int:
        return len(list(conditions(self._spec.get("severities", [0]), self._spec.get("draws", 1))))

    @property
    def _spec(self) -> Mapping[str, Any]:
        return self.job.spec

    @property
    def _search(self) -> Mapping[str, Any]:
        return self._spec.get("search") or {}

    @property
    def _outputs(self) -> int:
        return self.size.classes or 3  # regression predicts a mean and two quantiles

    @cached_property
    def _network(self) -> NetworkSize:
        if self.training is None:
            return NetworkSize(self.size, "mlp")
        return NetworkSize(self.size, self.training.spec["backbone"], self.training.spec["options"])

    @property
    def _epochs(self) -> float:
        limit = self._network.option("epochs", 200)
        stopped_at = max(1.5 * self._network.option("patience", limit), limit / 3)
        return min(limit, stopped_at) * self._network.option("members", 1)

    @property
    def _training_seconds(self) -> float:
        """In batches, an epoch holds the labelled nodes and the neighbours that they sample."""
        network, share = self._network, 1.0
        if network.batch_size:
            share = _LABELLED_SHARE * network.rows(network.hops) / network.rows(0)
        return self._epochs * share * self._epoch_seconds

    def _weights(self, features: float) -> float:
        hidden, layers = self._network.hidden, self._network.hidden_layers
        return hidden * (features + (layers - 1) * hidden + self._outputs)

    @property
    def _epoch_seconds(self) -> float:
        """Products, then what is done to each activation, then messages along edges."""
        size, width = self.size, self._network.hidden * self._network.hidden_layers
        backbone = self._network.backbone
        messages = 2 * size.edges * (width + self._outputs) * (backbone != "mlp")
        products = size.nodes * self._weights(_stored_features(size))
        plain = 3e-3 + 7e-11 * products + 2e-8 * size.nodes * width + 2e-9 * messages
        if backbone in _WITH_ORDERS:
            return plain * _FACTOR_AN_ORDER * (self._network.option("order", 2) + 1)
        return plain * _EPOCH_FACTORS.get(backbone, 1.0)

    @cached_property
    def _own_steps(self) -> list[tuple[str, dict[str, Any]]]:
        return self._spec.get("chain", [])[self._spec.get("shared_steps", 0) :]

    @cached_property
    def _searched(self) -> list[str]:
        return [name for name, fixed in self._own_steps if METHODS.get(name).space.keys() - fixed]

    @property
    def _unit_seconds(self) -> float:
        return self._outputs * (1.2e-7 * self.size.nodes + 3e-9 * self.size.edges)

    @property
    def _cell_seconds(self) -> float:
        trials = self._search.get("trials", 0)
        units = 0.3 + sum(_fit_units(name) for name, _ in self._own_steps)
        sampler = self._search.get("sampler", "rustuna")
        for name in self._searched:
            swept = sampler == "sweep" and can_sweep(METHODS.get(name).space)
            if swept and name in _LINEAR:
                units += _UNITS_A_LINEAR_SWEEP
            else:
                runs = _SWEPT_RUN * math.isqrt(trials) if swept else trials
                units += runs * self._trial_units(name)
        sampling = _SAMPLER_SECONDS[sampler]
        searching = len(self._searched) * trials * sampling
        return units * self._unit_seconds + searching + self._conformal_seconds

    @property
    def _conformal_seconds(self) -> float:
        """Redrawing the calibration nodes, or running the backbone as the graph grows."""
        options = self._spec["options"]
        passes = options.get("orders", 0) * options.get("checkpoints", 0)
        weighing = sum(self._weighing_seconds(*step) for step in self._own_steps)
        return 1e-3 * options.get("repeats", 0) + weighing + passes * self._epoch_seconds

    def _weighing_seconds(self, name: str, fixed: Mapping[str, Any]) -> float:
        """A weight for each pair of a test and a calibration node, and GraphLCP's products."""
        options, size = self._spec["options"], self.size
        if METHODS.get(name).slot != "conformal":
            return 0.0
        most = size.nodes // 4
        tested = options.get("repeats", 0) * min(options.get("test_size", 0), most)
        weights = tested * (options.get("calibration_size") or min(1_000, most))
        seconds = weights * _SECONDS_A_WEIGHT.get(name, 3e-8)
        if name not in _WALKING:
            return seconds
        edges = size.edges * (1 if name.endswith("no_densify") else _DENSER)
        if isinstance(fixed.get("threshold"), float):
            edges = int(min(_PAIRS_ALIKE * size.nodes**2, fixed.get("max_edges", 2e7)))
        anchors = size.nodes * -math.expm1(-tested / size.nodes)  # the distinct ones
        return seconds + 6e-9 * anchors * edges

    def _trial_units(self, method: str) -> float:
        # A linear search is cheap while 100 powers of a fifth of the rows fit in memory.
        if method in _LINEAR and 80 * self.size.nodes * self._outputs <= MEMORY_BYTES:
            return 0.1
        return _UNITS_A_TRIAL.get(method, 1.0)


def _fit_units(name: str) -> float:
    method = METHODS.get(name)
    usual = (
        _UNITS_A_SLOW_FIT if Trait.SLOW in method.traits else _UNITS_A_FIT if method.fit else 0.0
    )
    return _UNITS_A_CELL.get(name, usual)
