"""The rows about single nodes. They have a page of their own, since a report gets passed on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.policy import Outlook, Policy
from nodehone.report.html.section import Block, Section
from nodehone.report.html.template import write_page
from nodehone.report.numbers import decimal_text, significant_text
from nodehone.report.outlook import cost_findings, order_text, review_finding
from nodehone.report.reasons import NOTE, Explanation
from nodehone.report.tables import Table

NODES_PAGE = "nodes.html"
_WRITTEN, _MOST_ROWS = 200, 50_000
_LISTED, _SUSPECTS = 1_000, 200

# For each heading, the column and how to write its cells.
Columns = Mapping[str, tuple[str, Callable[[Any], str]]]


def write_nodes_page(
    path: Path,
    nodes: pa.Table,
    policy: Policy,
    outlook: Outlook,
    explanations: Sequence[Explanation],
    *,
    has_report: bool,
) -> None:
    """``nodes`` has the columns of ``predictions.csv``, and each node's ``score`` as it is
    explained; with a model, ``score_before`` too.
    """
    of_values = "confidence" not in nodes.column_names
    nodes = nodes.drop_columns([n for n in nodes.column_names if n == "set" or n.startswith("p_")])
    sections = [_review(nodes, policy, of_values=of_values)]
    if any(each.after != each.before for each in explanations):
        lead = f"For the first {len(explanations)} nodes. {NOTE} For any other node, run "
        lead += "`nodehone explain THIS_FOLDER NODE`."
        sections.append(Section("Reasons", [], lead, explanations))
    # Under costs, the prediction can be the very label that the probabilities speak against.
    doubted = nodes if policy.cost is None else nodes.drop_columns("prediction")
    sections += [*_suspects(doubted, of_values=of_values), *_changes(nodes, of_values=of_values)]
    findings = [review_finding(policy, outlook, of_values=of_values)] * bool(policy.budget)
    findings += cost_findings(policy, outlook)
    write_page(path, of_nodes=True, has_report=has_report, findings=findings, sections=sections)


def _percent(share: float) -> str:
    return decimal_text(100 * share, 1)


def _value(value: float) -> str:
    return significant_text(value, 5)


def _block(title: str, rows: pa.Table, columns: Columns, caption: str) -> Block:
    """Leave out the ``columns`` that the ``rows`` lack. Those of text come first."""
    shown = {heading: each for heading, each in columns.items() if each[0] in rows.column_names}
    cells = [
        ["" if cell is None else text(cell) for cell in rows[name].to_pylist()]
        for name, text in shown.values()
    ]
    body = list(zip(*cells, strict=True))
    texts = sum(text is str for _, text in shown.values())
    table = Table(title, list(shown), list(map(list, body[:_WRITTEN])), texts)
    return Block(caption, table, more=body[_WRITTEN:])


def _largest(rows: pa.Table, sizes: Any, count: int, last: Any = False) -> pa.Table:
    """The ``count`` rows of the largest ``sizes``. Those that are marked as ``last`` come last."""
    order = np.lexsort(np.broadcast_arrays(-np.abs(sizes), last))
    return rows.take(order[:count])


def _review(nodes: pa.Table, policy: Policy, *, of_values: bool) -> Section:
    count = len(nodes) - nodes["review_rank"].null_count
    if not count:
        return Section("To review", [], "Every node has a label, so none is left to review.")
    shown = min(policy.budget or _LISTED, _MOST_ROWS, count)
    rows = nodes.filter(pc.field("review_rank") <= shown).sort_by("review_rank")
    columns: dict[str, Any] = {"Node": ("node", str)}
    if of_values:
        columns |= {"Rank": ("review_rank", "{:,}".format), "Before": ("prediction_before", _value)}
        columns |= {"Now": ("prediction", _value), "Low": ("low", _value), "High": ("high", _value)}
    else:
        columns |= {"Prediction": ("prediction", str)} if policy.positive is None else {}
        score = "Confidence (%)" if policy.positive is None else "Probability (%)"
        columns |= {"Rank": ("review_rank", "{:,}".format), score: ("score", _percent)}
        columns["Your model's (%)"] = ("score_before", _percent)
    caption = (
        f"{_some_of(shown, count)} unlabelled nodes, by {order_text(policy, of_values=of_values)}."
    )
    return Section("To review", [_block("The list", rows, columns, caption)])


def _some_of(shown: int, count: int) -> str:
    return f"The first {shown:,} of {count:,}" if shown < count else f"All {count:,}"


def _suspects(nodes: pa.Table, *, of_values: bool) -> Iterator[Section]:
    rows = nodes.filter(pc.field("suspect").is_valid())
    if not rows or "label" not in rows.column_names:
        return
    text = _value if of_values else str
    columns: dict[str, Any] = {"Node": ("node", str), "Label": ("label", text)}
    if of_values:
        columns |= {
            "Prediction": ("prediction", text),
            "Error, in RMSEs": ("suspect", decimal_text),
        }
    else:
        columns |= {
            "Prediction": ("prediction", text),
            "Against the label (%)": ("suspect", _percent),
        }
    caption = (
        f"{_some_of(_SUSPECTS, len(rows))} labels, by how firmly a prediction that was made "
        "without the label disagrees with it. Training nodes have no such prediction."
    )
    first = _largest(rows, rows["suspect"], _SUSPECTS)
    yield Section("Suspect labels", [_block("Labels to check", first, columns, caption)])


def _changes(nodes: pa.Table, *, of_values: bool) -> Iterator[Section]:
    if "prediction_before" not in nodes.column_names:
        return
    rows = nodes.filter(pc.field("prediction") != pc.field("prediction_before"))
    if not rows:
        yield Section("Changes", [], "No prediction changes.")
        return
    text = _value if of_values else str
    columns: dict[str, Any] = {"Node": ("node", str), "Before": ("prediction_before", text)}
    columns |= {"Now": ("prediction", text), "Low": ("low", text), "High": ("high", text)}
    columns |= {"Label": ("label", text), "Confidence (%)": ("confidence", _percent)}
    sizes = (
        pc.subtract(rows["prediction"], rows["prediction_before"])
        if of_values
        else rows["confidence"]
    )
    first = _largest(rows, sizes, _MOST_ROWS, rows["label"].is_valid())
    caption = (
        f"{_some_of(_MOST_ROWS, len(rows))} changes: unlabelled nodes come first, and among them "
        f"the {'largest' if of_values else 'surest'}. Type an id to find its node."
    )
    title = "Changed values" if of_values else "Changed predictions"
    yield Section("Changes", [_block(title, first, columns, caption)])
