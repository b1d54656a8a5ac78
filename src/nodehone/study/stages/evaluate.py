"""Tune one chain on validation nodes, and score it, in every cell of one backbone."""

from functools import cache

from nodehone.core.chain import Step
from nodehone.core.method import METHODS
from nodehone.evaluation.task import TASKS
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.store.shards import read_pipelines
from nodehone.study.job import Context, Outcome
from nodehone.study.specs import EvaluateSpec
from nodehone.study.stages._bench import fill_shard


def run(context: Context[EvaluateSpec]) -> Outcome:
    spec = context.spec
    own_steps = spec["chain"][spec["shared_steps"] :]
    # Read within the task, so that a prefix that was skipped skips this job too.
    prefix = cache(lambda: read_pipelines(context.input("prefix")))
    return fill_shard(
        context,
        TASKS.get(spec["task"]).evaluate,
        spec["options"],
        steps=tuple(Step(METHODS.get(name), options) for name, options in own_steps),
        shared=lambda condition: prefix()[condition] if spec["shared_steps"] else Pipeline(),
        search=Budget(**spec["search"]) if spec["search"] else Budget(),
        objective=spec["objective"],
    )
