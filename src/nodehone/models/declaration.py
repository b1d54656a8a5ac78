"""What backbones and recipes declare. Nothing here imports torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from nodehone.core.errors import InputError
from nodehone.core.options import Function, checked_options, declared_options, default_options
from nodehone.core.registry import Registry
from nodehone.core.types import NonNegative, Options, Positive, PositiveCount

F = TypeVar("F", bound=Function)

Overrides = Callable[[str, str], Options]


@dataclass(frozen=True)
class Backbone:
    """``build(features, outputs, **options)`` returns an untrained torch module.

    That is a :class:`~nodehone.models.network.Network`, or any module called as
    ``module(x, edge_index)``.

    Attributes:
        recipe: The recipe it gets when the config names none; by default, the task's.
        settings: Given the names of the recipe and the data set, the options that differ from
            the defaults.
        trainer: For a backbone made of parts that train apart. ``trainer(training, train)`` runs
            the recipe on each as ``train(training)``, and returns the whole.
        check: Given all options and their place in the config, refuses those that conflict.
        regression_recipe: Takes the place of ``recipe`` where the labels are values.
        gradients: Whether its output can be differentiated, as most recipes and some methods need.
        follows_recipe: Whether a recipe's settings, such as its width, replace the defaults of
            ``build``.
        batches: Whether its option ``batch_size`` asks the recipe to train on batches.
        stands_for: For a name that means another backbone on each data set, gives that one's name.
    """

    name: str
    build: Function
    recipe: str | None = None
    settings: Overrides | None = None
    trainer: Function | None = None
    check: Callable[[Options, str], None] | None = None
    regression_recipe: str | None = None
    gradients: bool = True
    follows_recipe: bool = False
    batches: bool = False
    stands_for: Callable[[str], str] | None = None

    def own_recipe(self, *, regression: bool) -> str | None:
        return (regression and self.regression_recipe) or self.recipe


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The options of every recipe that descends a gradient, with the Planetoid literature's values.

    ``normalize`` scales each row of features to sum to 1. Without ``patience``, all epochs run.
    """

    learning_rate: Positive = 0.01
    weight_decay: NonNegative = 5e-4
    epochs: PositiveCount = 1000
    patience: PositiveCount | None = 100
    normalize: bool = True
    optimizer: Literal["adam", "rmsprop"] = "adam"


@dataclass(frozen=True)
class Recipe:
    """``train(training, **options)`` returns a :class:`~nodehone.models.training.Trained`.

    Attributes:
        settings: Given the names of the backbone and the data set, the options that differ from
            the defaults. The backbone's own settings win over these, and so do its defaults
            unless it ``follows_recipe``.
        schedule: If it takes the options of :class:`Schedule`, its own defaults for them.
        exposed: Whether training sees a draw of the experiment's corruption.
        regression: Whether it fits values instead of classes.
        only_for: The backbones that it can fit, if it is not by gradient descent.
        batches: Whether it can train on batches, as it cannot if its loss reads all nodes at once.
    """

    name: str
    train: Function
    settings: Overrides | None = None
    schedule: Options | None = None
    exposed: bool = False
    regression: bool = False
    only_for: tuple[str, ...] = ()
    batches: bool = False


BACKBONES: Registry[Backbone] = Registry("backbone", "nodehone.models.backbones")
RECIPES: Registry[Recipe] = Registry("recipe", "nodehone.models.recipes")


def backbone(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register the decorated function as a :class:`Backbone`."""

    def register(function: F) -> F:
        BACKBONES.add(name, Backbone(name, function, **declaration))
        return function

    return register


def recipe(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register the decorated function as a :class:`Recipe`."""

    def register(function: F) -> F:
        RECIPES.add(name, Recipe(name, function, **declaration))
        return function

    return register


def model_options(
    backbone: Backbone, recipe: Recipe, dataset: str, given: Mapping[str, Any], where: str
) -> Options:
    """Every option of the pair: the recipe's values, then the backbone's, then the user's."""
    if not (backbone.name in recipe.only_for if recipe.only_for else backbone.gradients):
        raise InputError(
            f'{where}.recipe is "{recipe.name}", which cannot train {backbone.name}; leave it out.'
        )
    functions = (backbone.build, recipe.train, *[Schedule] * (recipe.schedule is not None))
    settings = {
        **(recipe.schedule or {}),
        **(recipe.settings(backbone.name, dataset) if recipe.settings else {}),
        **({} if backbone.follows_recipe else default_options(backbone.build)),
        **(backbone.settings(recipe.name, dataset) if backbone.settings else {}),
    }
    options = {
        **default_options(*functions),
        **{name: settings[name] for name in declared_options(*functions) if name in settings},
        **checked_options(given, *functions, where=where, beside=("label", "recipe", "search")),
    }
    if backbone.batches and options["batch_size"] and not recipe.batches:
        able = ", ".join(name for name, each in RECIPES.entries().items() if each.batches)
        raise InputError(
            f"{where}.batch_size is set, but the recipe {recipe.name} needs all nodes at once; "
            f"leave it out, or choose one of {able}."
        )
    if backbone.check:
        backbone.check(options, where)
    return options
