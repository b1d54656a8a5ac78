"""What a chain may promise: when its thresholds are set, and when it meets new inputs."""

from dataclasses import replace

from nodehone.core.promise import Promise
from nodehone.core.target import Target
from nodehone.core.traits import Trait
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.fitted_chain import FittedChain


def promise_of(pipeline: Pipeline, target: Target, nodes: int, *, anew: bool = False) -> Promise:
    """With thresholds that this many labelled ``nodes`` have just set."""
    if not nodes:
        return Promise(False, False, "The chain makes no sets or intervals.")
    decides = not target.is_values
    for method in pipeline.methods:
        if Trait.NO_GUARANTEE in method.traits:
            return Promise(False, decides, f"{method.name} has no coverage guarantee.")
    return Promise(
        True,
        decides,
        f"{_guarantee(pipeline)} holds, if the labelled nodes are a random sample: the threshold "
        f"was set {'anew ' * anew}on the {nodes:,} that neither the model nor the chain has seen.",
    )


def carried_over(chain: FittedChain, changed: list[str]) -> Promise:
    """What is left of the chain's promise once the inputs named in ``changed`` are new."""
    promise, guarantee = chain.promise, _guarantee(chain.pipeline)
    if not changed:
        return promise
    reason, remedy = promise.reason, promise.remedy
    if promise.coverage and chain.pipeline.rescores:
        reason = (
            f"{guarantee} holds, if the graph has only grown, in a uniform order, and the model is "
            "the same: the calibration nodes were scored anew."
        )
    elif promise.coverage:
        promise = replace(promise, coverage=False)
        reason = (
            f"{guarantee} does not carry over: the threshold was set on other inputs (changed: "
            f"{', '.join(changed)})."
        )
        remedy = "Give `labels` for a random sample of these nodes to set it anew."
    if promise.error_bound:
        remedy = f"{remedy} The bound on errors among decided nodes needs new labels too.".strip()
    return Promise(promise.coverage, False, reason, remedy)


def _guarantee(pipeline: Pipeline) -> str:
    return f"The {100 * (1 - pipeline.miscoverage):g}% coverage guarantee"
