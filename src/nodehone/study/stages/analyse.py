"""Run one analysis on one backbone."""

from contextlib import suppress

from nodehone.core.errors import InapplicableError
from nodehone.evaluation.task import ANALYSES
from nodehone.store.shards import read_pipelines
from nodehone.study.job import Context, Outcome
from nodehone.study.specs import AnalyseSpec
from nodehone.study.stages._bench import fill_shard


def run(context: Context[AnalyseSpec]) -> Outcome:
    spec, rivals = context.spec, {}
    for label in spec["methods"]:
        with suppress(InapplicableError):  # it was skipped
            rivals[label] = read_pipelines(context.input(f"methods:{label}"))
    analysis = ANALYSES.get(spec["analysis"])
    return fill_shard(context, analysis.function, spec["options"], rivals=rivals)
