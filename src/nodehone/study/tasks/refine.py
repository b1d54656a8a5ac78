"""Can the graph make the predictions more accurate?"""

from nodehone.metrics.classification import accuracy, brier, nll
from nodehone.study.bench import Bench
from nodehone.study.task import task


@task("refine", stages=("refine",), metrics=("accuracy",), recipe="pts")
def evaluate(bench: Bench) -> None:
    for cell in bench.cells():
        probs = cell.final_probs()
        for part in ("val", "test"):
            truth = bench.labels(part)
            pair = (probs[truth.index], truth.values)
            cell.add_metrics(part, {f.__name__: f(*pair) for f in (accuracy, nll, brier)})
