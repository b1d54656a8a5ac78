"""What a corruption declares, and the noise field that regenerates its draws."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import ArtifactError
from nodehone.core.inputs import Inputs
from nodehone.core.registry import Registry
from nodehone.core.roles import Split
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Array, Options

F = TypeVar("F", bound=Callable[..., Dataset])

CLEAN = "none"


@dataclass(frozen=True)
class Corruption:
    """``function`` returns a corrupted copy of a data set.

    It names what it needs among ``dataset``, ``split``, ``severity``, ``rng`` and the arrays of
    ``prepare``. The generator is the same at every severity of a draw, so a ladder is nested.

    Attributes:
        severities: The default ladder.
        changes: Which of ``features`` and ``graph`` it alters.
        prepare: Measures what every draw shares; it names ``dataset`` and ``split``.
        per_seed: Whether each backbone seed gets its own draws.
        resplit: Changes the split before training; it names ``dataset`` and ``split``.
        ladder: Yields what ``function`` gives at each of ``severities``, but faster.
    """

    name: str
    function: Callable[..., Dataset]
    severities: tuple[float, ...]
    changes: tuple[str, ...]
    max_severity: float = float("inf")
    prepare: Callable[..., dict[str, Array]] | None = None
    per_seed: bool = False
    resplit: Callable[..., Split] | None = None
    ladder: Callable[..., Iterator[Dataset]] | None = None

    @property
    def functions(self) -> tuple[Callable[..., Any], ...]:
        return tuple(f for f in (self.function, self.prepare, self.resplit, self.ladder) if f)


CORRUPTIONS: Registry[Corruption] = Registry("corruption", "nodehone.data.corruptions")


def corruption(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register the decorated function as a :class:`Corruption`."""

    def register(function: F) -> F:
        CORRUPTIONS.add(name, Corruption(name, function, **declaration))
        return function

    return register


@dataclass(frozen=True)
class Condition:
    """One rung of one draw."""

    severity: float
    draw: int

    @property
    def name(self) -> str:
        return f"severity={self.severity!r},draw={self.draw}"


def conditions(severities: Sequence[float], draws: int) -> Iterator[Condition]:
    """Every condition of a ladder. Severity 0 is the clean data, so it has one draw."""
    for severity in severities:
        yield from (Condition(float(severity), draw) for draw in range(draws if severity else 1))


def generator_fingerprint() -> str:
    """Changes if a NumPy release alters the random streams that regenerate a field."""
    rng = np.random.default_rng(0)
    samples = (rng.standard_normal(64, np.float32), rng.random(64), rng.permutation(64))
    return hashlib.sha256(b"".join(sample.tobytes() for sample in samples)).hexdigest()[:16]


@dataclass(frozen=True)
class NoiseField:
    """A seed and a few prepared arrays: enough to regenerate every draw."""

    kind: str
    options: Options
    seed: int
    arrays: dict[str, Array]
    fingerprint: str

    def apply(self, dataset: Dataset, split: Split, severity: float, draw: int | str) -> Dataset:
        """The data set under one draw. A named draw is independent of all numbered ones."""
        if severity == 0:
            return dataset
        inputs = self._inputs(dataset, split, draw).with_values(severity=severity)
        corrupted: Dataset = inputs.call(CORRUPTIONS.get(self.kind).function, self.options)
        return corrupted

    def apply_all(
        self, dataset: Dataset, split: Split, wanted: Iterable[Condition]
    ) -> Iterator[tuple[Condition, Dataset]]:
        """The data set under each condition, draw by draw."""
        ladder, by_draw = CORRUPTIONS.get(self.kind).ladder, defaultdict(list)
        for condition in wanted:
            if ladder is None or condition.severity == 0:
                yield condition, self.apply(dataset, split, condition.severity, condition.draw)
            else:
                by_draw[condition.draw].append(condition)
        for draw, rungs in by_draw.items():
            assert ladder is not None
            severities = [condition.severity for condition in rungs]
            inputs = self._inputs(dataset, split, draw).with_values(severities=severities)
            yield from zip(rungs, inputs.call(ladder, self.options), strict=True)

    def _inputs(self, dataset: Dataset, split: Split, draw: int | str) -> Inputs:
        if self.fingerprint != generator_fingerprint():
            raise ArtifactError(
                "This NumPy draws other random numbers than the one that made the noise field; "
                "install that version again, or use a new `results_dir`."
            )
        rng = derive_rng("draw", self.seed, draw)
        return Inputs().with_values(dataset=dataset, split=split, rng=rng, **self.arrays)
