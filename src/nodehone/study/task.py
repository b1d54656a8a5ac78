"""What tasks and analyses declare."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from nodehone.core.chain import Chain
from nodehone.core.options import Function
from nodehone.core.registry import Registry
from nodehone.core.types import Options
from nodehone.data.splitting import SplitKind
from nodehone.models.declaration import Recipe
from nodehone.study.schema import Experiment

F = TypeVar("F", bound=Function)

STANDARD_LEAGUE = "standard"


@dataclass(frozen=True)
class Entrant:
    """A chain on a backbone's recipe and a kind of split: what a task accepts and ranks."""

    chain: Chain
    recipe: Recipe
    split: SplitKind
    options: Options = field(default_factory=dict)  # the task's own keys


def league_by_labels(entrant: Entrant) -> str:
    """Training labels are an advantage, so chains that read them are ranked apart."""
    reads = any("train" in step.roles for step in entrant.chain)
    return "reads training labels" if reads else STANDARD_LEAGUE


@dataclass(frozen=True)
class Task:
    """``evaluate(bench, **keys)`` fits and scores one chain in every cell of one backbone.

    Its keywords are the keys that ``schema`` adds to an experiment.

    Attributes:
        stages: The stages that a chain may have, in order.
        metrics: Those that leaderboard files show, the main one first.
        recipe: The default recipe; ``regression_recipe`` is that for data with values as labels.
        league: Names the group within which an entrant is ranked.
        check: Raises an ``InputError`` for an entrant that the task refuses.
        needs: Inputs that the task itself reads, such as ``embeddings`` or ``backbone``.
    """

    name: str
    evaluate: Callable[..., None]
    stages: tuple[str, ...]
    metrics: tuple[str, ...]
    recipe: str
    regression_recipe: str | None = None
    schema: type[Experiment] = Experiment
    league: Callable[[Entrant], str] = league_by_labels
    check: Callable[[Entrant, Any], None] | None = None
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Analysis:
    """``function(bench, **options)`` stores curves, once for each trained backbone.

    With ``reads_methods`` it runs after the experiment's methods, and can apply them as fitted.
    """

    name: str
    function: Callable[..., None]
    reads_methods: bool = False
    needs: tuple[str, ...] = ()


TASKS: Registry[Task] = Registry("task", "nodehone.study.tasks")
ANALYSES: Registry[Analysis] = Registry("analysis", "nodehone.study.analyses")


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
