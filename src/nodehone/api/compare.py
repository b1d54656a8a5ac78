"""``nodehone.compare``."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from nodehone.api._sources import (
    NodeResults,
    checked_sources,
    is_data,
    labels_of_data,
    mask_of,
    names_of,
    node_results,
)
from nodehone.core.errors import InputError
from nodehone.core.method import method_of
from nodehone.core.options import checked_options
from nodehone.core.plugins import load_plugins
from nodehone.core.types import Count, OpenFraction, Positive, PositiveCount
from nodehone.data.readers.formats import is_path
from nodehone.data.readers.predictions import Kind
from nodehone.report.advice import summary
from nodehone.store.database import DATABASE, open_database
from nodehone.store.fitted_chain import CHAIN, FittedChain
from nodehone.store.recommendation import EXPERIMENTS, PREDICTIONS, Recommendation
from nodehone.study.compare.arena import Arena
from nodehone.study.compare.problem import Sources, read_problem
from nodehone.study.compare.recommend import Progress, Terms, recommend, store_advice
from nodehone.study.compare.roles import divide
from nodehone.study.compare.verdicts import PREDICTIONS_CSV, check_outputs

REPORT = "report.html"


@dataclass(frozen=True, eq=False)
class Comparison(NodeResults):
    """The recommended chain's output, and the evidence for it. Print it for a summary.

    Attributes:
        recommendation: The chain's name, its ``gain`` from ``gain_low`` to ``gain_high``, other
            figures on the test nodes, and the ``warnings`` and ``notes``.
        candidates: Every method's figures, one row each.
        chain: For :func:`nodehone.apply`; ``chain.write(path)`` saves it.
    """

    recommendation: Recommendation
    candidates: pd.DataFrame = field(repr=False)
    chain: FittedChain = field(repr=False)

    def __str__(self) -> str:
        return summary(self.recommendation)


def compare(
    predictions: Any,
    edges: Any,
    labels: Any = None,
    *,
    out: str | Path | None = None,
    train: Any = None,
    features: Any = None,
    kind: Kind | None = None,
    classes: Sequence[Any] = (),
    methods: Sequence[str] = (),
    miscoverage: float = 0.1,
    trials: int = 250,
    seconds: float = 300,
    seed: int = 0,
    plugins: Iterable[str | Path] = (),
    progress: Progress | None = None,
) -> Comparison:
    """Recommend a refiner, a calibrator and a conformal score for a model's predictions.

    Each input may be a path, an array, a tensor or a DataFrame.

    Args:
        predictions: Logits, log-probabilities or probabilities, a row for each node.
        edges: [2, E], or two columns of node ids, or a PyG ``Data``. That also gives
            ``features``, ``train`` (its ``train_mask``) and ``labels`` (its ``y``, less the
            ``test_mask`` if it has a ``val_mask`` too), unless they are passed.
        labels: [N] with -1 for none; or ids and labels, as two columns, a Series or a dict.
        out: A folder for the database, the predictions, the report and the fitted chain.
        train: The nodes that the model was trained on, as ids or a mask.
        features: A row for each node, for the methods that read features.
        kind: What the predictions are, if that should not be inferred.
        classes: The classes' names, in the order of the columns.
        methods: Those to try. By default, all that are neither slow nor an ablation.
        miscoverage: The share of nodes whose set may miss the true class.
        trials: How many settings each refiner may try.
        seconds: The time budget for all methods. If it binds, results depend on the machine.
        seed: Decides how the labelled nodes are divided, and every search.
        plugins: Python files that register further methods.
        progress: Called with what is starting, the number of steps done, and their total.
    """
    given = {"miscoverage": miscoverage, "trials": trials, "seconds": seconds, "seed": seed}
    options = checked_options(given, _options, where="compare")
    seed = options.pop("seed")
    load_plugins(plugins)
    terms = Terms(
        [method_of(EXPERIMENTS, n, "`methods`").name for n in names_of(methods)], **options
    )
    tell = progress or (lambda *_: None)
    folder = None if out is None else Path(out).expanduser()
    if folder is not None:
        outputs = (DATABASE, PREDICTIONS, PREDICTIONS_CSV, CHAIN, REPORT)
        check_outputs(folder, outputs, (predictions, edges, labels, train, features))

    notes: list[str] = []
    if is_data(edges):
        labels = labels_of_data(edges, notes) if labels is None else labels
        train = mask_of(edges, "train") if train is None else train
    for name, source in {"edges": edges, "labels": labels}.items():
        if source is None:
            raise InputError(f"{name} is None; pass a path, an array or a DataFrame.")
    tell("reading", 0, 0)
    sources = Sources(predictions, edges, labels, train, features, kind, classes)
    problem = read_problem(checked_sources(sources))
    problem = replace(problem, notes=[*problem.notes, *notes])
    split = divide(problem, seed)

    with tempfile.TemporaryDirectory() if folder is None else nullcontext(folder) as results:
        names = (_label(edges, "graph"), _label(predictions, "model"))
        arena = Arena(problem, split, Path(results), seed, *names)
        advice = recommend(arena, terms, tell)
        recommendation = advice.recommendation
        if folder is not None:
            tell("writing", 0, 0)
            recommendation = store_advice(advice, arena, terms)
            _write_report(folder)
    candidates = pd.DataFrame(map(vars, advice.candidates))
    results_by_node = node_results(advice.verdicts, predictions)
    return Comparison(*results_by_node, recommendation, candidates, advice.chain)


def _options(
    *, miscoverage: OpenFraction, trials: PositiveCount, seconds: Positive, seed: Count
) -> None:
    """Declares what :func:`compare` accepts."""


def _label(source: Any, otherwise: str) -> str:
    return Path(source).name if is_path(source) else otherwise


def _write_report(folder: Path) -> None:
    from nodehone.report.html.page import write_report  # matplotlib is slow to import

    with open_database(folder) as connection:
        write_report(connection, folder / REPORT)
