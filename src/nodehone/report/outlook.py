"""The list to review and the cost in words, for ``compare`` and ``apply`` alike."""

from nodehone.core.policy import Outlook, Policy
from nodehone.report.advice import Finding, percent
from nodehone.report.numbers import significant_text

_PER = 100
_ROUGH = "the labels' estimated weights give the classes' shares too roughly"
_ESTIMATE = " This rests on estimated weights of the labels, whose error the interval leaves out."


def order_text(policy: Policy, *, of_values: bool) -> str:
    """What the list is ordered by."""
    if of_values:
        return "the length of their interval, and then by how far their value moved"
    if policy.positive is None:
        return "the chance that their prediction is wrong"
    return f'their probability of "{policy.positive}"'


def review_finding(policy: Policy, outlook: Outlook, *, of_values: bool) -> Finding:
    order = (
        f"`review_rank` orders the unlabelled nodes by {order_text(policy, of_values=of_values)}."
    )
    if policy.positive is None and not of_values:
        order += " To find one class instead, name it in `positive`."
    if outlook.listed is None:
        hint = " With a `budget`, this says how many hits to expect." * (not of_values)
        return Finding("Review", "Start at the top of the list", order + hint)
    if not outlook.listed:
        return Finding("Review", "No node is left to review", "Every node has a label.")
    if outlook.hits is None:
        why = (
            f" No number of hits is claimed, since {outlook.withheld}." if outlook.withheld else ""
        )
        return Finding("Review", f"Review the first {outlook.listed:,} nodes", order + why)
    what = "wrong predictions" if policy.positive is None else f'"{policy.positive}" nodes'
    detail = f"The 95% interval is {outlook.hits_low:,.0f} to {outlook.hits_high:,.0f}."
    if outlook.hits_before not in (None, outlook.hits):
        detail += (
            f" Your model's own list would hold about {outlook.hits_before:,.0f} "
            f"({outlook.hits_before_low:,.0f} to {outlook.hits_before_high:,.0f})."
        )
    figure = f"Expect about {outlook.hits:,.0f} {what} among the first {outlook.listed:,}"
    return Finding("Review", figure, f"{detail}{_ESTIMATE * outlook.is_estimate} {order}")


def cost_findings(policy: Policy, outlook: Outlook) -> list[Finding]:
    if (cost := policy.cost) is None or policy.cut is None:
        return []
    share = ""
    if outlook.flagged is not None:
        share = f", which is {percent(outlook.flagged)} of the nodes to score"
    detail = (
        f"A miss costs {significant_text(cost.missed)} and a false alarm "
        f'{significant_text(cost.false_alarm)}, so `prediction` is "{policy.positive}" above a '
        f"probability of {_probability(policy.cut)}{share}."
    )
    if policy.rescaling is not None:
        detail += (
            " The probabilities are not calibrated, so the validation labels moved that cut from "
            f"{_probability(cost.cut)}."
        )
    if outlook.cost is None:
        detail += (
            f" No cost is claimed, since {_ROUGH if outlook.is_estimate else outlook.withheld}."
        )
        return [Finding("Cost", "The predictions weigh your costs", detail)]
    figure = f"The cost per {_PER} nodes is {_amount(outlook.cost)}"
    if outlook.cost_before is not None:
        figure = f"The cost per {_PER} nodes goes from {_amount(outlook.cost_before)} to "
        figure += _amount(outlook.cost)
        detail += (
            f" The saving's 95% interval is {_amount(outlook.saving_low)} to "
            f"{_amount(outlook.saving_high)}."
        )
    if outlook.cost_by_cut not in (None, outlook.cost):
        detail += (
            " Your model's own probabilities, cut at "
            f"{_probability(cost.cut)}, would cost {_amount(outlook.cost_by_cut)}."
        )
    return [Finding("Cost", figure, detail)]


def _amount(per_node: float | None) -> str:
    return significant_text(_PER * (per_node or 0), 3)


def _probability(value: float) -> str:
    return f"{significant_text(100 * value, 2 if value < 0.99 else 6)}%"
