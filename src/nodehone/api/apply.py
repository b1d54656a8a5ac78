"""``nodehone.apply``."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from nodehone.api._given import NodeResults, given_of
from nodehone.api._output import graph_files, reserve_outputs
from nodehone.comparison.drift import Drift, drift_text
from nodehone.comparison.node_files import NODE_FILES, OPTIONAL_FILES, write_node_files
from nodehone.comparison.reapply import reapply
from nodehone.core.errors import InputError
from nodehone.core.options import checked_value
from nodehone.core.plugins import load_plugins
from nodehone.core.policy import CostArgument, Outlook, Policy
from nodehone.core.promise import AUTO, Sampled
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.reading import ColumnsArgument
from nodehone.data.readers.sources import Fitted
from nodehone.report.advice import finding_lines, remarks, wrapped
from nodehone.report.outlook import cost_findings, review_finding
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.recommendation import RECOMMENDATION


@dataclass(frozen=True, eq=False)
class Applied(NodeResults):
    """A fitted chain's output. Print it for a summary.

    Attributes:
        chain: Its name.
        updated_chain: With the labels that it took in, and any new thresholds, for the next call.
        sampling: How the new labels were found to have been chosen, in sentences.
        outlook: The expected hits within the budget, and the cost, where labels bear them out.
    """

    chain: str
    warnings: list[str]
    notes: list[str]
    updated_chain: FittedChain = field(repr=False)
    sampling: str
    outlook: Outlook
    _drift: list[Drift] | None = field(repr=False)

    @property
    def drift(self) -> pd.DataFrame:
        """The inputs that have moved since the thresholds were set, those that moved most first."""
        return pd.DataFrame(self._drift or [], columns=list(Drift._fields))

    @property
    def coverage(self) -> str:
        """Whether the sets keep their coverage guarantee, and why, in words."""
        return str(self.promise)

    def __str__(self) -> str:
        nodes, lines = (
            self._nodes,
            [f"Applied {self.chain} to {len(self._nodes.prediction):,} nodes."],
        )
        review = review_finding(nodes.policy, self.outlook, of_values=not nodes.problem.classes)
        asked = [review] * bool(nodes.policy.budget) + cost_findings(nodes.policy, self.outlook)
        lines += ["", *finding_lines(asked), ""] if asked else []
        lines.append(wrapped(f"{self.sampling} {self.coverage}".strip()))
        if self._drift is not None:
            lines.append(wrapped(drift_text(self._drift)))
        return "\n".join([*lines, *remarks(self.warnings, self.notes)])


def apply(
    chain: FittedChain | str | Path,
    predictions: Any,
    edges: Any = None,
    labels: Any = None,
    *,
    out: str | Path | None = None,
    train: Any = None,
    audit: Any = None,
    sampled: Sampled = "auto",
    label_weight: Any = None,
    label_time: Any = None,
    label_group: Any = None,
    features: Any = None,
    kind: Kind | None = None,
    columns: ColumnsArgument = None,
    drop_unknown: bool = False,
    unlabelled: Any = (),
    encoding: str | None = None,
    date_format: str | None = None,
    edge_weight: Any = None,
    edge_type: Any = None,
    node_type: Any = None,
    links: Any = None,
    cost: CostArgument = None,
    budget: int | None = None,
    positive: Any = None,
    plugins: Iterable[str | Path] = (),
    on_read: Callable[[str], None] | None = None,
    **readouts: Any,
) -> Applied:
    """Run a chain from :func:`nodehone.compare` or :func:`nodehone.fit` on new predictions.

    Nothing is tuned. The inputs take the same forms as there. The graph may have other nodes, but
    the classes must be the same.

    Args:
        chain: What ``fit`` returned, a comparison's ``chain`` or ``out`` folder, or a chain's file.
        edges: Needed if the chain reads the graph. Of a PyG ``Data``, no label is read.
        labels: New labels. If they pass the check of ``compare``, they set the thresholds anew,
            which restores the promise; nodes that tuned or chose the chain are left out. A
            refiner such as ``stack`` spreads most of them, or all that set no threshold.
        out: A folder for the predictions, the page of nodes and the updated chain.
        train: The nodes that the new model was trained on; their labels are left out too.
        audit, sampled, label_weight, label_time, label_group: As there, of the new labels.
        cost, budget, positive: As there. By default the chain's own; the updated chain keeps them.
        **readouts: Such as ``embeddings`` or ``gram``, if the chain was fitted with them.
    """
    load_plugins(plugins)
    if out is not None and (Path(out).expanduser() / RECOMMENDATION).exists():
        raise InputError(f"{out} holds what `compare` wrote; choose another `out`.")
    fitted = chain if isinstance(chain, FittedChain) else FittedChain.read(Path(chain).expanduser())
    given = given_of(locals(), directed=fitted.directed, regression=not fitted.classes)
    stated = checked_value(sampled, Sampled, "apply.sampled")
    policy = Policy.asked(cost, budget, positive)
    if labels is None and (stated != AUTO or given.audit is not None):
        raise InputError("`sampled` and `audit` describe `labels`; pass the labels too.")
    files = (predictions, *graph_files(edges, links), labels, train, features)
    files += (audit, label_weight, label_time, label_group)
    with reserve_outputs(out, NODE_FILES, files) as folder:
        problem = read_problem(given, Fitted._make(getattr(fitted, f) for f in Fitted._fields))
        if on_read is not None:
            on_read(problem.summary)
        done = reapply(fitted, problem, None if labels is None else stated, policy)
        warnings = done.warnings
        if folder is not None:
            with folder.replacing(drops=folder.receipt.keys() & OPTIONAL_FILES) as draft:
                warnings += write_node_files(
                    draft.path, done.nodes, done.chain, done.outlook, has_report=False
                )
            warnings += draft.notices
    return Applied(
        done.nodes,
        done.chain,
        predictions,
        chain=fitted.name,
        warnings=warnings,
        notes=done.notes,
        updated_chain=done.chain,
        sampling=done.account,
        outlook=done.outlook,
        _drift=done.drift,
    )
