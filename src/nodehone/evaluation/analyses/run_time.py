"""What does a tuned method cost to apply?"""

import time
from collections.abc import Callable
from functools import partial

from nodehone.evaluation.analyses._rivals import classifying_rivals
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis
from nodehone.pipeline.pipeline import Pipeline

_TIMED_STEPS = 50


@analysis("run_time", reads_methods=True)
def run_time(bench: Bench) -> None:
    """CPU seconds, summed over threads, under the experiment's last condition.

    The curve ``seconds_to_apply`` is one call with the tuned parameters. ``seconds_a_step`` is a
    call of 50 steps divided by 50, for methods that search ``steps``. A series is a method's label.
    """
    *_, cell = bench.cells()
    inputs = cell.untouched
    for label, pipelines in classifying_rivals(bench).items():
        pipeline = pipelines[cell.condition]
        seconds = _cpu_seconds(partial(pipeline.apply, inputs))
        cell.add_curve("seconds_to_apply", [0], [seconds], series=label, part="all")
        method, *others = pipeline.methods
        if not others and "steps" in method.space:
            params = pipeline.params[method.name] | {"steps": _TIMED_STEPS}
            seconds = _cpu_seconds(partial(Pipeline.of({method.name: params}).apply, inputs))
            cell.add_curve(
                "seconds_a_step", [0], [seconds / _TIMED_STEPS], series=label, part="all"
            )


def _cpu_seconds(call: Callable[[], object]) -> float:
    call()  # the first call may load or compile a kernel
    started = time.process_time()
    call()
    return time.process_time() - started
