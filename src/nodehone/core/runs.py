"""Proposals that are known in advance, grouped so that one propagation can serve many."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Runs(Iterator[tuple[int, T]], Generic[T]):
    """Each of ``runs`` lists numbered trials that differ only in their depth, which rises.

    A run ends at its first trial that is not ``wanted``, which may depend on the scores so far.
    As an iterator it gives the wanted trials run by run, so any ``score_trials`` can read it.
    """

    def __init__(
        self,
        runs: Sequence[Sequence[tuple[int, T]]],
        wanted: Callable[[int], bool] = lambda _: True,
    ) -> None:
        self.runs, self.wanted = runs, wanted
        self._trials = (trial for run in runs for trial in run if wanted(trial[0]))

    def __next__(self) -> tuple[int, T]:
        return next(self._trials)


def converted(
    trials: Iterator[tuple[int, T]], convert: Callable[[T], U]
) -> Iterator[tuple[int, U]]:
    """``trials`` in another form. :class:`Runs` stay so, for the kernels that can walk them."""
    if isinstance(trials, Runs):
        runs = [[(number, convert(trial)) for number, trial in run] for run in trials.runs]
        return Runs(runs, trials.wanted)
    return ((number, convert(trial)) for number, trial in trials)
