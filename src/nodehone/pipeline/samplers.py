"""The samplers' names, and a seeded, in-memory TPE study from Optuna or from rustuna."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

from nodehone.core.errors import unknown_choice
from nodehone.core.method import Proposals
from nodehone.core.space import Space
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Options

Sampler = Literal["rustuna", "optuna", "sweep"]


def create_study(sampler: Sampler, seed: int) -> Any:
    """A study that maximises, with ``enqueue_trial``, ``ask`` and ``tell``."""
    if sampler in ("rustuna", "sweep"):  # rustuna takes the spaces that cannot be swept
        import rustuna

        tpe = rustuna.samplers.TPESampler(seed=seed)
        return rustuna.create_study(direction="maximize", sampler=tpe)
    if sampler == "optuna":
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with ignoring_warnings():
            return optuna.create_study(
                direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed)
            )
    raise unknown_choice("sampler", sampler, get_args(Sampler))


class TreeParzen:
    """Proposes each trial from the scores told so far. ``params`` holds the proposals."""

    def __init__(
        self,
        space: Space,
        trials: int,
        first: Mapping[str, Any] | None,
        sampler: Sampler,
        seed: int,
    ) -> None:
        self._space, self._trials, self._study = space, trials, create_study(sampler, seed)
        self.params: list[Options] = []
        if first is not None:
            encoded = (axis.encode(name, first[name]) for name, axis in space.items())
            self._study.enqueue_trial({key: v for part in encoded for key, v in part.items()})

    def proposals(self, fixed: Mapping[str, Any], in_time: Callable[[], bool]) -> Proposals:
        for number in range(self._trials):
            if number and not in_time():
                return
            trial = self._study.ask()
            self.params.append({n: axis.suggest(trial, n) for n, axis in self._space.items()})
            yield number, {**fixed, **self.params[-1]}

    def tell(self, number: int, merit: float) -> None:
        self._study.tell(number, merit)
