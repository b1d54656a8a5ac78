"""Can the graph make the predictions more accurate?"""

from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import task
from nodehone.pipeline.measure import measure


@task(
    "refine",
    slots=("refine",),
    metrics=("accuracy", "rmse"),
    recipe="pts",
    regression_recipe="regression",
)
def evaluate(bench: Bench) -> None:
    for cell in bench.cells():
        output = cell.output()
        for part in ("val", "test"):
            cell.add_metrics(part, measure(output, bench.labels(part)))
