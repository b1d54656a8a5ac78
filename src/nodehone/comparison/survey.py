"""Finding out how some labelled nodes were chosen, and weighing them to stand for the others."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from nodehone.comparison.clusters import inferred_groups, labelled_neighbours
from nodehone.comparison.sample import Sample
from nodehone.conformal.shift.attributes import Attribute
from nodehone.conformal.shift.density_ratio import Overlap
from nodehone.core.errors import InputError
from nodehone.core.promise import AUTO, BY_ATTRIBUTES, BY_CLASS, RANDOM, UNKNOWN
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.types import Bools, Floats, Ints
from nodehone.report.advice import percent

# Three tests can call random labels something else, so 1% of random samples are misjudged.
LEVEL = 0.003
_CLASS_LEVEL = 0.01  # weighing by class where the attributes chose does the most harm
_QUOTA_LEVEL = 0.2  # exactly as many labels of each class are evidence in themselves
_CERTAIN = 1e-6  # at this level the labels overrule what the user said of them
NEGLIGIBLE, _SMALL, _LARGE = 0.05, 0.1, 0.25  # distances, in standard deviations
_SHORTFALL = 4  # standard errors
_CLUSTERED = 0.03  # a lead in the rank of the share of labelled neighbours
_FEWEST_TO_WEIGH = 50
_LEAST_LIKE, _MOST_UNLIKE_IF_UNEVEN = 0.25, 0.25  # of the nodes to score
_ENOUGH_EFFECTIVE = 150
_BEYOND = 2  # times the ratio of the most unusual labelled node
_NO_WEIGHT = 1e-3
_FLATTENING = 0.5  # Shimodaira (2000)
_WEIGHTED = "they were weighted"


class Doubt(NamedTuple):
    """Why nothing can be promised, and what would mend that if not an audit, as sentences."""

    reason: str
    remedy: str = ""


_OTHER_MODELS = Doubt(
    "Another model seems to have predicted the labelled nodes, as cross-validation does.",
    "Give every node a fold, labelled or not, and predict it with that fold's model.",
)


@dataclass(frozen=True, eq=False)
class Survey:
    """What was found of a :class:`Sample`.

    Attributes:
        finding, response: The same in plain words, and what is done about it, as two clauses.
        weights, groups: For each of the sample's labels, where they are needed.
        overlap: Tells the nodes that are unlike every labelled one, if there can be any.
        stands_for_none: Whether nearly all nodes to score are, so that nothing can be learned.
    """

    sample: Sample
    way: str
    finding: str
    weights: Floats | None = None
    groups: Ints | None = None
    overlap: Overlap | None = None
    doubt: Doubt | None = None
    stands_for_none: bool = False
    response: str = ""

    @property
    def account(self) -> str:
        return f"{self.finding}, so {self.response}." if self.response else f"{self.finding}."

    @property
    def labels(self) -> Labels:
        return replace(self.sample.labels, weight=self.weights, group=self.groups)

    @property
    def like(self) -> Bools | None:
        """Which of the sample's other nodes the labels stand for. None for all."""
        if self.overlap is None:
            return None
        return ~self.overlap.unlike(self.sample.attributes, self.sample.others)

    def without(self, test: Ints) -> Self:
        """With class shares that the labels of the nodes ``test`` had no part in.

        Those nodes are weighted to have exactly these shares, which steadies what they measure.
        """
        if self.way != BY_CLASS or self.sample.labels.weight is not None or self.weights is None:
            return self
        found, values = _by_class(self.sample, test), self.sample.labels.values
        assert found.weights is not None
        is_test, weights = np.isin(self.sample.labels.index, test), found.weights.copy()
        fitting, measuring = (
            (np.bincount(values, part) / part.sum())[values[is_test]]
            for part in (~is_test, is_test)
        )
        weights[is_test] *= np.where(fitting > 0, fitting / measuring, 1)
        return replace(self, weights=weights, finding=self.finding if self.doubt else found.finding)


def survey(sample: Sample, stated: str = AUTO, *, by_class: bool = True) -> Survey:
    """Under the way that the user ``stated``, if any. ``by_class`` lets the check find that."""
    labels = sample.labels
    if stated == BY_CLASS and sample.problem.target.is_values:
        raise InputError('`sampled` is "by_class", but the labels are values; leave it out.')
    if stated == RANDOM and labels.weight is not None:
        raise InputError(
            '`sampled` is "random", but the labels have weights; leave one of them out.'
        )
    if not sample.can_compare:
        way = stated if stated != AUTO else RANDOM if labels.weight is None else BY_ATTRIBUTES
        finding = "Nearly every node has a label, so there are none to compare the labelled with"
        return Survey(sample, way, finding, labels.weight, labels.group)
    if labels.weight is not None:
        return _with_own_weights(sample, BY_ATTRIBUTES if stated == AUTO else stated)
    way = _likeliest_way(sample, by_class) if stated == AUTO else stated
    if way == BY_ATTRIBUTES and stated == AUTO and _predicted_otherwise(sample):
        finding = "The labelled nodes are like the rest, but their predictions are not"
        return Survey(sample, UNKNOWN, finding, groups=labels.group, doubt=_OTHER_MODELS)
    if way != RANDOM and len(labels) < _FEWEST_TO_WEIGH:
        finding = "The labelled nodes differ from the rest"
        doubt = Doubt(f"{len(labels)} labels are too few to be weighted.")
        return Survey(sample, UNKNOWN, finding, groups=labels.group, doubt=doubt)
    found = {RANDOM: _as_random, BY_CLASS: _by_class, BY_ATTRIBUTES: _by_attributes}[way](sample)
    return _unless_flagged(found) if stated == AUTO else _as_stated(found)


def with_clusters(found: Survey, stated: str = AUTO) -> Survey:
    """``found``, unless its nodes have more labelled neighbours than the nodes they stand for.

    Something then chose them that no attribute shows, so nothing is promised. Groups are inferred
    from the graph, so that the chain is at least chosen without trusting those neighbours.
    """
    sample, graph = found.sample, found.sample.problem.graph
    unchecked = found.stands_for_none or not sample.can_compare
    if graph is None or found.groups is not None or unchecked:
        return found
    shares = labelled_neighbours(graph, sample.labels.index)
    lead, gap = sample.imbalance_of(shares, found.weights, found.like)
    level = LEVEL if stated == AUTO else _CERTAIN
    # An edge between two labelled nodes counts for both, which doubles the variance.
    if lead < _CLUSTERED or special.ndtri(gap.p_value / 2) > np.sqrt(2) * special.ndtri(level):
        return found
    groups = inferred_groups(graph, sample.labels.index)
    found = survey(replace(sample, labels=replace(sample.labels, group=groups)), stated)
    finding = (
        "The labelled nodes lie close together in the graph, as where whole accounts, one region "
        "or the past were labelled"
    )
    doubt = Doubt(
        "What brought the labelled nodes together is not known.",
        "If it was groups or time, give `label_group` or `label_time`.",
    )
    if found.stands_for_none:
        return found
    response = "they were held out in clusters"
    return replace(found, way=UNKNOWN, finding=finding, response=response, doubt=doubt)


def _likeliest_way(sample: Sample, by_class: bool) -> str:
    groups = sample.labels.group
    differs = sample.imbalance(groups=groups).exceeds(LEVEL, NEGLIGIBLE)
    if not by_class or sample.problem.target.is_values or np.ptp(sample.labels.values) == 0:
        return BY_ATTRIBUTES if differs else RANDOM
    explained, left = sample.by_class(groups)
    level = LEVEL
    if np.ptp(np.unique(sample.labels.values, return_counts=True)[1]) == 0:
        level = _QUOTA_LEVEL if sample.tells_classes else np.inf
    if not differs and not explained.exceeds(level, NEGLIGIBLE if level == LEVEL else -1):
        return RANDOM
    return BY_ATTRIBUTES if left.exceeds(_CLASS_LEVEL, _SMALL) else BY_CLASS


def _predicted_otherwise(sample: Sample) -> bool:
    """Whether only the predictions differ. No weights mend that, and they would waste labels."""
    if not sample.problem.train_stated or sample.problem.graph is None:
        return False
    gap, shortfall = sample.imbalance_of_data()
    return shortfall > _SHORTFALL and not gap.exceeds(LEVEL, NEGLIGIBLE)


def _as_random(sample: Sample) -> Survey:
    finding = "The labelled nodes look like a random sample"
    return Survey(sample, RANDOM, finding, groups=sample.labels.group)


def _by_class(sample: Sample, unread: Ints = NO_NODES) -> Survey:
    if not sample.tells_classes:
        doubt = Doubt(
            "The predictions and the graph say too little of the other nodes' classes.",
            'Give `label_weight`, or if the labels are random, set `sampled` to "random".',
        )
        finding = "The labels seem to have been chosen by class"
        return Survey(sample, UNKNOWN, finding, groups=sample.labels.group, doubt=doubt)
    values, weights = sample.labels.values, sample.class_weights(unread)
    most = int(weights.argmin())
    share = np.mean(values[~np.isin(sample.labels.index, unread)] == most)
    finding = (
        f'The labels were chosen by class: "{sample.problem.classes[most]}" has '
        f"{percent(np.mean(values == most))} of them, but about {percent(share * weights[most])} "
        "of the other nodes"
    )
    found = Survey(sample, BY_CLASS, finding, weights[values], sample.labels.group)
    return replace(found, response="the classes were weighted to stand for those")


def pooled_weights(sample: Sample, is_random: Bools) -> Floats:
    """For labels of which some are a random sample, so that no node is unlike them all.

    Exact weights would all but silence the others, which have much to teach. So half of the weight
    is spread evenly. The classes then get the shares that the random labels show.
    """
    labels = sample.labels
    exact = _steadied(sample.density_ratio().at(sample.attributes, labels.index))
    if not (classes := len(sample.problem.classes)):
        return (exact + 1) / 2
    wanted, found = (np.bincount(labels.values, w / w.sum(), classes) for w in (is_random, exact))
    least = 1 / is_random.sum()
    return (exact + 1) / 2 * ((wanted + least) / (found + least))[labels.values]


def flattened(labels: Labels) -> Labels:
    """For fitting and choosing, which gain more from many labels than from exact weights."""
    assert labels.weight is not None
    return replace(labels, weight=(labels.weight / labels.weight.mean()) ** _FLATTENING)


def _steadied(ratios: Floats) -> Floats:
    """A cut at the root of their number trades little bias for much variance (Ionides, 2008).

    Half of the labels at most are used together, to set the thresholds.
    """
    weights = np.minimum(ratios, np.sqrt(len(ratios) / 2))
    return np.maximum(weights / weights.mean(), _NO_WEIGHT)


def _by_attributes(sample: Sample) -> Survey:
    ratio, labels = sample.density_ratio(), sample.labels
    if not ratio.attributes:
        return _as_random(sample)
    own, others = (ratio.at(sample.attributes, nodes) for nodes in (labels.index, sample.others))
    overlap = Overlap(ratio, min(_BEYOND * own.max(), _highest_ratio(others, len(labels))))
    difference = f"The labelled nodes have {_difference(sample, ratio.attributes[0])} than the rest"
    like = others <= overlap.limit
    if like.mean() < _LEAST_LIKE:
        unlike = percent(1 - like.mean())
        finding = f"{difference}, and {unlike} of the rest are unlike every labelled node"
        found = Survey(sample, UNKNOWN, finding, groups=labels.group, stands_for_none=True)
        return replace(found, doubt=Doubt("No weights make up for nodes that were never labelled."))
    weights = _steadied(np.where(own > overlap.limit, 0, own))
    found = Survey(sample, BY_ATTRIBUTES, difference, weights, labels.group, overlap)
    if sample.imbalance(weights, labels.group, like).exceeds(_CERTAIN, _LARGE):
        doubt = Doubt("Even when weighted, the labelled nodes differ from the rest.")
        return replace(found, way=UNKNOWN, response=_WEIGHTED, doubt=doubt)
    return replace(found, response=f"{_WEIGHTED} to stand for all nodes")


def _unless_flagged(found: Survey) -> Survey:
    """``found``, unless its labels thin out by degrees until many nodes are unlike them all.

    A cut on another model's score looks so. Among nodes with the same attributes it took those with
    the higher score, which says more of the class than any weight can undo. Where labels stop at a
    sharp edge, the attributes alone decided, and the weights are even.
    """
    if found.doubt or (like := found.like) is None or 1 - like.mean() <= _MOST_UNLIKE_IF_UNEVEN:
        return found
    if not found.labels.has_uneven_weights:
        return found
    doubt = Doubt(
        f"Of the nodes to score, {percent(1 - like.mean())} are unlike every labelled one, as "
        "where another model flagged the nodes to label. No weights make up for what it knew.",
        'If chance alone chose among nodes that look alike, set `sampled` to "by_attributes".',
    )
    return replace(found, way=UNKNOWN, response=_WEIGHTED, doubt=doubt)


def _highest_ratio(ratios: Floats, labels: int) -> float:
    """Up to which the nodes to score can be stood for by enough labels, in effect."""
    ascending = np.sort(ratios)
    share = np.arange(1, len(ratios) + 1) / len(ratios)
    effective = labels * share**2 / (ascending.cumsum() / len(ratios))
    enough = np.flatnonzero(effective >= min(_ENOUGH_EFFECTIVE, labels / 4))
    return float(np.append(ascending[:-1], np.inf)[enough[-1]]) if len(enough) else 0.0


def _with_own_weights(sample: Sample, way: str) -> Survey:
    """A label stands for its own node too. That one needs no score, so it is taken off."""
    labels = sample.labels
    assert labels.weight is not None
    stands_for = labels.weight * (len(labels) + len(sample.to_score)) / labels.weight.sum()
    weights = np.maximum(stands_for - 1, _NO_WEIGHT * stands_for)
    weights /= weights.mean()
    found = Survey(sample, way, "The labels count by your weights", weights, labels.group)
    if sample.imbalance(weights, labels.group).exceeds(_CERTAIN, _LARGE):
        reason = "Under those weights the labelled nodes still differ from the rest."
        remedy = "Check that each weight is one over the node's chance of being labelled."
        return replace(found, doubt=Doubt(reason, remedy))
    return found


def _as_stated(found: Survey) -> Survey:
    """The user's word holds, unless the nodes leave no doubt that it is wrong."""
    sample, groups = found.sample, found.groups
    if found.way == RANDOM:
        gap, finding = sample.imbalance(groups=groups), "The labels count as a random sample"
    elif found.way == BY_CLASS:
        gap, finding = sample.by_class(groups)[1], found.finding
    else:
        return found
    doubt = Doubt(
        "The labelled nodes differ from the rest in a way that `sampled` does not explain.",
        "Leave `sampled` out, so that the way is found.",
    )
    return replace(found, finding=finding, doubt=doubt if gap.exceeds(_CERTAIN, _SMALL) else None)


def _difference(sample: Sample, name: Attribute) -> str:
    problem, lead = sample.problem, sample.lead_in(name)
    more, higher = ("more", "higher") if lead > 0 else ("fewer", "lower")
    if abs(lead) < NEGLIGIBLE:
        more, higher = "other numbers of", "other"
    if name.kind == "feature":
        title = problem.feature_names[name.column] if problem.feature_names else name.column
        return f'{higher} values of the feature "{title}"'
    scores = f"{higher} predictions"
    if problem.classes:
        scores = f'{higher} scores for the class "{problem.classes[name.column]}"'
    return {
        "prediction": scores,
        "confidence": f"{higher} confidence",
        "neighbours": f"neighbours with {scores}",
        "agreement": f"{higher} agreement with their neighbours",
        "degree": f"{more} neighbours",
    }[name.kind]
