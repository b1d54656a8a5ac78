"""``nodehone.explain``."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nodehone.comparison.explanation import Explainer
from nodehone.core.errors import InputError
from nodehone.core.plugins import load_plugins
from nodehone.report.reasons import Explanation
from nodehone.store.scored import Scored

if TYPE_CHECKING:  # the readers are slow to import, and a saved folder needs none
    from nodehone.api._given import NodeResults


def explain(
    result: "NodeResults | str | Path", node: Any, *, plugins: Iterable[str | Path] = ()
) -> Explanation:
    """Say why a chain moved one node's score, and which neighbours and known labels did most.

    The score is the probability of the class that matters, or else of the node's prediction; for a
    regression, its value.

    Args:
        result: What :func:`nodehone.compare` or :func:`nodehone.apply` returned, or its ``out``
            folder.
        node: Its id, or its row if the nodes have no ids.
        plugins: Python files that register the chain's methods, if it has any of your own.
    """
    load_plugins(plugins)
    if isinstance(result, str | Path):
        scored = Scored.read(Path(result).expanduser())
    elif hasattr(result, "_scored"):
        scored = result._scored
    else:
        raise InputError(
            f"`result` is a {type(result).__name__}; pass what nodehone.compare or nodehone.apply "
            "returned, or the folder that it wrote."
        )
    name = str(node.item() if getattr(node, "ndim", None) == 0 else node)
    # A CSV file puts an apostrophe before an id that a spreadsheet would run.
    found = [n for n in scored.problem.numbers_of([name, name.removeprefix("'")]) if n >= 0]
    if not found:
        raise InputError(
            f'`node` is "{name}", but no such node has a prediction; take an id from the column '
            f'node, such as "{scored.problem.names[0]}".'
        )
    return Explainer(scored).of(int(found[0]))
