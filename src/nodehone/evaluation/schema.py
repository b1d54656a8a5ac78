"""The shape of an experiment. :mod:`nodehone.study.config` checks the names in it."""

from typing import Annotated, Any

from annotated_types import Ge, Le, MinLen
from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from nodehone.core.types import NonNegative, Options, TrialCount
from nodehone.pipeline.objectives import ObjectiveName
from nodehone.pipeline.samplers import Sampler


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


Text = Annotated[str, MinLen(1)]
HowMany = Annotated[int, Ge(1), BeforeValidator(_not_boolean)]
Trials = Annotated[TrialCount, BeforeValidator(_not_boolean)]


class Section(BaseModel):
    """A mapping in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Choice(Section):
    """A name, or a mapping of the name, a ``label`` for results, and options."""

    model_config = ConfigDict(extra="allow")

    name: Text
    label: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @property
    def options(self) -> Options:
        return dict(self.model_extra or {})


class DatasetChoice(Choice):
    """``split`` and ``splits`` overrule the experiment's for this data set."""

    split: Choice | None = None
    splits: HowMany | None = None


class Range(Section):
    low: float
    high: float
    log: bool = False


def _list_or_range(value: Any) -> Any:
    """Pydantic would name both members of the union in its message."""
    if isinstance(value, dict) and {"low", "high"} <= value.keys() <= Range.model_fields.keys():
        return Range(**value)
    if isinstance(value, Range) or (isinstance(value, list) and value):
        return value
    raise ValueError("it should be a list of values, or a mapping of low, high and perhaps log")


class BackboneSearch(Section):
    """``objective`` defaults to the experiment's."""

    space: Annotated[
        dict[str, Annotated[list[Any] | Range, BeforeValidator(_list_or_range)]], MinLen(1)
    ]
    trials: Trials = 20
    objective: ObjectiveName | None = None


class BackboneChoice(Choice):
    recipe: Text | None = None
    search: BackboneSearch | None = None


class CorruptionChoice(Section):
    """``severities`` defaults to the corruption's own ladder."""

    model_config = ConfigDict(extra="allow")

    kind: Text = "gaussian"
    severities: Annotated[list[NonNegative], MinLen(1)] | None = None
    draws: Annotated[HowMany, Le(10_000)] = 3

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, value: Any) -> Any:
        if value is None:
            return {"kind": "none"}
        return {"kind": value} if isinstance(value, str) else value


class Experiment(Section):
    """The keys of every task. A task's subclass changes defaults and adds keys of its own."""

    name: Text
    task: Text
    datasets: Annotated[list[DatasetChoice], MinLen(1)]
    methods: Annotated[list[Choice], MinLen(1)]
    split: Choice = Choice(name="random")
    splits: HowMany | None = None
    seeds: HowMany = 3
    backbones: Annotated[list[BackboneChoice], MinLen(1)] = [BackboneChoice(name="mlp")]
    corruption: CorruptionChoice = CorruptionChoice(kind="none")
    objective: ObjectiveName | None = None
    trials: Trials = 250
    sampler: Sampler = "rustuna"
    analyses: list[Choice] = []
    focus: Text | None = None

    def task_options(self) -> Options:
        """The keys that the task's subclass added. They are part of each evaluation's identity."""
        return self.model_dump(mode="json", exclude=set(Experiment.model_fields))
