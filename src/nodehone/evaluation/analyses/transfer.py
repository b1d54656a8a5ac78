"""What is lost when the validation nodes are cleaner, or noisier, than the test nodes?"""

from nodehone.core.types import NonNegative
from nodehone.data.corruption import Condition
from nodehone.evaluation.analyses._rivals import classifying_rivals
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis


@analysis("transfer", reads_methods=True)
def transfer(bench: Bench, *, tuned_at: tuple[NonNegative, ...] | None = None) -> None:
    """Test accuracy of each method with the parameters that it chose at another severity.

    ``tuned_at`` limits those severities. The curve is ``transfer``, a series is a method's label,
    and x is the severity of tuning. Parameters move within a draw; clean data is in every draw.
    """
    rivals, test = classifying_rivals(bench), bench.labels("test")
    wanted = [c for c in bench.conditions if tuned_at is None or c.severity in tuned_at]
    for cell in bench.cells():
        sources = [source for source in wanted if _share_a_draw(source, cell.condition)]
        for label, pipelines in rivals.items():
            outputs = (pipelines[source].apply(cell.untouched) for source in sources)
            accuracies = [output.at(test).measure(["accuracy"])["accuracy"] for output in outputs]
            severities = [source.severity for source in sources]
            cell.add_curve("transfer", severities, accuracies, series=label)


def _share_a_draw(first: Condition, second: Condition) -> bool:
    return first.draw == second.draw or 0 in (first.severity, second.severity)
