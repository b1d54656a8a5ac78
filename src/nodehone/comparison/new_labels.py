"""Checking the labels that ``apply`` is given, and choosing those that set the thresholds anew."""

from dataclasses import replace

import numpy as np

from nodehone.comparison import training_nodes
from nodehone.comparison.division import TEST_SHARE, Division
from nodehone.comparison.examination import apart_from, audit_of, of_survey
from nodehone.comparison.label_checks import FEWEST_LABELS
from nodehone.comparison.periods import has_order, latest
from nodehone.comparison.sample import Sample, open_nodes
from nodehone.comparison.sampling import Sampling
from nodehone.comparison.survey import Doubt, Survey, survey, with_clusters
from nodehone.core.errors import InputError
from nodehone.core.problem import Problem
from nodehone.core.promise import AUTO, BY_ATTRIBUTES, BY_TIME, UNKNOWN
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.types import Ints
from nodehone.store.fitted_chain import FittedChain

_ENOUGH_CALIBRATION = 100
_FEWEST_CHECKED = 5
_SPENT = Doubt("The chain has had them all before, and they do not stand for the other nodes.")


def examine_new(chain: FittedChain, problem: Problem, stated: str) -> Sampling:
    """The labels get the check of ``compare``. Any that trained, tuned or chose are left out.

    So are the chain's test nodes, once it has been in doubt that they stand for the nodes to score.
    """
    seen, before = problem.numbers_of(chain.seen), problem.numbers_of(chain.calibration.ids)
    to_score, audit = open_nodes(problem, seen, before), audit_of(problem)
    labels = audit if len(audit) else problem.unseen
    labels = labels[~np.isin(labels.index, seen)]
    if chain.promise.wants_audit and not chain.promise.coverage:
        labels = labels[~np.isin(labels.index, before) | (len(audit) > 0)]
        if len(labels) == 0:
            return Sampling(NO_NODES, UNKNOWN, doubt=_SPENT)
    if len(labels) == 0:
        raise InputError(
            "Every labelled node trained the model, or tuned or chose the chain, so none can set "
            "the threshold; label other nodes, or leave `labels` out."
        )
    if len(audit):
        return of_survey(survey(Sample(problem, labels, to_score), by_class=False))

    new = labels[~np.isin(labels.index, before)]
    if len(new) < _FEWEST_CHECKED < len(labels) - len(new):
        labels = labels[np.isin(labels.index, before)]
    in_time = has_order(labels) and len(labels) >= FEWEST_LABELS
    if in_time:
        earlier = apart_from(labels, latest(labels, _share_of(len(labels), 0)))[0]
        labels = labels[~np.isin(labels.index, earlier.index)]
    elif _FEWEST_CHECKED <= len(new) < len(labels):  # the earlier ones must not vouch for these
        found = _checked(chain, Sample(problem, new, to_score), stated)
        if found.doubt:
            return of_survey(found)
    sampling = of_survey(_checked(chain, Sample(problem, labels, to_score), stated, in_time))
    unanswered = chain.promise.training_unknown and not training_nodes.is_answered(problem)
    sampling = replace(sampling, training_unknown=unanswered)
    if in_time and chain.promise.sampled == BY_TIME and not chain.promise.coverage:
        return sampling.doubting(Doubt("The chain's past did not foretell its future before."))
    if in_time:
        return replace(sampling, way=BY_TIME)
    if not chain.pipeline.learns:
        return sampling
    return replace(sampling, test=_calibrating(chain, labels, before))


def _checked(chain: FittedChain, sample: Sample, stated: str, in_time: bool = False) -> Survey:
    """Labels that are in doubt set no threshold, so nothing is done about how they were chosen."""
    found = _surveyed(chain, sample, stated, in_time)
    return replace(found, response="") if found.doubt else found


def _surveyed(chain: FittedChain, sample: Sample, stated: str, in_time: bool) -> Survey:
    found = survey(sample, stated)
    if found.doubt:
        return found
    # Labels that follow the scores are most likely the chain's own alerts. No attribute shows
    # how those were picked, so no weights are estimated for them unless the user asks.
    is_expected = stated != AUTO or chain.promise.sampled == BY_ATTRIBUTES
    if found.way == BY_ATTRIBUTES and sample.labels.weight is None and not is_expected:
        doubt = Doubt(
            "They are no random sample, and may have been picked by the chain's own output.",
            'If they were not, set `sampled` to "by_attributes".',
        )
        return replace(found, way=UNKNOWN, doubt=doubt)
    if not training_nodes.is_answered(sample.problem) and training_nodes.look_trained(sample):
        return replace(found, doubt=training_nodes.suspicion(sample))
    return found if in_time else with_clusters(found, stated)


def _calibrating(chain: FittedChain, labels: Labels, before: Ints) -> Ints:
    """Those that set the thresholds, so that the rest can spread. Any that did before do again."""
    again = labels[np.isin(labels.index, before)]
    new = apart_from(labels, again)[0]
    if count := _share_of(len(new), len(again)):
        division = Division(chain.seed, chain.miscoverage, chain.max_error)
        new = new[~np.isin(new.index, division.test_nodes(new, NO_NODES, count / len(new)))]
    return np.setdiff1d(labels.index, new.index)


def _share_of(new: int, again: int) -> int:
    """At most 30% of the new labels calibrate, or half of a few."""
    return max(round(TEST_SHARE * new), min(-(-new // 2), _ENOUGH_CALIBRATION - again))
