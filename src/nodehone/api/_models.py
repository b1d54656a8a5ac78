"""Reading the predictions of several models of the same nodes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.problem import Problem
from nodehone.data.readers.formats import is_path
from nodehone.data.readers.given import read_problems
from nodehone.data.readers.sources import Given

_MOST_MODELS = 20


def named_models(predictions: Any) -> dict[str, Any]:
    """Each model's predictions by its name. Files in a list are named after themselves."""
    if isinstance(predictions, Mapping) and not _holds_rows(predictions):
        return {str(name): each for name, each in predictions.items()}
    if not (
        isinstance(predictions, list | tuple) and predictions and all(map(is_path, predictions))
    ):
        predictions = [predictions]
    if len(predictions) == 1:
        return {Path(predictions[0]).name if is_path(predictions[0]) else "model": predictions[0]}
    for naming in (lambda path: Path(path).stem, lambda path: Path(path).name, str):
        if len(named := {naming(path): path for path in predictions}) == len(predictions):
            return named
    raise InputError("`predictions` names a file twice; name each model's file once.")


def _holds_rows(mapping: Mapping[Any, Any]) -> bool:
    """Whether it maps nodes to their rows. No comparison is possible on as few nodes as models."""
    if not mapping:
        raise InputError("`predictions` is empty; pass a path, an array or a DataFrame.")
    first = next(iter(mapping.values()))
    return len(mapping) > _MOST_MODELS and not is_path(first) and np.ndim(first) < 2


def read_models(given: Given, models: Mapping[str, Any], notes: list[str]) -> dict[str, Problem]:
    """A problem for each model. They must have the same nodes and classes, and share one graph."""
    read: list[Problem] = []
    try:
        for problem in read_problems(given, models.values(), None):
            read.append(problem)
    except InputError as error:
        if len(models) == 1:
            raise
        raise InputError(f'With the model "{list(models)[len(read)]}": {error}') from error
    problems, first_name, first = dict[str, Problem](), next(iter(models)), read[0]
    for name, problem in zip(models, read, strict=True):
        if (
            problem is not first and problem.names != first.names
        ) or problem.classes != first.classes:
            differing = "nodes" if problem.classes == first.classes else "classes"
            raise InputError(
                f'The models "{first_name}" and "{name}" have different {differing}; give each '
                "a row for every node, and a column for every class."
            )
        shared: dict[str, Any] = {"graph": first.graph, "features": first.features}
        problems[name] = replace(problem, notes=[*problem.notes, *notes], **shared)
    return problems
