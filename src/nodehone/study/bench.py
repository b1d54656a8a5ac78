"""What a task or an analysis works with: one trained backbone's cells, and a shard to fill."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from nodehone.core.chain import Chain, Step
from nodehone.core.dataset import Dataset
from nodehone.core.errors import InapplicableError
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS, Fitted
from nodehone.core.options import options_for
from nodehone.core.probability import floored_log
from nodehone.core.roles import Labels, Split
from nodehone.core.seeds import derive_seed
from nodehone.core.types import Array, Options
from nodehone.data.corruption import CORRUPTIONS, Condition, NoiseField, conditions
from nodehone.kernels.placement import placed
from nodehone.store.arrays import ArrayFile
from nodehone.store.artifacts import read_dataset, read_noise_field, read_split
from nodehone.store.shards import ShardWriter, read_fits
from nodehone.study.job import Context, Outcome
from nodehone.tuning.fitting import Objective, advance, fit_step
from nodehone.tuning.search import Budget

if TYPE_CHECKING:
    from nodehone.models.live import LiveBackbone

Fits = Mapping[tuple[Condition, str], Options]


def _chain_from(spec: Sequence[Any]) -> Chain:
    return tuple(Step(METHODS.get(name), options) for name, options in spec)


class Bench:
    """The suite's side of an evaluation. It holds all labels; methods get only :class:`Inputs`.

    Attributes:
        steps: The part of the chain that this job must fit. The steps before them were fitted
            by another job, and each cell's ``inputs`` have already passed through them.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        spec = context.spec
        self.conditions = list(conditions(spec["severities"], spec["draws"]))
        self.shard = ShardWriter(context.job.key)
        chain, shared = _chain_from(spec.get("chain", ())), spec.get("shared_steps", 0)
        self.shared_steps, self.steps = chain[:shared], chain[shared:]
        self._readouts = [
            ArrayFile(context.input(name), "prediction")
            for name in ("prediction", "embeddings")
            if name in context.job.inputs
        ]

    @cached_property
    def dataset(self) -> Dataset:
        return read_dataset(self._context.input("dataset"))

    @cached_property
    def split(self) -> Split:
        return read_split(self._context.input("split"))

    @cached_property
    def noise_field(self) -> NoiseField:
        return read_noise_field(self._context.input("noise_field"))

    def cells(self) -> Iterator["Cell"]:
        return (Cell(self, condition) for condition in self.conditions)

    def labels(self, part: str) -> Labels:
        """The true labels of a part, for scoring."""
        return self.dataset.labels_of(self.split.part(part))

    def seed(self, *purpose: str | int | float) -> int:
        """A seed that depends on the data set, the split, the backbone's seed and ``purpose``."""
        return derive_seed(*self._context.spec["cell"], *purpose)

    def budget(self, condition: Condition) -> Budget:
        spec = self._context.spec
        given = {name: spec[name] for name in ("trials", "sampler", "seconds") if name in spec}
        return Budget(**given, seed=self.seed("search", condition.severity, condition.draw))

    @cached_property
    def backbone(self) -> "LiveBackbone":
        """The live backbone on the clean graph. Asking for it imports torch."""
        from nodehone.store.checkpoints import read_checkpoint

        device = self._context.spec["device"]
        return read_checkpoint(self._context.input("checkpoint"), self.dataset, device)

    @cached_property
    def shared_fits(self) -> Fits:
        return read_fits(self._context.input("prefix"))

    def fitted_methods(self) -> Iterator[tuple[str, Chain, Fits]]:
        """For an analysis that reads methods: each label, its chain and its fitted parameters.

        A method that was skipped is left out.
        """
        for label, spec in self._context.spec["methods"]:
            try:
                fits = read_fits(self._context.input(f"method:{label}"))
            except InapplicableError:
                continue
            yield label, _chain_from(spec), fits

    def inputs_at(self, condition: Condition) -> Inputs:
        """What the first method of a chain may see under ``condition``."""
        data = cache(partial(self.corrupted, condition))
        device = self._context.spec.get("device", "cpu")
        changes_graph = "graph" in CORRUPTIONS.get(self.noise_field.kind).changes
        inputs = Inputs().with_values(
            train=self.labels("train"),
            val=self.labels("val"),
            train_index=self.split.train,
            val_index=self.split.val,
            seed=self.seed("method", condition.severity, condition.draw),
        )
        inputs = inputs.with_lazy(
            graph=lambda: placed((data() if changes_graph else self.dataset).graph, device),
            features=lambda: data().features,
            backbone=lambda: self.backbone.on(data()),
        )
        readouts: dict[str, Callable[[], Array]] = {
            name: partial(file.__getitem__, f"{condition.name}/{name}")
            for file in self._readouts
            for name in file.names_in(condition.name)
        }
        outputs = readouts.pop("logits")()
        if self.dataset.is_regression:
            reason = "this backbone predicts values, not classes"
            inputs = inputs.with_values(values=outputs).without("probs", "logits", reason=reason)
        else:
            inputs = inputs.with_logits(outputs)
        if "probs" in readouts:  # the prediction is not softmax(logits), so methods start from it
            readouts["logits"] = lambda: floored_log(readouts["probs"]())
        return inputs.with_lazy(**readouts)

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

    @cached_property
    def inputs(self) -> Inputs:
        """What the first of ``bench.steps`` sees."""
        inputs = self.untouched
        for step in self.bench.shared_steps:
            params = self.bench.shared_fits[self.condition, step.method.name]
            self.bench.shard.add_fit(self.condition, step.method.name, Fitted(params))
            inputs = advance(step.method, inputs, params)
        return inputs

    def fit(self, step: Step, inputs: Inputs, objective: Objective | None = None) -> Options:
        """Fit ``step``, store its trials and parameters, and return the parameters."""
        fitted = fit_step(step, inputs, self.bench.budget(self.condition), objective)
        self.bench.shard.add_fit(self.condition, step.method.name, fitted)
        return fitted.params

    def final_probs(self) -> Array:
        """Fit and apply a chain of refiners and calibrators."""
        inputs = self.inputs
        for step in self.bench.steps:
            inputs = advance(step.method, inputs, self.fit(step, inputs))
        probs: Array = inputs["probs"]
        return probs

    def add_metrics(self, part: str, metrics: Mapping[str, float]) -> None:
        self.bench.shard.add_metrics(self.condition, part, metrics)

    def add_curve(self, name: str, x: Any, y: Any, **columns: Any) -> None:
        """See :meth:`nodehone.store.shards.ShardWriter.add_curve`."""
        self.bench.shard.add_curve(self.condition, name, x, y, **columns)


def fill_shard(context: Context, work: Callable[..., None], bench: Bench | None = None) -> Outcome:
    """Run a task or an analysis and write its shard; one that cannot work here is skipped."""
    bench, reason = bench or Bench(context), None
    try:
        work(bench, **options_for(work, context.spec["options"]))
    except InapplicableError as error:
        reason = str(error)
        bench.shard.skip(reason)
    bench.shard.write(context.output)
    return Outcome(skipped_because=reason)
