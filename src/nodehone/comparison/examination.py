"""Checking the labels before anything is fitted: from a problem to its :class:`Sampling`."""

from dataclasses import replace

import numpy as np

from nodehone.comparison import training_nodes
from nodehone.comparison.division import TEST_SHARE, Division, check_groups
from nodehone.comparison.label_checks import FEWEST_LABELS
from nodehone.comparison.periods import has_order, latest, periods_of
from nodehone.comparison.sample import Sample, open_nodes
from nodehone.comparison.sampling import Sampling
from nodehone.comparison.survey import (
    Doubt,
    Survey,
    flattened,
    pooled_weights,
    survey,
    with_clusters,
)
from nodehone.core.errors import InputError
from nodehone.core.problem import Problem
from nodehone.core.promise import AUTO, BY_ATTRIBUTES, BY_CLASS, BY_GROUP, BY_TIME, RANDOM
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.types import Ints

_TRAINED_LATER = Doubt(
    "The model was trained on labels that are as late as those that measure it.",
    "Train it on earlier labels only.",
)
_MAY_BE_TRAINED = (
    "The model's predictions for the labelled nodes differ from the rest, and are right more often "
    "than it expects. Honest labels can look so too. But if some of them trained it, no figure "
    "here holds; mark those with `train`."
)


def examine(problem: Problem, stated: str, division: Division) -> Sampling:
    """``stated`` is how the user says that the labels, other than an audit's, were chosen."""
    audit = audit_of(problem)
    spread_only = np.setdiff1d(_beside_training(problem), audit.index)
    others = problem.unseen[~np.isin(problem.unseen.index, np.append(audit.index, spread_only))]
    sample = Sample(problem, others, open_nodes(problem))
    if len(audit):
        sampling = _with_audit(sample, audit, stated, division)
    else:
        _check_enough(others, len(spread_only))
        trained, answered = training_nodes.look_trained(sample), training_nodes.is_answered(problem)
        if trained and not answered:
            raise training_nodes.refusal(sample)
        sampling = (_in_time if has_order(others) else _at_once)(sample, stated, division)
        warnings = [_MAY_BE_TRAINED] * trained
        sampling = replace(sampling, training_unknown=not answered, warnings=warnings)
        sampling = sampling if answered else sampling.doubting(training_nodes.suspicion(sample))
    warnings = [*sampling.warnings, *_audit_warnings(problem), *_group_warnings(spread_only)]
    spread_only = np.union1d(spread_only, sampling.spread_only)
    return replace(sampling, spread_only=spread_only, warnings=warnings)


def examine_roles(problem: Problem, val: Ints, calibration: Ints, stated: str) -> Sampling:
    """For roles that the user gave. Naming calibration nodes says that they trained nothing."""
    fitting, measuring = problem.labels_of(val), problem.labels_of(calibration)
    _check_apart(problem, fitting, measuring)
    to_score, sampling = open_nodes(problem, val, calibration), Sampling(calibration)
    in_time = has_order(problem.labels)
    start = measuring.time.min(initial=np.inf) if measuring.time is not None else np.inf
    if len(measuring):
        found = survey(Sample(problem, measuring, to_score), stated)
        sampling = _as_latest(found, stated) if in_time else of_survey(with_clusters(found, stated))
    if len(fitting):
        weighted = survey(Sample(problem, fitting, to_score), stated).labels
        sampling = replace(sampling, weighted=[*sampling.weighted, weighted])
    return replace(
        sampling, periods=periods_of(problem, val, calibration, start) if in_time else None
    )


def of_survey(found: Survey, test: Ints | None = None) -> Sampling:
    """By default all of the survey's labels set the thresholds."""
    sample, unlike = found.sample, None
    if found.overlap is not None:
        unlike = found.overlap.unlike(sample.attributes, np.arange(sample.problem.num_nodes))
    is_grouped = found.way == RANDOM and found.groups is not None
    return Sampling(
        sample.labels.index if test is None else test,
        BY_GROUP if is_grouped else found.way,
        found.account
        + " Each group was held out whole." * (sample.problem.labels.group is not None),
        [found.labels],
        overlap=found.overlap,
        unlike=unlike,
        stands_for_none=found.stands_for_none,
        doubt=found.doubt,
        is_estimate=found.weights is not None and sample.labels.weight is None,
    )


def _at_once(sample: Sample, stated: str, division: Division) -> Sampling:
    found = with_clusters(survey(sample, stated), stated)
    # Weights by class come from the labels, and so must not decide which of them are test nodes.
    labels = replace(found.labels, weight=None) if found.way == BY_CLASS else found.labels
    test = division.test_nodes(labels, sample.problem.role("stopped"))
    sampling = of_survey(found.without(test), test)
    if found.overlap is None:
        return sampling
    val = found.labels[~np.isin(labels.index, test)]
    return replace(sampling, weighted=[*sampling.weighted, flattened(val)], judges=val)


def _in_time(sample: Sample, stated: str, division: Division) -> Sampling:
    """The latest labels measure, and they must be like the nodes to score."""
    problem, labels = sample.problem, sample.labels
    most = round(TEST_SHARE * len(labels))
    early = labels[~np.isin(labels.index, latest(labels, most).index)]
    test = latest(labels, min(most, division.needed(early, len(labels))))
    assert test.time is not None
    val, waiting = apart_from(labels, test)
    _check_enough(val, len(waiting), fewest=FEWEST_LABELS // 2)
    earlier = survey(replace(sample, labels=val), stated)
    found = survey(replace(sample, labels=test), stated, by_class=earlier.way == BY_CLASS)
    periods = periods_of(problem, val.index, test.index, float(test.time.min()))
    weighted = [earlier.labels, found.labels]
    return replace(
        _as_latest(found, stated), weighted=weighted, spread_only=waiting, periods=periods
    )


def _as_latest(found: Survey, stated: str) -> Sampling:
    """For the latest labels. If their attributes have moved on, more may have."""
    sampling, test, problem = of_survey(found), found.labels, found.sample.problem
    if found.way == BY_ATTRIBUTES and sampling.is_estimate and stated == AUTO:
        reason = "The nodes to score are unlike the latest labels, so more may have changed."
        sampling = sampling.doubting(Doubt(reason))
    trained = problem.labels_of(problem.role("train")).time
    if trained is not None and test.time is not None and (trained >= test.time.min()).any():
        sampling = sampling.doubting(_TRAINED_LATER)
    account = f"No row sees a later label, and the latest {len(test):,} measure. "
    account += sampling.account.replace("The labelled nodes", "They")
    return replace(sampling, way=BY_TIME, account=account)


def _with_audit(sample: Sample, audit: Labels, stated: str, division: Division) -> Sampling:
    """Only the audit measures. The other labels fit, however they were chosen.

    Where those cannot stand for all nodes to score, half of the audit fits and chooses with them.
    """
    problem, to_score = sample.problem, sample.to_score
    _check_enough(audit, 0, what="audit nodes with a label")
    if audit.weight is not None and np.ptp(audit.weight) == 0:
        audit = replace(audit, weight=None)
    found = survey(Sample(problem, audit, to_score), by_class=False)
    others, spread_only = apart_from(sample.labels, audit)
    sample = replace(sample, labels=others)
    if len(others) < FEWEST_LABELS or (
        not training_nodes.is_answered(problem) and training_nodes.look_trained(sample)
    ):
        test = division.test_nodes(found.labels, NO_NODES)
        sampling = replace(of_survey(found, test), spread_only=np.append(spread_only, others.index))
        return _as_audit(sampling, len(audit), "")

    history = survey(sample, stated)
    history = history if has_order(others) else with_clusters(history, stated)
    is_sound = history.doubt is None and history.overlap is None
    test = division.test_nodes(found.labels, NO_NODES, 0.5)
    if is_sound and len(test) >= len(audit) // 2:  # it is no larger than the promises need
        test = audit.index
    sampling = replace(of_survey(found, test), weighted=[found.labels, history.labels])
    judges = np.setdiff1d(audit.index, test)
    val = Labels.joined([others, problem.labels_of(judges)])
    if not is_sound:
        weights = pooled_weights(replace(sample, labels=val), np.isin(val.index, judges))
        weighted = [*sampling.weighted, replace(val, weight=weights)]
        sampling = replace(sampling, weighted=weighted, judges=found.labels.at(judges))
    if has_order(others):
        sampling = replace(sampling, periods=periods_of(problem, val.index, test))
    rest = f" The {len(others):,} other labels only teach."
    return _as_audit(replace(sampling, spread_only=spread_only), len(audit), rest)


def _as_audit(sampling: Sampling, count: int, rest: str) -> Sampling:
    account = sampling.account.replace("The labelled nodes", f"The {count:,} audit nodes")
    return replace(sampling, account=f"{account} They alone measure.{rest}" if rest else account)


def audit_of(problem: Problem) -> Labels:
    """The labels of the audit's nodes. Any that trained the model are left out."""
    nodes = problem.role("audit")
    audit = problem.unseen[np.isin(problem.unseen.index, nodes)]
    if len(nodes) and not len(audit):
        raise InputError(
            f"None of the {len(nodes):,} nodes in `audit` has a label that the model has not seen; "
            "add their labels to `labels`."
        )
    return audit


def _audit_warnings(problem: Problem) -> list[str]:
    if not (unlabelled := np.isin(problem.role("audit"), open_nodes(problem)).sum()):
        return []
    return [
        f"{unlabelled:,} of the {len(problem.role('audit')):,} audit nodes have no label. If "
        "they were left out for being hard, the promises do not hold for nodes like them."
    ]


def _beside_training(problem: Problem) -> Ints:
    """The labelled nodes in a training node's group, which the model has all but seen."""
    return apart_from(problem.unseen, problem.labels_of(problem.role("train")))[1]


def _group_warnings(beside_training: Ints) -> list[str]:
    if not len(beside_training):
        return []
    return [
        f"{len(beside_training):,} labelled nodes are in groups that trained the model, so they "
        "count as training nodes. Train on whole groups to keep them."
    ]


def apart_from(labels: Labels, other: Labels) -> tuple[Labels, Ints]:
    """The ``labels`` that are neither among ``other`` nor in its groups; and the nodes that are."""
    labels = labels[~np.isin(labels.index, other.index)]
    if labels.group is None or other.group is None:
        return labels, NO_NODES
    shares = np.isin(labels.group, other.group)
    return labels[~shares], labels.index[shares]


def _check_enough(
    labels: Labels, in_other_groups: int, fewest: int = FEWEST_LABELS, what: str = "labels"
) -> None:
    if len(labels) < fewest and in_other_groups:
        raise InputError(
            f"Only {len(labels)} labels are left once each group is kept in one role, since "
            f"{in_other_groups:,} share a group with training nodes or with the latest labels. If "
            "the nodes to score are in these same groups, leave `label_group` out."
        )
    if len(labels) < fewest:
        raise InputError(f"There are {len(labels)} {what}, but {fewest} are needed; label more.")
    check_groups(labels)


def _check_apart(problem: Problem, val: Labels, calibration: Labels) -> None:
    """Refuse calibration nodes that a label of their own group, or a later one, would reach."""
    fitting = Labels.joined([problem.labels_of(problem.role("train")), val])
    if len(shared := apart_from(calibration, fitting)[1]):
        raise InputError(
            f'The node "{problem.names[shared[0]]}" of calibration_index shares its group with a '
            "training or validation node; keep each group in one role."
        )
    if val.time is None or calibration.time is None or not (len(val) and len(calibration)):
        return
    if val.time.max() > calibration.time.min():
        raise InputError(
            f'The node "{problem.names[val.index[val.time.argmax()]]}" of val_index is later than '
            "one of calibration_index; calibrate on the latest labels."
        )
