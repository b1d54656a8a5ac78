"""What a chain may promise: when its thresholds are set, and when it meets new inputs."""

from dataclasses import replace

from nodehone.comparison.sample import open_nodes
from nodehone.comparison.sampling import Sampling
from nodehone.comparison.survey import Doubt
from nodehone.comparison.training_nodes import UNANSWERED
from nodehone.conformal.chains import procedure_traits
from nodehone.core.problem import Problem
from nodehone.core.promise import AUDIT_SIZE, BY_TIME, TO_LABEL, Promise
from nodehone.core.traits import Trait
from nodehone.pipeline.pipeline import Pipeline
from nodehone.report.advice import percent
from nodehone.store.fitted_chain import FittedChain

_THESE = f"the {AUDIT_SIZE} random nodes in {TO_LABEL} (in Python, `.to_label`)"
_AUDIT = f"label {_THESE}, and give them as `audit`."


def promise_of(
    pipeline: Pipeline, problem: Problem, sampling: Sampling, *, anew: bool = False
) -> Promise:
    """With thresholds that the test nodes of ``sampling`` have just set."""
    unmade = Promise(False, False, "", "", sampling.way, sampling.training_unknown)
    if not len(sampling.test):
        return replace(unmade, reason="The chain makes no sets or intervals.")
    for method in pipeline.methods:
        if Trait.NO_GUARANTEE in method.traits:
            return replace(unmade, reason=f"{method.name} has no coverage guarantee.")
    test, doubt = problem.labels_of(sampling.test), sampling.doubt
    is_uniform = test.weight is None and test.group is None
    if not (is_uniform or Trait.IGNORES_NODES in procedure_traits(pipeline.methods)):
        doubt = doubt or Doubt(
            f"{pipeline.methods[-1].name} has a guarantee only for labels that were drawn one by "
            "one at random."
        )
    doubts = [*filter(None, [doubt]), *[UNANSWERED] * sampling.training_unknown]
    if doubts:
        return withheld(unmade, problem, *doubts)
    condition = ", if the future is like the past" * (sampling.way == BY_TIME)
    reason = (
        f"{_guarantee(pipeline)} holds{condition}: the threshold was set {'anew ' * anew}on the "
        f"{len(test):,} labelled nodes that neither the model nor the chain has seen."
    )
    if sampling.is_estimate:
        reason += (
            f" They count as about {test.effective_size:,.0f} random ones. Their weights are "
            "estimated, so this is an estimate and no proof."
        )
    remedy, to_score = "", open_nodes(problem)
    if sampling.unlike is not None and (unlike := sampling.unlike[to_score]).any():
        reason += (
            f" Of the nodes to score, {percent(unlike.mean())} are unlike every labelled one, so "
            f"they {'' if anew else 'keep your prediction and '}get no promise."
        )
        remedy = f"To cover those too, {_AUDIT}"
    return Promise(
        True, not problem.target.is_values, reason, remedy, sampling.way, False, bool(remedy)
    )


def withheld(promise: Promise, problem: Problem, *doubts: Doubt) -> Promise:
    """No promise, because of these ``doubts``. An audit would mend any of them."""
    nothing = f"No coverage is promised{', and no node is decided' * bool(problem.classes)}."
    remedies = list(dict.fromkeys(doubt.remedy for doubt in doubts if doubt.remedy))
    if wants_audit := any(doubt.remedy != UNANSWERED.remedy for doubt in doubts):
        remedies.append(f"{'Or' if remedies else 'To mend that,'} {_AUDIT}")
    reason = " ".join([nothing, *(doubt.reason for doubt in doubts)])
    promise = replace(promise, coverage=False, error_bound=False, wants_audit=wants_audit)
    return replace(promise, reason=reason, remedy=" ".join(remedies))


def carried_over(chain: FittedChain, changed: list[str]) -> Promise:
    """What is left of the chain's promise once the inputs named in ``changed`` are new."""
    promise, guarantee = chain.promise, _guarantee(chain.pipeline)
    if promise.training_unknown and chain.calibration_nodes:
        remedy = "Run `compare` again with `train`, or give both `labels` and `train` here."
        return replace(promise, remedy=remedy, wants_audit=False)
    if not (changed and promise.coverage):
        return promise
    remedy = f"Give `labels` for a random sample, such as {_THESE}, to set the thresholds anew."
    if chain.pipeline.rescores:
        reason = (
            f"{guarantee} holds, if the graph has only grown, in a uniform order, and the model is "
            "the same: the calibration nodes were scored anew."
        )
    else:
        promise = replace(promise, coverage=False)
        reason = (
            f"{guarantee} does not carry over: the threshold was set on other inputs (changed: "
            f"{', '.join(changed)})."
        )
    reason += " No node is decided." * promise.error_bound
    remedy *= promise.error_bound or not promise.coverage
    return replace(
        promise, error_bound=False, reason=reason, remedy=remedy, wants_audit=bool(remedy)
    )


def _guarantee(pipeline: Pipeline) -> str:
    return f"The {100 * (1 - pipeline.miscoverage):g}% coverage guarantee"
