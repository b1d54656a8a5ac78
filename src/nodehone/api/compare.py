"""``nodehone.compare``."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from nodehone.api._given import NodeResults, given_of, names_of
from nodehone.api._models import named_models, read_models
from nodehone.api._output import graph_files, reserve_outputs
from nodehone.comparison.label_checks import check_labels
from nodehone.comparison.models import best_model, examined_models
from nodehone.comparison.node_files import NODE_FILES, OPTIONAL_FILES
from nodehone.comparison.options import CompareOptions, checked_methods
from nodehone.comparison.recommend import Progress
from nodehone.comparison.saving import READS, save
from nodehone.comparison.setup import Setup
from nodehone.conformal.decide import MAX_ERROR
from nodehone.core.errors import InputError
from nodehone.core.options import checked_options, options_for
from nodehone.core.plugins import load_plugins
from nodehone.core.policy import CostArgument, Outlook, Policy
from nodehone.core.promise import Sampled
from nodehone.core.threads import PROCESS_STATE
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.pyg import is_data, labels_of_data, mask_of
from nodehone.data.readers.reading import ColumnsArgument
from nodehone.pipeline.objectives import GoalName
from nodehone.report.recommendation import summary
from nodehone.store.database import DATABASE, open_database
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.recommendation import PREDICTIONS, RECOMMENDATION, Recommendation

REPORT = "report.html"
_OUTPUTS = (DATABASE, PREDICTIONS, RECOMMENDATION, REPORT, *NODE_FILES)


@dataclass(frozen=True, eq=False)
class Comparison(NodeResults):
    """The recommended chain's output, and the evidence for it. Print it for a summary.

    Attributes:
        recommendation: The chain's name, its ``gain`` from ``gain_low`` to ``gain_high``, other
            figures on the test nodes, and the ``warnings`` and ``notes``.
        candidates: Every method's figures and verdict, one row each.
        chain: For :func:`nodehone.apply`; ``chain.write(path)`` saves it.
    """

    recommendation: Recommendation
    candidates: pd.DataFrame = field(repr=False)
    chain: FittedChain = field(repr=False)

    @property
    def models(self) -> pd.DataFrame:
        """If several were compared, each one's chain, and its paired difference from the best."""
        return pd.DataFrame(map(vars, self.recommendation.models))

    @property
    def outlook(self) -> Outlook:
        """The expected hits within the budget, and the cost, before and after."""
        return self.recommendation.outlook

    def __str__(self) -> str:
        return summary(self.recommendation)


def compare(
    predictions: Any,
    edges: Any = None,
    labels: Any = None,
    *,
    out: str | Path | None = None,
    train: Any = None,
    stopped: Any = None,
    audit: Any = None,
    sampled: Sampled = "auto",
    label_weight: Any = None,
    label_time: Any = None,
    label_group: Any = None,
    features: Any = None,
    kind: Kind | None = None,
    classes: Sequence[Any] = (),
    columns: ColumnsArgument = None,
    drop_unknown: bool = False,
    unlabelled: Any = (),
    encoding: str | None = None,
    date_format: str | None = None,
    edge_weight: Any = None,
    edge_type: Any = None,
    node_type: Any = None,
    links: Any = None,
    directed: bool = False,
    regression: bool | None = None,
    cost: CostArgument = None,
    budget: int | None = None,
    positive: Any = None,
    objective: GoalName | None = None,
    classwise: bool | None = None,
    max_error: float = MAX_ERROR,
    methods: Sequence[str] = (),
    miscoverage: float = 0.1,
    trials: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    plugins: Iterable[str | Path] = (),
    progress: Progress | None = None,
    on_read: Callable[[str], None] | None = None,
) -> Comparison:
    """Recommend a refiner, a calibrator and a conformal score for a model's predictions.

    Each input may be a path, an array, a tensor or a DataFrame.

    Args:
        predictions: Logits, log-probabilities, probabilities or values, a row for each node. For
            several models, a dict of those by name, or a list of paths; the result is the best's.
            None if there is no model: the classes are then predicted from the graph and features.
        edges: [2, E], or two columns of node ids, or a PyG ``Data``. That also gives
            ``features``, ``train`` (its ``train_mask``) and ``labels`` (its ``y``, less the
            ``test_mask`` if it has a ``val_mask`` too), unless they are passed. For several
            relations, a list of paths, a dict by name, or a ``HeteroData``.
        labels: [N] with -1 for none; or ids and labels, as two columns, a Series or a dict.
        out: A folder for the database, the predictions, the report and the fitted chain. Without
            it nothing is written.
        train: The nodes that the model was trained on, as ids or a mask. Pass ``"none"`` if no
            label trained it, or if the predictions are out of fold. Without an answer, nothing
            is promised and no node is decided.
        stopped: Those that stopped its training early. If they can be spared, they calibrate
            nothing. A ``val_mask``, or `val` in a `split` column, marks them too.
        audit: Nodes that were drawn at random to be labelled. They alone set the thresholds, so
            the other labels may have been chosen in any way.
        sampled: How the labels were chosen: ``random``, ``by_class`` or ``by_attributes``. By
            default that is found from the predictions and the graph.
        label_weight: For each label, one over its node's chance of being labelled, on any scale.
        label_time: When each label became known, as a number or a date. No row sees a later one.
        label_group: Labels of one group, such as an account's, are held out together.
        features: A row for each node, for the methods that read features.
        kind: What the predictions are, if that should not be inferred.
        classes: The classes' names, in the order of the columns.
        columns: Which column has which role, as in ``{"label": "topic", "edges.source": 3}``.
        drop_unknown: Leave out the edges and labels of nodes that have no prediction.
        unlabelled: Labels that mean "no label", such as ``"unknown"``.
        encoding: That of the text files, if it is not Unicode or Windows-1252.
        date_format: ``day-first``, ``month-first`` or a format, if the labels' dates are ambiguous.
        edge_weight: One for each edge as listed, in place of a ``weight`` column or a ``Data``'s.
        edge_type, node_type: For each edge and each node, as PyG's ``to_homogeneous`` gives them.
            The predictions are the rows of type 0.
        links: Tables that tie nodes to things that they share, as in ``account,card,ip``.
        directed: Keep the edges' direction, for the methods that read it.
        regression: Whether the predictions are values, if that should not be inferred.
        cost: As in ``{"missed": 10, "false_alarm": 1}``. Each node's ``prediction`` is then the
            class of least expected cost.
        budget: How many nodes you can review. The summary says how many hits to expect there.
        positive: The class that must not be missed. By default, the rare one of two.
        objective: What a refiner must improve. By default ``roc_auc`` for two uneven classes,
            ``balanced_accuracy`` for more, ``rmse`` for values, and otherwise ``accuracy``. With
            a budget it may be ``precision_at_budget``.
        classwise: Whether the sets cover each class. By default they do if classes are uneven.
        max_error: The expected share of errors among the nodes that are marked as ``decided``.
        methods: Those to try. By default, all that are neither slow nor an ablation.
        miscoverage: The share of nodes whose set may miss the true class.
        trials: How many settings each refiner may try. By default 250, or fewer on a huge graph.
        seconds: A time limit, reading and writing aside. If it binds, results depend on the
            machine. By default there is none.
        seed: Decides how the labelled nodes are divided, and every search.
        plugins: Python files that register further methods.
        progress: Called with what is starting, the number of steps done, and their total.
        on_read: Called before the work starts, with an account of what was read.
    """
    load_plugins(plugins)
    settings = checked_options(
        options_for(CompareOptions, locals()), CompareOptions, where="compare"
    )
    policy = Policy.asked(cost, budget, positive)
    options = CompareOptions(checked_methods(names_of(methods)), policy, **settings)
    tell, models = progress or (lambda *_: None), named_models(predictions)
    files = (*models.values(), *graph_files(edges, links), labels, train, stopped, features)
    reserved = reserve_outputs(
        out, _OUTPUTS, (*files, audit, label_weight, label_time, label_group)
    )
    notes: list[str] = []
    if is_data(edges):
        labels = labels_of_data(edges, notes) if labels is None else labels
        train = mask_of(edges, "train") if train is None else train
    for name, source in {"edges": edges if links is None else links, "labels": labels}.items():
        if source is None:
            raise InputError(f"{name} is None; pass a path, an array or a DataFrame.")
    tell("reading", 0, 0)
    regression = True if regression is None and objective == "rmse" else regression
    sources = given_of(locals(), predictions=None)
    with reserved as folder:
        problems = read_models(sources, models, notes)
        first = next(iter(problems.values()))
        if on_read is not None:
            on_read(first.summary)

        if options.classwise and first.target.is_values:
            raise InputError("`classwise` needs classes, but the labels are values; leave it out.")

        check_labels(first)
        examined, sampling = examined_models(problems, options)
        setup = Setup.of(problems[examined], sampling, options)

        setups = {name: setup.for_model(problem) for name, problem in problems.items()}
        best, advice = best_model(setups, examined, tell)

        recommendation = advice.recommendation
        if folder is not None:
            tell("writing", 0, 0)
            drops = folder.receipt.keys() & OPTIONAL_FILES
            with folder.replacing(reads=READS, drops=drops) as draft:
                notices = save(advice, draft.path, _graph_name(edges), best)
                _write_report(draft.path)
            notices = [*map(draft.as_published, notices), *draft.notices]
            recommendation = replace(recommendation, warnings=[*recommendation.warnings, *notices])
    return Comparison(
        advice.nodes,
        advice.chain,
        models[best],
        recommendation=recommendation,
        candidates=pd.DataFrame(map(vars, advice.candidates)),
        chain=advice.chain,
    )


def _graph_name(edges: Any) -> str:
    paths = graph_files(edges)
    return paths[0].name if len(paths) == 1 else "graph"


def _write_report(folder: Path) -> None:
    from nodehone.report.html.page import write_report  # it is slow to import

    with PROCESS_STATE, open_database(folder) as connection:
        write_report(connection, folder / REPORT)
