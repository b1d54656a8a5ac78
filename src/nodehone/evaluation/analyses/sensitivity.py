"""How much does each of PtS's parameters matter?"""

from nodehone.core.errors import InapplicableError
from nodehone.core.types import Count, Fraction, NonNegative, Options
from nodehone.evaluation.analyses._rivals import classifying_rivals
from nodehone.evaluation.analyses._sweep import sweep
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis
from nodehone.kernels.recurrence import Reaction, Setting


@analysis("sensitivity", reads_methods=True)
def sensitivity(
    bench: Bench,
    *,
    sharpen: tuple[NonNegative, ...] = (0.0, 0.25, 1.0, 4.0, 16.0, 64.0, 256.0),
    restart: tuple[Fraction, ...] = (0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1.0),
    steps: tuple[Count, ...] = (1, 2, 3, 5, 10, 20, 40, 100),
) -> None:
    """Test accuracy as one parameter of ``pts`` moves and the other two stay as they were tuned.

    The curves are ``sensitivity_sharpen``, ``sensitivity_restart`` and ``sensitivity_steps``, and
    a series is the method's label. At η = 0 the first gives PtS's α and K without sharpening.
    """
    subjects = {
        label: pipelines
        for label, pipelines in classifying_rivals(bench).items()
        if pipelines[bench.conditions[0]].name == "pts"
    }
    if not subjects:
        raise InapplicableError("sensitivity varies the parameters of pts; add pts to `methods`.")
    grids = {"sharpen": sharpen, "restart": restart, "steps": steps}
    test = bench.labels("test")
    for cell in bench.cells():
        inputs = cell.untouched
        for label, pipelines in subjects.items():
            chosen = pipelines[cell.condition].params["pts"]
            lines = {
                name: [_setting(chosen | {name: value}) for value in grid]
                for name, grid in grids.items()
            }
            settings = [setting for line in lines.values() for setting in line]
            scores = sweep(inputs["graph"], inputs["probs"], Reaction.SHARPEN, settings, test)
            for name, line in lines.items():
                accuracies = [scores[setting] for setting in line]
                cell.add_curve(f"sensitivity_{name}", grids[name], accuracies, series=label)


def _setting(params: Options) -> Setting:
    return Setting.restarting(params["restart"], params["steps"], params["sharpen"])
