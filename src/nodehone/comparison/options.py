"""What a user can set in a comparison, and the methods that follow from it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

from nodehone.conformal.chains import check_labels, suits
from nodehone.core.chain import Step
from nodehone.core.method import METHODS, UNTOUCHED, Method, method_of
from nodehone.core.options import default_options
from nodehone.core.policy import NO_POLICY, Policy
from nodehone.core.problem import Problem
from nodehone.core.promise import Sampled
from nodehone.core.traits import Trait
from nodehone.core.types import Count, OpenFraction, Positive, TrialCount
from nodehone.pipeline.objectives import GoalName

SLOTS = ("refine", "calibrate", "score")
FEW_LABELS = 200  # validation labels; with fewer, each further rival costs more than it may bring
_TRIALS, _FEWEST_TRIALS, _SCORE_TRIALS = 250, 25, 40
_FULL_SEARCH_STEP = 5e8  # five times the step of ogbn-arxiv
_ALL_PAIRS_NODES = 20_000


@dataclass(frozen=True)
class CompareOptions:
    """See :func:`nodehone.compare`. None leaves a choice to the data."""

    methods: Sequence[str]
    policy: Policy = NO_POLICY
    _: KW_ONLY
    trials: TrialCount | None
    seconds: Positive | None
    miscoverage: OpenFraction
    seed: Count
    objective: GoalName | None
    classwise: bool | None
    max_error: OpenFraction
    sampled: Sampled

    def trials_for(self, slot: str, step_size: int) -> int:
        """A search makes √trials runs, so on a huge graph their number falls as its size grows."""
        planned = max(int(_TRIALS * min(_FULL_SEARCH_STEP / step_size, 1) ** 2), _FEWEST_TRIALS)
        trials = self.trials or planned
        return min(trials, _SCORE_TRIALS) if slot == "score" else trials


@dataclass(frozen=True)
class Rival:
    """A step to try, unless ``skip_reason`` says why not.

    Attributes:
        unweighted: It gets the edges without their weights.
        for_nll: It is fitted for NLL in place of the objective.
    """

    step: Step
    skip_reason: str | None = None
    unweighted: bool = False
    for_nll: bool = False

    @property
    def variant(self) -> str | None:
        flags = {"unweighted": self.unweighted, "fitted for NLL": self.for_nll}
        return ", ".join(name for name, is_set in flags.items() if is_set) or None

    def has(self, trait: Trait) -> bool:
        return trait in self.step.method.traits


def checked_methods(names: Sequence[str]) -> list[str]:
    """The ``names``, if each is for a slot that ``compare`` fills."""
    return [method_of(SLOTS, name, "`methods`").name for name in dict.fromkeys(names)]


def rivals_with(trait: Trait) -> list[Rival]:
    return [Rival(Step(m)) for m in METHODS.entries().values() if trait in m.traits]


def rivals_for(slot: str, named: Sequence[str], problem: Problem, val_nodes: float) -> list[Rival]:
    """The baseline, and then the ``named`` methods, or else all that are quick enough."""
    regression = problem.target.is_values
    for name in named:
        check_labels(METHODS.get(name), regression=regression)
    usable = [m for m in METHODS.entries().values() if m.slot == slot and suits(m, regression)]
    baseline = next((m for m in usable if Trait.BASELINE in m.traits), METHODS.get(UNTOUCHED))
    unwanted = {
        Trait.SLOW,
        Trait.ABLATION,
        *[Trait.ALL_PAIRS] * (problem.num_nodes > _ALL_PAIRS_NODES),
    }
    wanted = map(METHODS.get, named) if named else (m for m in usable if not unwanted & {*m.traits})
    others = [method for method in wanted if method in usable and method is not baseline]
    others.sort(key=lambda method: -method.priority)
    is_few = not named and val_nodes < FEW_LABELS
    rivals = [_with_few_labels(method) if is_few else Rival(Step(method)) for method in others]
    if slot == "refine" and not problem.has_model:
        reason = "It refines a model's predictions, and none were given."
        rivals = [r if r.step.method.learns else Rival(r.step, reason) for r in rivals]
    if slot == "refine" and problem.graph is not None and problem.graph.weights is not None:
        weighing = [r for r in rivals if r.has(Trait.WEIGHTED) and not r.skip_reason]
        rivals += [replace(rival, unweighted=True) for rival in weighing]
    return [Rival(Step(baseline)), *rivals]


def _with_few_labels(method: Method) -> Rival:
    if Trait.FEW_LABELS not in method.traits:
        reason = "With few labels only the likeliest methods are tried; name it in `methods`."
        return Rival(Step(method), reason)
    defaults = default_options(method.function) if len(method.space) > 1 else {}
    return Rival(Step(method, {name: defaults[name] for name in method.space if name in defaults}))
