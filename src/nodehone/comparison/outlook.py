"""What the list to review and the predictions under a cost can be expected to bring."""

from dataclasses import replace

import numpy as np

from nodehone.comparison import review
from nodehone.comparison.costs import costs_of
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.sampling import Sampling
from nodehone.core.policy import Outlook
from nodehone.core.roles import NO_LABELS, Labels
from nodehone.core.types import Floats, Options
from nodehone.stats.hits import as_counts, expected_hits
from nodehone.stats.nodes import Estimate, by_group, mean

_MOST_UNLIKE = 0.1  # of a list
_NO_PROMISE = "nothing is promised for these nodes"
_NO_LABELS = "that takes `labels` for a random sample of these nodes"
_UNLIKE = "many of the first nodes are unlike every labelled one"


def outlook_of(
    nodes: NodeTable, sampling: Sampling | None = None, val: Labels = NO_LABELS
) -> Outlook:
    """Figures are given only under a promise, and come from the test nodes of ``sampling``.

    Few of those are at the top of the list, so the out-of-fold rows of ``val`` count there too.
    """
    policy, found = nodes.policy, Outlook()
    if policy.budget is not None:
        found = replace(found, listed=min(policy.budget, len(nodes.review_order)))
    if policy.cost is not None and len(nodes.to_score):
        flagged = nodes.predicted[nodes.to_score] == nodes.positive
        found = replace(found, flagged=float(flagged.mean()))
    if nodes.problem.target.is_values or (policy.budget is None and policy.cost is None):
        return found
    if not nodes.promise.coverage or sampling is None:
        return replace(found, withheld=_NO_LABELS if nodes.promise.coverage else _NO_PROMISE)
    test = nodes.problem.labels_of(sampling.test)
    # A cost grows with the positive class's share, which estimated weights give too roughly.
    figures: Options = {"is_estimate": True} if sampling.is_estimate else _costs(nodes, test)
    if found.listed:
        figures |= _hit_figures(nodes, _pooled(test, val), found.listed)
    return replace(found, **figures)


def _pooled(test: Labels, val: Labels) -> Labels:
    """The weights of each have a scale of their own."""
    return Labels.joined([replace(part, weight=as_counts(part)) for part in (test, val) if part])


def _hit_figures(nodes: NodeTable, labels: Labels, count: int) -> Options:
    after = _hits(nodes, nodes.prediction, labels, count)
    if after is None:
        return {"withheld": _UNLIKE}
    before = _hits(nodes, nodes.problem.prediction, labels, count)
    figures = dict(zip(("hits", "hits_low", "hits_high"), after, strict=True))
    if before is None or not nodes.problem.has_model:
        return figures
    return figures | dict(
        zip(("hits_before", "hits_before_low", "hits_before_high"), before, strict=True)
    )


def _hits(nodes: NodeTable, probs: Floats, labels: Labels, count: int) -> Estimate | None:
    """A node that has no promise may be a hit or not. None if the list has many such."""
    assert nodes.promised is not None
    scores, waiting = review.urgency(probs, nodes.positive), nodes.review_order
    is_like = nodes.promised[waiting]
    unlike = 0
    if not is_like.all():
        unlike = int(np.count_nonzero(~nodes.promised[review.by_urgency(waiting, scores)[:count]]))
    if unlike > _MOST_UNLIKE * count:
        return None
    found = replace(labels, values=review.hits_among(probs, labels, nodes.positive))
    hits, low, high = expected_hits(
        scores[waiting[is_like]], count - unlike, scores[labels.index], found
    )
    return hits * count / (count - unlike), low, high + unlike


def _costs(nodes: NodeTable, test: Labels) -> Options:
    if (cost := nodes.policy.cost) is None:
        return {}
    positive, own = nodes.positive, nodes.problem.prediction[test.index]
    weights = as_counts(test) * len(test) / test.effective_size
    after, before, by_cut = (
        weights * costs_of(flagged, test.values == positive, cost)
        for flagged in (
            nodes.predicted[test.index] == positive,
            own.argmax(axis=1) == positive,
            own[:, positive] > cost.cut,
        )
    )
    figures = {"cost": float(after.mean())}
    if not nodes.problem.has_model:
        return figures
    _, low, high = mean(by_group(before - after, test.group))
    figures |= {"cost_before": float(before.mean()), "cost_by_cut": float(by_cut.mean())}
    return figures | {"saving_low": low, "saving_high": high}
