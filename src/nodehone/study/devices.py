"""Which jobs have work for a GPU. All others are planned for the CPU, and so ask for none."""

from collections.abc import Iterable

from nodehone.core.chain import Chain
from nodehone.core.options import Function
from nodehone.evaluation.task import Analysis, Task
from nodehone.study.identity import source_of

_GPU_PROPAGATION = "kernels/device.py"


def evaluation_can_use_gpu(task: Task, chain: Chain, shared_steps: int) -> bool:
    """The ``shared_steps`` come fitted. One pass of a refiner is not worth holding a GPU for."""
    return _runs_backbone(task.needs, chain) or any(
        _propagates(*step.method.functions) for step in chain[shared_steps:]
    )


def analysis_can_use_gpu(analysis: Analysis, chains: Iterable[Chain]) -> bool:
    steps = tuple(step for chain in chains for step in chain)
    functions = (function for step in steps for function in step.method.functions)
    return _runs_backbone(analysis.needs, steps) or _propagates(analysis.function, *functions)


def _runs_backbone(needs: tuple[str, ...], chain: Chain) -> bool:
    return "backbone" in needs or any("backbone" in step.method.inputs() for step in chain)


def _propagates(*functions: Function) -> bool:
    return _GPU_PROPAGATION in source_of(*functions).files
