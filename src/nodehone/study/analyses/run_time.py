"""What does a tuned method cost to apply?"""

import time
from collections.abc import Callable
from functools import partial

from nodehone.study.analyses._tuned import tuned_methods
from nodehone.study.bench import Bench
from nodehone.study.task import analysis
from nodehone.tuning.fitting import apply_method

_TIMED_STEPS = 50


@analysis("run_time", reads_methods=True)
def run_time(bench: Bench) -> None:
    """CPU seconds, summed over threads, under the experiment's last condition.

    The curve ``seconds_to_apply`` is one call with the tuned parameters. ``seconds_a_step`` is a
    call of 50 steps divided by 50, for methods that search ``steps``. A series is a method's label.
    """
    *_, cell = bench.cells()
    inputs = cell.untouched
    for tuned in tuned_methods(bench):
        seconds = _cpu_seconds(partial(tuned.probs, inputs, cell.condition))
        cell.add_curve("seconds_to_apply", [0], [seconds], series=tuned.label, part="all")
        method = tuned.chain[0].method
        if len(tuned.chain) == 1 and "steps" in method.space:
            params = tuned.fits[cell.condition, method.name] | {"steps": _TIMED_STEPS}
            seconds = _cpu_seconds(partial(apply_method, method, inputs, params)) / _TIMED_STEPS
            cell.add_curve("seconds_a_step", [0], [seconds], series=tuned.label, part="all")


def _cpu_seconds(call: Callable[[], object]) -> float:
    call()  # the first call may load or compile a kernel
    started = time.process_time()
    call()
    return time.process_time() - started
