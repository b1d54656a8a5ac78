"""One seeded, in-memory TPE study, from Optuna or from rustuna."""

import warnings
from typing import Any, Literal

from nodehone.core.errors import unknown_choice

Sampler = Literal["rustuna", "optuna"]


def create_study(sampler: Sampler, seed: int) -> Any:
    """A study that maximises, with ``enqueue_trial``, ``ask`` and ``tell``."""
    if sampler == "rustuna":
        import rustuna

        tpe = rustuna.samplers.TPESampler(seed=seed)
        return rustuna.create_study(direction="maximize", sampler=tpe)
    if sampler == "optuna":
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with warnings.catch_warnings(action="ignore"):
            return optuna.create_study(
                direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed)
            )
    raise unknown_choice("sampler", sampler, ("rustuna", "optuna"))
