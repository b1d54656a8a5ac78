"""The folder that ``compare`` or ``apply`` writes, checked and reserved before any work."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from nodehone.comparison.node_table import PREDICTIONS_CSV
from nodehone.core.errors import InputError
from nodehone.data.readers.formats import is_path
from nodehone.store.fitted_chain import CHAIN
from nodehone.store.output_folder import Reserved, check_folder, reserving
from nodehone.store.recommendation import PREDICTIONS, RECOMMENDATION

_FIRST_HEADINGS = b"node,prediction,confidence,set"


def reserve_outputs(
    folder: str | Path | None, names: Sequence[str], inputs: Iterable[Any]
) -> AbstractContextManager[Reserved | None]:
    """Before any work: the folder can be written, and holds no input or foreign file in the way."""
    if folder is None:
        return nullcontext()
    out = Path(folder).expanduser()
    given = [Path(source).expanduser() for source in inputs if is_path(source)]
    for output in (out / name for name in names):
        if output.exists() and any(path.exists() and path.samefile(output) for path in given):
            raise InputError(f"{output} is an input, and would be replaced; choose another `out`.")
    check_folder(out, names, _is_earlier_result)
    return reserving(out)


def graph_files(*sources: Any) -> list[Path]:
    """The files among edges or links, each of which may be a list or a dict of relations."""
    found: list[Any] = []
    for source in sources:
        several = source.values() if isinstance(source, Mapping) else source
        found += several if isinstance(source, list | tuple | Mapping) else [source]
    return [Path(each) for each in found if is_path(each)]


def _is_earlier_result(path: Path) -> bool:
    """Whether a study wrote it, or it is in a folder that has no receipt."""
    if path.name != PREDICTIONS_CSV:
        folder = path.parent
        compared = all((folder / name).is_file() for name in (RECOMMENDATION, PREDICTIONS, CHAIN))
        return compared or any(folder.glob(f"experiments/*/{'[0-9a-f]' * 16}.json"))
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline().strip().partition(b",prediction_before,")[0] == _FIRST_HEADINGS
