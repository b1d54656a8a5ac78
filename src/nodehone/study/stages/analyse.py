"""Run one analysis on one backbone."""

from nodehone.study.bench import fill_shard
from nodehone.study.job import Context, Outcome
from nodehone.study.task import ANALYSES


def run(context: Context) -> Outcome:
    return fill_shard(context, ANALYSES.get(context.spec["analysis"]).function)
