"""What a chain that scores nodes is made of."""

from nodehone.core.chain import Chain, chain_name
from nodehone.core.errors import InputError
from nodehone.core.method import METHODS, PREDICTION_SLOTS

SCORE_SLOTS = ("ood", "propagate")
OOD_SLOTS = (*PREDICTION_SLOTS, *SCORE_SLOTS)


def check_scores(chain: Chain) -> None:
    """Refuse a chain without a score, and a score whose options would be chosen by search."""
    if not any(step.method.slot == "ood" for step in chain):
        scores = ", ".join(name for name, m in METHODS.entries().items() if m.slot == "ood")
        raise InputError(
            f'"{chain_name(chain)}" holds no score; write a chain such as "temperature+msp" or '
            f'"entropy+propagate". The scores are {scores}.'
        )
    for step in chain:
        searched = sorted(set(step.method.space) - set(step.options))
        if searched and step.method.slot in SCORE_SLOTS:
            raise InputError(
                f"{step.method.name} would search {', '.join(searched)}, but no validation node "
                "is out of distribution; give a value for each."
            )
