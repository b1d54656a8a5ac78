"""A bench from a job's files, and the shard that comes of it."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from nodehone.core.errors import InapplicableError
from nodehone.core.inputs import Inputs
from nodehone.core.types import Options
from nodehone.data.corruption import CORRUPTIONS, Condition, conditions
from nodehone.evaluation.bench import Bench
from nodehone.kernels.placement import placed
from nodehone.pipeline.inputs import method_inputs
from nodehone.store.arrays import ArrayFile
from nodehone.store.artifacts import read_dataset, read_noise_field, read_split
from nodehone.store.shards import ShardWriter
from nodehone.study.job import Context, Outcome
from nodehone.study.specs import AnalyseSpec, EvaluateSpec

if TYPE_CHECKING:
    from nodehone.models.live import LiveBackbone

BenchContext = Context[EvaluateSpec] | Context[AnalyseSpec]
_ONLY_A_FILE = "only a file of its predictions is known"


def fill_shard(
    context: BenchContext, work: Callable[..., None], options: Options, **fields: Any
) -> Outcome:
    """Run a task or an analysis on a bench with these further ``fields``, and write its shard."""
    spec, dataset = context.spec, read_dataset(context.input("dataset"))

    @cache
    def load_backbone() -> "LiveBackbone":
        if "checkpoint" not in context.job.inputs:
            raise InapplicableError(f"This needs the live backbone, but {_ONLY_A_FILE}.")
        from nodehone.store.checkpoints import read_checkpoint

        return read_checkpoint(context.input("checkpoint"), dataset, spec["device"])

    bench: Bench = Bench(
        dataset=dataset,
        split=read_split(context.input("split")),
        noise_field=read_noise_field(context.input("noise_field")),
        conditions=list(conditions(spec["severities"], spec["draws"])),
        inputs_at=lambda condition: _inputs_at(condition, bench, context),
        seed_parts=tuple(spec["seed_parts"]),
        shard=ShardWriter(context.job.key),
        load_backbone=load_backbone,
        **fields,
    )
    reason = bench.run(work, options)
    bench.shard.write(context.output)
    return Outcome(reason, {"notes": sorted(bench.notes)} if bench.notes else {})


def _inputs_at(condition: Condition, bench: Bench, context: BenchContext) -> Inputs:
    data, device = cache(partial(bench.corrupted, condition)), context.spec["device"]
    changes_graph = "graph" in CORRUPTIONS.get(bench.noise_field.kind).changes
    cached = {"prediction", "embeddings"} & context.job.inputs.keys()
    given = Inputs().with_lazy(
        graph=lambda: placed((data() if changes_graph else bench.dataset).graph, device),
        features=lambda: data().features,
        backbone=lambda: bench.backbone.on(data()),
        **{
            name: partial(file.__getitem__, f"{condition.name}/{name}")
            for file in (ArrayFile(context.input(content), "prediction") for content in cached)
            for name in file.names_in(condition.name)
        },
    )
    if "checkpoint" not in context.job.inputs:
        given = given.without("backbone", reason=_ONLY_A_FILE)
    return method_inputs(
        given,
        bench.dataset.target,
        seed=bench.seed("method", condition.severity, condition.draw),
        train=bench.labels("train"),
        val=bench.labels("val"),
    )
