"""A backbone that was trained elsewhere, and is known only by its ``predictions_file``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nodehone.core.errors import InputError
from nodehone.core.options import checked_options
from nodehone.core.types import Options
from nodehone.data.readers.predictions import Kind
from nodehone.data.splitting import SplitKind
from nodehone.evaluation.schema import BackboneChoice
from nodehone.models.declaration import Recipe

KEY = "predictions_file"


def _options(*, predictions_file: str, split: str | None = None, kind: Kind | None = None) -> None:
    """Declares the keys of such a backbone."""


@dataclass(frozen=True)
class OutsideModel:
    """``pattern`` is a path, in which ``{split}`` and ``{seed}`` stand for their numbers.

    Attributes:
        split: The kind of split that it says it was trained on; by default, the experiment's.
        kind: What the file holds, if that should not be inferred.
    """

    label: str
    recipe: Recipe
    pattern: str
    split: str | None
    kind: Kind | None

    @classmethod
    def of(cls, choice: BackboneChoice, dataset: str, where: str, *, regression: bool) -> Self:
        if choice.recipe:
            raise InputError(f"{where} has a `{KEY}`, so nothing is trained; remove `recipe`.")
        options: Options = checked_options(choice.options, _options, where=where, beside=("label",))
        return cls(
            choice.label or choice.name,
            Recipe("own", train=lambda: None, regression=regression),
            options[KEY].replace("{dataset}", dataset),
            options.get("split"),
            options.get("kind"),
        )

    def seeds(self, asked: int) -> int:
        """One file is one model. Repeating it would only make the intervals too narrow."""
        return asked if "{seed}" in self.pattern else 1

    def path(self, split: int, seed: int) -> Path:
        text = self.pattern.replace("{split}", str(split)).replace("{seed}", str(seed))
        return Path(text).expanduser()

    def check_splits(self, kind: SplitKind, splits: int, seeds: int, where: str) -> None:
        """Refuse a design in which a node that trained the model could validate or test it."""
        danger = "so its training nodes could become test nodes"
        if kind.name != kind.supplied:
            raise InputError(
                f'{where} was trained elsewhere, but the split "{kind.name}" is drawn here, '
                f"{danger}. Name the split that it was trained on, as `split: public`; your own "
                "data set has that if its labels have a `split` column of train, val and test."
            )
        if self.split not in (None, kind.name):
            raise InputError(
                f'{where}.split is "{self.split}", but the data set is split by "{kind.name}", '
                f"{danger}; make the two agree."
            )
        if splits > 1 and "{split}" not in self.pattern:
            raise InputError(
                f"{where} has one file for {splits} splits, {danger}. Write {{split}} in its name "
                "for a file a split, or set `splits: 1` if it was trained on the first."
            )
        paths = (self.path(n, seed) for n in range(splits) for seed in range(self.seeds(seeds)))
        if missing := next((path for path in paths if not path.is_file()), None):
            raise InputError(f"{where}.{KEY} is {missing}, which is no file; correct the path.")
