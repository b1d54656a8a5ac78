"""Write down an experiment's jobs, under the names that its results will have."""

from nodehone.core.errors import InputError
from nodehone.study.config import load_study
from nodehone.study.job import Context
from nodehone.study.plan import Plan, plan_experiment
from nodehone.study.specs import ManifestSpec


def run(context: Context[ManifestSpec]) -> None:
    # Thousands of entries would not fit on a command line, so they are planned again here.
    (design,) = load_study({"experiments": [context.spec["experiment"]]}).designs
    manifest = plan_experiment(Plan(context.locations), design, context.spec["device"])
    if manifest.key != context.job.key:
        raise InputError("Source code or data changed after the run began; start the run again.")
    manifest.write(context.output)
