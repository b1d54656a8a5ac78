"""What a user can set in a comparison, and the methods that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nodehone.comparison.problem import Problem
from nodehone.conformal.chains import check_labels
from nodehone.core.chain import Step
from nodehone.core.errors import InputError
from nodehone.core.method import METHODS, UNTOUCHED, WEIGHTED, Method, method_of
from nodehone.core.options import default_options

FEW_LABELS = 200  # validation labels; with fewer, each further rival costs more than it may bring
_TRIALS, _FEWEST_TRIALS = 250, 25
_FULL_SEARCH_STEP = 5e8  # five times the step of ogbn-arxiv
_SCORE_TRIALS = 40
_ALL_PAIRS_NODES = 20_000
_NOT_BY_DEFAULT = {"slow", "ablation", "correct_smooth_all"}  # `stack` reads the same labels
# The baseline comes first, and then those that a short time budget should reach.
_LEADERS = {
    "refine": (UNTOUCHED, "appnp", "pts", "stack", "ppr_prob"),
    "calibrate": (UNTOUCHED, "temperature"),
    "score": ("tps", "residual", "aps", "daps"),
}
_WITH_FEW_LABELS = {"pts", "stack", "residual_propagation", "temperature", "cqr"}
SLOTS = tuple(_LEADERS)


@dataclass(frozen=True)
class CompareOptions:
    """See :func:`nodehone.compare`. None leaves a choice to the data."""

    methods: Sequence[str]
    trials: int | None
    seconds: float | None
    miscoverage: float
    seed: int
    objective: str | None
    classwise: bool | None
    max_error: float

    def trials_for(self, slot: str, step_size: int) -> int:
        """A search makes √trials runs, so on a huge graph their number falls as its size grows."""
        planned = max(int(_TRIALS * min(_FULL_SEARCH_STEP / step_size, 1) ** 2), _FEWEST_TRIALS)
        trials = self.trials or planned
        return min(trials, _SCORE_TRIALS) if slot == "score" else trials


@dataclass(frozen=True)
class Rival:
    """A step to try, unless ``excuse`` says why not.

    Attributes:
        unweighted: It gets the edges without their weights.
        for_nll: It is fitted for NLL in place of the objective.
    """

    step: Step
    excuse: str | None = None
    unweighted: bool = False
    for_nll: bool = False

    @property
    def variant(self) -> str | None:
        flags = {"unweighted": self.unweighted, "fitted for NLL": self.for_nll}
        return ", ".join(name for name, is_set in flags.items() if is_set) or None


def checked_methods(names: Sequence[str]) -> list[str]:
    """The ``names``, if each is for a slot that ``compare`` fills."""
    return [method_of(SLOTS, name, "`methods`").name for name in dict.fromkeys(names)]


def rivals_for(slot: str, named: Sequence[str], problem: Problem, val_nodes: int) -> list[Rival]:
    """The baseline, and then the ``named`` methods, or else all that are quick enough."""
    regression, leaders = problem.kind == "values", _LEADERS[slot]
    for name in named:
        check_labels(METHODS.get(name), regression=regression)
    unwanted = _NOT_BY_DEFAULT | ({"all_pairs"} if len(problem.nodes) > _ALL_PAIRS_NODES else set())
    quick = [m.name for m in METHODS.entries().values() if not unwanted & {m.name, *m.traits}]
    baseline = next(name for name in leaders if _suits(METHODS.get(name), regression))
    others = [METHODS.get(name) for name in named or quick if name != baseline]
    others = [method for method in others if method.slot == slot and _suits(method, regression)]
    others.sort(key=lambda m: leaders.index(m.name) if m.name in leaders else len(leaders))
    if named or val_nodes >= FEW_LABELS:
        rivals = [Rival(Step(method)) for method in others]
    else:
        rivals = [_with_few_labels(method) for method in others]
    if slot == "refine" and problem.graph is not None and problem.graph.weights is not None:
        weighing = [r for r in rivals if WEIGHTED in r.step.method.traits and not r.excuse]
        rivals += [replace(rival, unweighted=True) for rival in weighing]
    return [Rival(Step(METHODS.get(baseline))), *rivals]


def _with_few_labels(method: Method) -> Rival:
    if method.name not in _WITH_FEW_LABELS:
        excuse = "With few labels only the likeliest methods are tried; name it in `methods`."
        return Rival(Step(method), excuse)
    defaults = default_options(method.function) if len(method.space) > 1 else {}
    return Rival(Step(method, {name: defaults[name] for name in method.space if name in defaults}))


def _suits(method: Method, regression: bool) -> bool:
    try:
        check_labels(method, regression=regression)
    except InputError:
        return False
    return True
