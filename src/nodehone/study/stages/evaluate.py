"""Tune one chain on validation nodes, and score it, in every cell of one backbone."""

from nodehone.study.bench import fill_shard
from nodehone.study.job import Context, Outcome
from nodehone.study.task import TASKS


def run(context: Context) -> Outcome:
    return fill_shard(context, TASKS.get(context.spec["task"]).evaluate)
