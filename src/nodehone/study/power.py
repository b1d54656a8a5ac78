"""Designs that can tell few methods apart, recognised before anything runs."""

import math
from collections import defaultdict
from collections.abc import Iterator

from scipy import special

from nodehone.stats.replicates import SIGNIFICANCE
from nodehone.study.design import DataDesign, Design

_WEAK = 3.0  # standard deviations over replicates that a gain needs before it can show
_SOUND = 2.0
_SMALL_GRAPH = 1_000  # nodes
_DISAGREEMENT = 0.1  # the share of nodes on which two good rivals typically differ


def weaknesses(design: Design) -> Iterator[str]:
    """A sentence for each reason why the experiment may show little, with what to change."""
    rivals = max(len(design.chains), len(design.experiment.backbones))
    if rivals < 2:
        return
    level, name = SIGNIFICANCE / math.comb(rivals, 2), design.experiment.name
    enough = next(count for count in range(2, 1_000) if least_gain(count, level) <= _SOUND)
    graphs: dict[tuple[int, str], list[DataDesign]] = defaultdict(list)
    for data in design.data:
        replicates = (
            (data.splits, "splits") if data.splits > 1 else (design.experiment.seeds, "seeds")
        )
        graphs[replicates].append(data)
    for (count, kind), group in graphs.items():
        where = name if len(graphs) == 1 else f"{name} on {_names(group)}"
        if count == 1:
            yield (
                f"{where}: with one run, intervals cover the test nodes but not the luck of "
                f"training. Give it {enough} splits, or as many seeds on a public split."
            )
        elif (gain := least_gain(count, level)) > _WEAK:
            yield (
                f"{where}: with {count} {kind} and {rivals} rivals, a gain may need {gain:.0f} "
                f"times its deviation over {kind} to be significant. With {enough}, twice will do."
            )
    if small := [data for data in design.data if 0 < data.size.nodes < _SMALL_GRAPH]:
        nodes = max(data.size.nodes for data in small)
        points = -100 * special.ndtri(level / 2) * math.sqrt(_DISAGREEMENT / nodes)
        yield (
            f"{name} on {_names(small)}: with at most {nodes} nodes, a gain in accuracy of under "
            f"about {points:.0f} points will not show, however many splits there are."
        )


def least_gain(replicates: int, level: float) -> float:
    """The least significant mean difference, in standard deviations over the replicates.

    >>> round(least_gain(3, 0.05), 2)  # 4.303 / √3
    2.48
    """
    return float(-special.stdtrit(replicates - 1, level / 2)) / math.sqrt(replicates)


def _names(graphs: list[DataDesign]) -> str:
    return ", ".join(data.label for data in graphs)
