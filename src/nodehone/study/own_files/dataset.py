"""A data set made from the user's own files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.options import options_for
from nodehone.core.problem import Problem
from nodehone.core.roles import Split
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.graphs import sources_of
from nodehone.data.readers.limits import within_memory
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given
from nodehone.data.source import Size
from nodehone.study.own_files.npz import load_npz

_SEPARATE = ("edges_file", "features_file", "labels_file")
# The keys of a data set's config entry that name files.
FILE_KEYS = ("file", *_SEPARATE, "links_file")

Texts = list[str | int] | str | int


def files_among(options: dict[str, Any]) -> dict[str, Path]:
    """Take the files out of a config entry. Each of several edge files is a relation."""
    named = {key: options.pop(key) for key in FILE_KEYS if key in options}
    if isinstance(named.get("edges_file"), list):
        relations = sources_of(list(map(str, named.pop("edges_file"))))
        named |= {f"edges_file/{name}": path for name, path in relations.items()}
    return {key: Path(str(path)).expanduser() for key, path in named.items()}


def describe_own(files: Mapping[str, Path], **options: Any) -> tuple[Size, int]:
    """The size and the number of supplied splits. A faulty file is named before any job starts."""
    keys = {key.partition("/")[0] for key in files}
    if keys != {"file"} and keys - {"links_file"} != set(_SEPARATE):
        raise InputError(
            f"it names {', '.join(files)}; give either `file`, or all of {', '.join(_SEPARATE)}."
        )
    dataset = _read(files, **options)[0]
    width, classes = dataset.features.shape[1], len(dataset.target.classes)
    size = Size(dataset.num_nodes, dataset.graph.num_edges, width, classes)
    return size, len(dataset.supplied.get("public", ()))


def load_own(
    files: Mapping[str, Path],
    *,
    regression: bool = False,
    directed: bool = False,
    columns: dict[str, Texts] | None = None,
    drop_unknown: bool = False,
    unlabelled: Texts | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read the files. The keywords are the options of the data set's config entry.

    What was read and assumed is printed, and so goes to the job's log.
    """
    dataset, problem = _read(files, **options_for(load_own, locals()))
    if problem:
        print(problem.summary, *problem.warnings, *problem.notes, sep="\n")
    return dataset


def own_names(
    files: Mapping[str, Path], **options: Any
) -> tuple[list[str] | None, list[str] | None]:
    """The ids of the data set's nodes and the names of its classes, in its order, if it has any."""
    problem = None if "file" in files else _read(files, **options)[1]
    return (problem.ids, list(problem.classes) or None) if problem else (None, None)


@within_memory()
def _read(
    files: Mapping[str, Path], *, regression: bool = False, directed: bool = False, **options: Any
) -> tuple[Dataset, Problem | None]:
    if "file" in files:
        return load_npz(files["file"], regression=regression, directed=directed), None
    sources: dict[str, Any] = {k.removesuffix("_file"): v for k, v in files.items() if "/" not in k}
    sources.setdefault("edges", {k.partition("/")[2]: v for k, v in files.items() if "/" in k})
    sources |= {"regression": regression, "directed": directed, "as_dataset": True}
    problem = read_problem(Given(None, **sources, options=ReadingOptions(**options)))
    dataset = Dataset.of(problem.features, problem.label_of_node, problem.graph)
    if problem.roles.keys() >= {"train", "stopped", "test"}:
        train, val, test = map(problem.role, ("train", "stopped", "test"))
        dataset.supplied["public"] = [Split(train, val, test)]
    return dataset, problem
