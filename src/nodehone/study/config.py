"""The one place where a config is validated, before any job runs."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from annotated_types import MinLen
from pydantic import AfterValidator, BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from nodehone.core.credentials import redacted, withhold
from nodehone.core.errors import ConfigError, InputError, suggestion, unknown_choice
from nodehone.core.options import advice
from nodehone.core.plugins import load_plugins
from nodehone.evaluation.schema import Experiment, Section, Text
from nodehone.evaluation.task import TASKS
from nodehone.study.config_file import MIRROR_VARIABLE
from nodehone.study.design import Design, check_distinct, design_of
from nodehone.study.job import Locations

M = TypeVar("M", bound=BaseModel)
MAX_JOBS = 250_000  # Snakemake takes minutes, and gigabytes, just to plan so many
_HAS_PASSWORD = re.compile(r"(\w+://)?+[^/]*:.*@")
_CLEAR_LOGIN = re.compile(r"https?://[^][/?#\\]*@[^@]*", re.IGNORECASE)


def _plain_path(path: str) -> str:
    if "{" in path or "}" in path:
        raise ValueError("Snakemake reads braces in a path as wildcards; choose another folder")
    return path


class Config(Section):
    """Each experiment is checked later, against its task's schema."""

    results_dir: Annotated[Text, AfterValidator(_plain_path)] = "results"
    downloads_dir: Text | None = None
    data_mirror: Text | None = None
    device: Literal["cpu", "cuda"] = "cpu"
    fork_server: bool = True
    plugins: list[Text] = Field([])
    experiments: Annotated[list[dict[str, Any]], MinLen(1)]


@dataclass(frozen=True)
class Study:
    """A validated config. Neither ``locations`` nor ``fork_server`` changes a result."""

    locations: Locations
    device: str
    designs: list[Design]
    fork_server: bool = True


def load_study(config: Mapping[str, Any], origin: str = "config") -> Study:
    """Validate and coerce ``config``. Errors start with ``origin``, the name of its file."""
    try:
        return _study(config)
    except InputError as error:
        raise ConfigError(redacted(f"{origin}: {error}")) from None


def _study(raw: Mapping[str, Any]) -> Study:
    config = _validated(Config, raw, "")
    load_plugins(config.plugins)
    designs = [_design(entry, f"experiments[{n}]") for n, entry in enumerate(config.experiments)]
    check_distinct([design.experiment.name for design in designs], "experiments", key="name")
    _check_size(designs)
    results = os.path.normpath(Path(config.results_dir).expanduser())
    mirror = config.data_mirror or os.environ.get(MIRROR_VARIABLE) or None
    if mirror and _HAS_PASSWORD.match(mirror) and not _CLEAR_LOGIN.fullmatch(mirror):
        # A piece of the password would be taken for the host or the path, and be quoted as such.
        raise InputError(
            f"data_mirror (or {MIRROR_VARIABLE}) has a login that cannot be told from the rest; "
            "begin with https:// or http://, and write / ? # [ ] \\ in the password as "
            "%2F %3F %23 %5B %5D %5C, and @ in the path as %40."
        )
    locations = Locations(
        results=results,
        downloads=str(Path(config.downloads_dir or Path(results, "downloads")).expanduser()),
        mirror=mirror and withhold(os.path.expanduser(mirror)),  # noqa: PTH111 (Path mangles URLs)
        plugins=config.plugins,
    )
    return Study(locations, config.device, designs, config.fork_server)


def _check_size(designs: list[Design]) -> None:
    def jobs(design: Design) -> int:
        backbones = sum(data.splits * len(data.models) for data in design.data)
        each = 2 + len(design.chains) + len(design.analyses)  # after training and predicting
        return backbones * design.experiment.seeds * each

    if (total := sum(map(jobs, designs))) > MAX_JOBS:
        raise InputError(
            f"experiments come to {total:,} jobs, but the limit is {MAX_JOBS:,}; lower `splits` or "
            f'`seeds` in "{max(designs, key=jobs).experiment.name}", or run it in parts.'
        )


def _design(entry: Mapping[str, Any], where: str) -> Design:
    if "task" not in entry:
        _validated(Experiment, entry, where)  # says whether the key is missing or misspelt
    task = TASKS.get(str(entry["task"]), f"{where}.task")
    return design_of(_validated(task.schema, entry, where), task, where)


def _validated(model: type[M], raw: Mapping[str, Any], where: str) -> M:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        # A misspelt key also makes the right one go missing; the misspelling is the news.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise _explained(first, model, where) from None


def _explained(details: ErrorDetails, model: type[BaseModel], parent: str) -> InputError:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in details["loc"])
    where = (parent + "".join(steps)).removeprefix(".")
    found = details["input"]
    match details["type"]:
        case "extra_forbidden":
            key = details["loc"][-1]
            return InputError(f"{where} is not a key; {suggestion(key, model.model_fields)}")
        case "missing":
            return InputError(f"{where} is missing; add it.")
        case "literal_error" if len(details["loc"]) == 1:
            choices = get_args(model.model_fields[str(details["loc"][0])].annotation)
            optional = type(None) in choices
            return unknown_choice(where, found, get_args(choices[0]) if optional else choices)
        case "list_type":
            return InputError(f"{where} is {found!r}; it should be a list, such as [{found}].")
        case "too_short" | "string_too_short":
            return InputError(f"{where} is empty; fill it in.")
        case "model_type":
            return InputError(f"{where} is {found!r}; it should be a name or a mapping.")
    return InputError(f"{where} is {found!r}; {advice(details['msg'])}")
