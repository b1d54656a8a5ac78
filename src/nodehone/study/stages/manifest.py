"""Write down an experiment's jobs, under the names that its results will have."""

from nodehone.core.errors import InputError
from nodehone.study.config import load_study
from nodehone.study.job import Context
from nodehone.study.plan import Plan, manifest_key, plan_experiment


def run(context: Context) -> None:
    # Thousands of entries would not fit on a command line, so they are planned again here.
    (design,) = load_study({"experiments": [context.spec["experiment"]]}).designs
    manifest = plan_experiment(Plan(context.settings), design, context.spec["device"])
    if manifest_key(manifest) != context.job.key:
        raise InputError("Source code or data changed after the run began; start the run again.")
    manifest.write(context.output)
