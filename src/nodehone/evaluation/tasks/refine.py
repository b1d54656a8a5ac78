"""Can the graph make the predictions more accurate?"""

from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import task


@task(
    "refine",
    slots=("refine",),
    metrics=("accuracy", "rmse"),
    recipe="pts",
    regression_recipe="regression",
)
def evaluate(bench: Bench) -> None:
    for cell in bench.cells():
        cell.score(cell.output())
