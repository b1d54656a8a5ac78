"""An experiment with every name looked up and every option checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nodehone.conformal.chains import check_labels
from nodehone.core.chain import Chain, parse_chain
from nodehone.core.errors import InputError, unknown_choice
from nodehone.core.options import checked_options, default_options
from nodehone.core.types import Options
from nodehone.data.corruption import CORRUPTIONS, Corruption
from nodehone.data.source import SOURCES, Size, Source
from nodehone.data.splitting import SPLITS, SplitKind
from nodehone.evaluation.schema import BackboneChoice, CorruptionChoice, DatasetChoice, Experiment
from nodehone.evaluation.task import ANALYSES, Analysis, ChainSetup, Task
from nodehone.models.declaration import BACKBONES, RECIPES, Backbone, Recipe, model_options
from nodehone.pipeline.objectives import objective_for
from nodehone.study.backbone_search import checked_search
from nodehone.study.outside import KEY, OutsideModel
from nodehone.study.own_files.dataset import FILE_KEYS, describe_own, files_among, load_own
from nodehone.study.specs import BackboneSearchSpec

_DEFAULT_SPLITS = 3


@dataclass(frozen=True)
class ModelDesign:
    label: str
    backbone: Backbone
    recipe: Recipe
    options: Options
    search: BackboneSearchSpec | None = None


@dataclass(frozen=True)
class DataDesign:
    """``source`` is None for the user's own ``files``. Recipes adapt their models to the data."""

    label: str
    name: str
    source: Source | None
    files: dict[str, Path]
    options: Options
    size: Size
    split: SplitKind
    split_options: Options
    splits: int
    models: tuple[ModelDesign | OutsideModel, ...] = ()


@dataclass(frozen=True)
class NoiseDesign:
    corruption: Corruption
    options: Options
    severities: list[float]
    draws: int


@dataclass(frozen=True)
class Design:
    experiment: Experiment
    task: Task
    data: list[DataDesign]
    noise: NoiseDesign
    chains: dict[str, Chain]
    analyses: dict[str, tuple[Analysis, Options]]


def design_of(experiment: Experiment, task: Task, where: str) -> Design:
    """Resolve ``experiment``, or raise an ``InputError`` that names the key at fault."""
    data = []
    for number, choice in enumerate(experiment.datasets):
        design = _data(choice, experiment, f"{where}.datasets[{number}]", where)
        data.append(replace(design, models=_models(experiment, design, task, where)))
        objective_for(
            experiment.objective, design.size.target, f"{where}.objective, on {design.label},"
        )
    check_distinct([design.label for design in data], f"{where}.datasets")

    regression = all(design.size.target.is_values for design in data)
    chains = [
        parse_chain(
            choice.name,
            task.slots,
            choice.options,
            f"{where}.methods[{number}]",
            complete=lambda chain: task.complete(chain, regression),
        )
        for number, choice in enumerate(experiment.methods)
    ]
    labels = [c.label or "+".join(map(str.strip, c.name.split("+"))) for c in experiment.methods]
    check_distinct(labels, f"{where}.methods")
    if experiment.focus is not None and experiment.focus not in labels:
        raise unknown_choice(f"{where}.focus", experiment.focus, labels)
    for number, chain in enumerate(chains):
        _check_chain(chain, data, task, experiment, f"{where}.methods[{number}]")

    analyses = {}
    check_distinct([c.label or c.name for c in experiment.analyses], f"{where}.analyses")
    for number, named in enumerate(experiment.analyses):
        key = f"{where}.analyses[{number}]"
        analysis = ANALYSES.get(named.name, key)
        options = checked_options(named.options, analysis.function, where=key)
        analyses[named.label or named.name] = (analysis, options)

    noise = _noise(experiment.corruption, f"{where}.corruption")
    _check_outside(experiment, task, data, noise, where)
    return Design(experiment, task, data, noise, dict(zip(labels, chains, strict=True)), analyses)


def check_distinct(labels: Sequence[str], where: str, key: str = "label") -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise InputError(f'{where} holds "{label}" {count} times; give each its own `{key}`.')


def _data(choice: DatasetChoice, experiment: Experiment, where: str, parent: str) -> DataDesign:
    options = choice.options
    files = files_among(options)
    keys = (*DatasetChoice.model_fields, *FILE_KEYS)
    source = None
    if files:
        options = checked_options(options, load_own, where=where, beside=keys)
        try:
            size, public = describe_own(files, **options)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        supplied = {"public": public}
    else:
        source = SOURCES.get(choice.name, where)
        options = checked_options(options, source.load, where=where, beside=keys)
        size, supplied = _resized(source.size, options), dict(source.supplied)

    split = choice.split or experiment.split
    split_key = f"{where if choice.split else parent}.split"
    kind = SPLITS.get(split.name, split_key)
    split_options = checked_options(split.options, kind.function, where=split_key)
    if kind.check:
        kind.check(default_options(kind.function) | split_options, split_key)
    splits = choice.splits or experiment.splits
    if kind.supplied:
        available = supplied.get(kind.supplied, 0)
        if not available:
            raise InputError(
                f'{split_key} is "{kind.name}", but {choice.name} has none; use "random".'
            )
        if splits and splits > available:
            raise InputError(
                f"{where if choice.splits else parent}.splits is {splits}, but {choice.name} has "
                f"{available} {kind.name}; set it to {available}, or leave it out."
            )
        splits = splits or available
        if source and not source.exchangeable:
            kind = replace(kind, exchangeable=False)
    label, count = choice.label or choice.name, splits or _DEFAULT_SPLITS
    return DataDesign(label, choice.name, source, files, options, size, kind, split_options, count)


def _resized(size: Size, options: Options) -> Size:
    """A generated graph's options say how large it is."""
    degree = options.get("degree", 2 * size.edges / size.nodes)
    size = replace(size, **{key: value for key, value in options.items() if key in vars(size)})
    return replace(size, edges=round(size.nodes * degree / 2))


def _models(
    experiment: Experiment, data: DataDesign, task: Task, parent: str
) -> tuple[ModelDesign | OutsideModel, ...]:
    choices, regression = experiment.backbones, data.size.target.is_values
    default = task.regression_recipe if regression else task.recipe
    if default is None:
        raise InputError(
            f"{parent}.datasets holds {data.label}, whose labels are values, but the task "
            f"{task.name} needs classes; choose another data set."
        )
    repeated = {name for name, count in Counter(c.name for c in choices).items() if count > 1}
    models: list[ModelDesign | OutsideModel] = []
    for number, choice in enumerate(choices):
        where = f"{parent}.backbones[{number}]"
        if KEY in choice.options:
            if choice.search:
                raise InputError(f"{where} is only a file of predictions; leave out `search`.")
            models.append(OutsideModel.of(choice, data.name, where, regression=regression))
            continue
        backbone = BACKBONES.get(choice.name, where)
        usual = backbone.own_recipe(regression=regression) or default
        if backbone.stands_for:
            backbone = BACKBONES.get(backbone.stands_for(data.name))
        recipe = RECIPES.get(choice.recipe or usual, f"{where}.recipe")
        if recipe.regression != regression:
            raise InputError(
                f'{where}.recipe is "{recipe.name}", which does not suit the labels of '
                f'{data.label}; use "{default}".'
            )
        options_with = partial(_options_with, backbone, recipe, data.name, choice)
        options, search = options_with({}, where), None
        if choice.search:
            search = checked_search(
                choice.search,
                options_with,
                choice.options,
                data.size.target,
                experiment.objective,
                f"{where}.search",
            )
        qualified = choice.name in repeated and choice.recipe
        label = choice.label or (f"{choice.name}/{recipe.name}" if qualified else choice.name)
        models.append(ModelDesign(label, backbone, recipe, options, search))
    check_distinct([model.label for model in models], f"{parent}.backbones")
    return tuple(models)


def _options_with(
    backbone: Backbone,
    recipe: Recipe,
    dataset: str,
    choice: BackboneChoice,
    more: Options,
    where: str,
) -> Options:
    return model_options(backbone, recipe, dataset, choice.options | more, where)


def _check_outside(
    experiment: Experiment, task: Task, data: list[DataDesign], noise: NoiseDesign, parent: str
) -> None:
    for number, choice in enumerate(experiment.backbones):
        where = f"{parent}.backbones[{number}]"
        if KEY not in choice.options:
            continue
        if "backbone" in task.needs or noise.corruption.resplit or any(noise.severities):
            raise InputError(
                f"{where} is only a file of predictions, but this experiment must run the model on "
                "a changed graph; give the file an experiment on the clean data."
            )
        if len(data) > 1 and "{dataset}" not in choice.options[KEY]:
            raise InputError(
                f"{where} has one file for {len(data)} data sets; write {{dataset}} in its name."
            )
        for design in data:
            if isinstance(model := design.models[number], OutsideModel):
                model.check_splits(design.split, design.splits, experiment.seeds, where)


def _noise(choice: CorruptionChoice, where: str) -> NoiseDesign:
    corruption = CORRUPTIONS.get(choice.kind, f"{where}.kind")
    given = dict(choice.model_extra or {})
    options = checked_options(given, *corruption.functions, where=where, beside=vars(choice))
    severities = sorted(set(choice.severities or corruption.severities))
    if severities[-1] > corruption.max_severity:
        raise InputError(
            f"{where}.severities holds {severities[-1]:g}, but {corruption.name} goes no higher "
            f"than {corruption.max_severity:g}; lower it."
        )
    return NoiseDesign(corruption, options, severities, choice.draws)


def _check_chain(
    chain: Chain, data: list[DataDesign], task: Task, experiment: Experiment, where: str
) -> None:
    try:
        for design in data:
            whole = task.complete(chain, design.size.target.is_values)
            for step in whole:
                check_labels(step.method, regression=design.size.target.is_values)
            for model in design.models:
                setup = ChainSetup(whole, model.recipe, design.split, experiment.task_options())
                if task.check:
                    task.check(setup, experiment)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
