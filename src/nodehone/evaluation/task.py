"""What tasks and analyses declare."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from nodehone.core.chain import Chain, league_of
from nodehone.core.method import PREDICTION_SLOTS
from nodehone.core.options import Function
from nodehone.core.registry import Registry
from nodehone.core.types import Options
from nodehone.data.splitting import SplitKind
from nodehone.evaluation.schema import Experiment
from nodehone.models.declaration import Recipe

F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class ChainSetup:
    """A chain on a backbone's recipe and a kind of split: what a task accepts and ranks."""

    chain: Chain
    recipe: Recipe
    split: SplitKind
    options: Options = field(default_factory=dict)  # the task's own keys


def league_by_labels(setup: ChainSetup) -> str:
    return league_of(setup.chain)


def _as_written(chain: Chain, regression: bool) -> Chain:
    return chain


@dataclass(frozen=True)
class Task:
    """``evaluate(bench, **keys)`` fits and scores one chain in every cell of one backbone.

    Its keywords are the keys that ``schema`` adds to an experiment.

    Attributes:
        slots: The slots that a chain may fill, in order.
        metrics: Those that leaderboard files show, the main one first.
        recipe: The default recipe; ``regression_recipe`` is that for data with values as labels.
        league: Names the group within which a setup is ranked.
        check: Raises an ``InputError`` for a setup that the task refuses.
        needs: Inputs that the task itself reads, such as ``embeddings`` or ``backbone``.
        complete: Adds the steps that a chain implies, given whether the labels are values.
        shares_steps: Whether leading refiners and calibrators are fitted as their own tasks do.
    """

    name: str
    evaluate: Callable[..., None]
    slots: tuple[str, ...]
    metrics: tuple[str, ...]
    recipe: str
    regression_recipe: str | None = None
    schema: type[Experiment] = Experiment
    league: Callable[[ChainSetup], str] = league_by_labels
    check: Callable[[ChainSetup, Any], None] | None = None
    needs: tuple[str, ...] = ()
    complete: Callable[[Chain, bool], Chain] = _as_written
    shares_steps: bool = True

    def default_options(self) -> Options:
        return self.schema.model_construct().task_options()

    def shown_metrics(self, objective: str | None) -> list[str]:
        """A task that ends in a prediction is ranked by the ``objective``."""
        leads = objective and self.slots[-1] in PREDICTION_SLOTS
        return list(dict.fromkeys([str(objective), *self.metrics] if leads else self.metrics))


@dataclass(frozen=True)
class Analysis:
    """``function(bench, **options)`` stores curves, once for each trained backbone.

    With ``reads_methods`` it runs after the experiment's methods, and can apply them as fitted.
    """

    name: str
    function: Callable[..., None]
    reads_methods: bool = False
    needs: tuple[str, ...] = ()


TASKS: Registry[Task] = Registry("task", "nodehone.evaluation.tasks")
ANALYSES: Registry[Analysis] = Registry("analysis", "nodehone.evaluation.analyses")


def task(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register the decorated function as a :class:`Task`."""

    def register(function: F) -> F:
        TASKS.add(name, Task(name, function, **declaration))
        return function

    return register


def analysis(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register the decorated function as an :class:`Analysis`."""

    def register(function: F) -> F:
        ANALYSES.add(name, Analysis(name, function, **declaration))
        return function

    return register
