"""What a task or an analysis works with: one trained backbone's cells, and a shard to fill."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nodehone.core.chain import Chain
from nodehone.core.dataset import Dataset
from nodehone.core.errors import InapplicableError
from nodehone.core.inputs import Inputs
from nodehone.core.options import options_for
from nodehone.core.roles import Labels, Split
from nodehone.core.seeds import derive_seed
from nodehone.core.types import Options
from nodehone.data.corruption import Condition, NoiseField
from nodehone.metrics.jackknife import Jackknives
from nodehone.pipeline.measure import STANDARD
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import MISCOVERAGE, Pipeline
from nodehone.pipeline.search import Budget
from nodehone.store.shards import ShardWriter

if TYPE_CHECKING:
    from nodehone.models.live import LiveBackbone

Pipelines = Mapping[Condition, Pipeline]


def _no_backbone() -> "LiveBackbone":
    raise InapplicableError("This needs the live backbone, but only its prediction is known.")


@dataclass(eq=False)
class Bench:
    """The suite's side of an evaluation. It holds all labels; methods get only :class:`Inputs`.

    Attributes:
        inputs_at: What the first method of a chain may see under a condition.
        seed_parts: What every seed derives from: the data set, the split, the backbone's seed.
        steps: The part of the chain that is still to be fitted.
        shared: Gives the part before it, as it was fitted elsewhere.
        rivals: For an analysis, each method's pipelines by its label. Skipped ones are left out.
        notes: What the methods had to say of their inputs.
    """

    dataset: Dataset
    split: Split
    noise_field: NoiseField
    conditions: list[Condition]
    inputs_at: Callable[[Condition], Inputs]
    seed_parts: tuple[str | int, ...]
    shard: ShardWriter
    steps: Chain = ()
    shared: Callable[[Condition], Pipeline] = lambda _: Pipeline()
    rivals: Mapping[str, Pipelines] = field(default_factory=dict)
    search: Budget = field(default_factory=Budget)
    objective: str | None = None
    load_backbone: Callable[[], "LiveBackbone"] = _no_backbone
    notes: set[str] = field(default_factory=set)

    def run(self, work: Callable[..., None], options: Options) -> str | None:
        """Run a task or an analysis. If it cannot work here, the shard gets the reason returned."""
        try:
            work(self, **options_for(work, options))
        except InapplicableError as error:
            self.shard.skip(str(error))
            return str(error)
        return None

    def cells(self) -> Iterator["Cell"]:
        return (Cell(self, condition) for condition in self.conditions)

    def labels(self, part: str) -> Labels:
        """The true labels of a part, for scoring."""
        return self.dataset.labels_of(self.split.part(part))

    def seed(self, *purpose: str | int | float) -> int:
        return derive_seed(*self.seed_parts, *purpose)

    def budget(self, condition: Condition) -> Budget:
        return replace(self.search, seed=self.seed("search", condition.severity, condition.draw))

    @property
    def backbone(self) -> "LiveBackbone":
        """The live backbone on the clean graph. Asking for it imports torch."""
        return self.load_backbone()

    def corrupted(self, condition: Condition) -> Dataset:
        """The data set under ``condition``, regenerated from the noise field."""
        return self.noise_field.apply(self.dataset, self.split, condition.severity, condition.draw)


@dataclass(frozen=True)
class Cell:
    """One severity and draw of one trained backbone."""

    bench: Bench
    condition: Condition

    @cached_property
    def untouched(self) -> Inputs:
        """The backbone's own prediction, with the graph and the open label roles."""
        return self.bench.inputs_at(self.condition)

    def fit_chain(self, inputs: Inputs | None = None, miscoverage: float = MISCOVERAGE) -> Pipeline:
        """Fit the chain, by default on ``untouched``, and store its trials and parameters."""
        bench, inputs = self.bench, inputs or self.untouched
        start = replace(bench.shared(self.condition), miscoverage=miscoverage)
        pipeline = start.extend(bench.steps, inputs, bench.budget(self.condition), bench.objective)
        for name, fitted in pipeline.fits.items():
            bench.shard.add_fit(self.condition, name, fitted)
        bench.notes.update(pipeline.apply(inputs).notes)
        return pipeline

    def output(self, miscoverage: float = MISCOVERAGE) -> Output:
        """Fit the chain, and return what it makes of ``untouched``."""
        return self.fit_chain(miscoverage=miscoverage).apply(self.untouched)

    def add_metrics(self, part: str, metrics: Mapping[str, float]) -> None:
        self.bench.shard.add_metrics(self.condition, part, metrics)

    def add_jackknives(self, jackknives: Jackknives) -> None:
        """With these, the intervals of test metrics cover the choice of nodes too."""
        self.bench.shard.add_jackknives(self.condition, jackknives)

    def score(self, output: Output, names: Sequence[str] = STANDARD) -> None:
        """Store the metrics of a prediction on validation and test nodes."""
        for part in ("val", "test"):
            self.add_metrics(part, output.at(self.bench.labels(part)).measure(names))
        self.add_jackknives(output.at(self.bench.labels("test")).jackknives(names))

    def score_unshifted(self, output: Output, truth: Labels) -> float:
        """Store and return ``id_accuracy``: the accuracy on nodes like the training nodes."""
        accuracy = output.at(truth).measure(["accuracy"])["accuracy"]
        changes = output.at(truth).jackknives(["accuracy"])["accuracy"]
        self.add_metrics("test", {"id_accuracy": accuracy})
        self.add_jackknives({"id_accuracy": changes})
        return accuracy

    def add_curve(self, name: str, x: Any, y: Any, **columns: Any) -> None:
        """See :meth:`nodehone.store.shards.ShardWriter.add_curve`."""
        self.bench.shard.add_curve(self.condition, name, x, y, **columns)
