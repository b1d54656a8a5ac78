"""Running a fitted chain on new predictions, and what becomes of its promise."""

from dataclasses import dataclass, replace

import numpy as np

from nodehone.comparison import known_labels, label_checks
from nodehone.comparison.drift import Drift, drift_of
from nodehone.comparison.inputs import fingerprints
from nodehone.comparison.new_labels import examine_new
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.outcome import outcome_of, unlike_nodes, without_sets
from nodehone.comparison.outlook import outlook_of
from nodehone.comparison.promises import carried_over, withheld
from nodehone.comparison.reuse import recalibrated
from nodehone.comparison.survey import Doubt
from nodehone.conformal.chains import procedure_traits
from nodehone.conformal.procedure import Calibration
from nodehone.core.errors import InputError
from nodehone.core.policy import Outlook, Policy
from nodehone.core.problem import Problem
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.traits import Trait
from nodehone.pipeline.output import Output
from nodehone.store.fitted_chain import FittedChain


@dataclass(frozen=True, eq=False)
class Reapplied:
    """``chain`` has taken in the new labels. ``drift`` is None if no input has changed."""

    nodes: NodeTable
    chain: FittedChain
    outlook: Outlook
    account: str
    drift: list[Drift] | None
    warnings: list[str]
    notes: list[str]


def reapply(chain: FittedChain, problem: Problem, stated: str | None, asked: Policy) -> Reapplied:
    """``stated`` is how the problem's labels were chosen, or None if it has none.

    Labels that pass the check set the thresholds anew. A refiner that learns spreads the others.
    What is ``asked`` overrides the chain's policy from now on.
    """
    policy = chain.policy.overridden_by(asked).among(problem.classes)
    if policy != chain.policy or stated:
        chain = replace(chain, policy=policy, outlook=None)
    labelled = [*chain.reviewed, *chain.calibration.ids, *problem.ids_of(problem.labels.index)]
    problem, pipeline = problem.unweighted() if chain.unweighted else problem, chain.pipeline
    now = fingerprints(problem, set(chain.fingerprints))
    changed = [name for name, old in chain.fingerprints.items() if now.get(name) != old]
    drift = drift_of(chain, problem) if changed and chain.profiles else None
    warnings, notes = [*problem.warnings, *_id_warnings(chain, problem, changed)], [*problem.notes]

    sampling = examine_new(chain, problem, stated) if stated and chain.calibration_nodes else None
    renewing = sampling if sampling and not sampling.doubt else None
    problem = renewing.applied_to(problem) if renewing else problem
    calibrating = renewing.test if renewing else NO_NODES
    spread = np.setdiff1d(problem.labels.index, calibrating) if pipeline.learns else NO_NODES
    if new := len(np.setdiff1d(spread, problem.numbers_of(chain.seen))):
        notes.append(f"The chain took in {new:,} new labels, and spread them with its own.")
    chain = known_labels.taking_in(chain, problem, spread)

    roles = known_labels.roles_in(chain, problem)
    seen = np.concatenate(list(roles.values()))
    inputs = known_labels.inputs_with_labels(chain, problem)
    output = pipeline.apply(
        inputs.with_values(unlike=unlike_nodes(chain.refined_overlap, problem, seen))
    )
    notes += output.notes
    if output.set_scores is None:
        nodes = without_sets(known_labels.with_stored(chain, problem), output, chain, roles)
        nodes, chain = _remembering(labelled, problem, nodes, chain)
        return Reapplied(nodes, chain, outlook_of(nodes), "", drift, warnings, notes)

    if renewing:
        chain = today = recalibrated(chain, output, problem, renewing)
        warnings += renewing.warnings + label_checks.stopping_warnings(problem, calibrating)
        warnings += label_checks.label_warnings(problem, problem.labels_of(calibrating))
    elif sampling and sampling.doubt:
        doubts = Doubt("These labels move no threshold."), sampling.doubt
        promise = withheld(chain.promise, problem, *doubts)
        today = replace(chain, promise=replace(promise, sampled=sampling.way))
        chain = replace(chain, promise=promise) if new else chain
    else:
        today = replace(chain, promise=carried_over(chain, changed))
    calibration = _stored_calibration(chain, problem, output)
    warnings += label_checks.few_calibration_warnings(calibration.size, chain.miscoverage)
    tested = problem.numbers_of(chain.calibration.ids)
    roles = {"test": tested[tested >= 0], **roles}
    unlike = unlike_nodes(chain.promised_overlap, problem, seen)
    nodes = outcome_of(
        known_labels.with_stored(chain, problem), output, calibration, today, roles, unlike
    )
    nodes, chain = _remembering(labelled, problem, nodes, chain)
    outlook = outlook_of(replace(nodes, problem=problem), renewing)  # with the labels' weights
    if renewing:
        chain = replace(chain, outlook=outlook)
    elif chain.outlook and not changed and today.promise.coverage:
        outlook = chain.outlook
    account = sampling.account if sampling else ""
    return Reapplied(nodes, chain, outlook, account, drift, warnings, notes)


def _remembering(
    labelled: list[str], problem: Problem, nodes: NodeTable, chain: FittedChain
) -> tuple[NodeTable, FittedChain]:
    """Nodes that have had a label stay off the list to review, today and from now on."""
    reviewed = sorted({*labelled}.difference(chain.seen, chain.calibration.ids))
    nodes = replace(nodes, reviewed=problem.numbers_of(reviewed))
    return nodes, replace(chain, reviewed=reviewed)


def _id_warnings(chain: FittedChain, problem: Problem, changed: list[str]) -> list[str]:
    """A refiner that learns can check the ids, and refuses if they mean other nodes."""
    if chain.pipeline.learns:
        known_labels.check_ids(chain, problem)
    elif chain.labels and "nodes" in changed:
        return [
            "The chain spreads the labels that it was fitted with, by node id, and the nodes have "
            "changed. If an id now means another node, fit the chain again."
        ]
    return []


def _stored_calibration(chain: FittedChain, problem: Problem, output: Output) -> Calibration:
    stored = chain.calibration
    scores, labels = stored.scores, stored.labels
    if labels is not None:
        labels = known_labels.from_stored(chain, problem, labels)
    if Trait.IGNORES_NODES in procedure_traits(chain.pipeline.methods):
        anywhere = np.zeros(len(scores), np.int64)  # they need not be in this graph
        return Calibration.sorted(anywhere, scores, labels, stored.weights, stored.groups)
    nodes = problem.numbers_of(stored.ids)
    present = nodes >= 0
    if not present.any():
        raise InputError(
            "None of the chain's calibration nodes is in the predictions; give `labels` for a "
            "random sample of these nodes."
        )
    if labels is None:
        return Calibration.sorted(nodes[present], scores[present])
    if chain.pipeline.rescores:
        return output.calibration(Labels(nodes, labels)[present])
    return Calibration.sorted(nodes[present], scores[present], labels[present])
