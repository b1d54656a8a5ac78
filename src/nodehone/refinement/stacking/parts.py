"""The two kinds of part that ``stack`` is made of. A new one is a subclass in a file of its own.

A part is a frozen dataclass whose fields are what it learned. They are stored with the chain under
the part's name, so a chain keeps its numbers when further parts are added.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from nodehone.core.probability import softmax
from nodehone.core.registry import Registry
from nodehone.core.roles import Labels
from nodehone.core.shapes import check_stored
from nodehone.core.types import Floats, Options
from nodehone.refinement.stacking.masks import Batch, MaskedGraph
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.views import Evidence as Evidence
from nodehone.refinement.stacking.views import Views
from nodehone.refinement.stacking.weighting import weights_of

PROVIDERS: Registry[type["ViewProvider"]] = Registry(
    "provider of views", "nodehone.refinement.stacking.providers"
)
HEADS: Registry[type["Head"]] = Registry("head", "nodehone.refinement.stacking.heads")


@dataclass(frozen=True, eq=False)
class _Part:
    """``family`` is what its gain is credited to, and ``phrase`` is that in a user's words."""

    order: ClassVar[int] = 100  # the lowest comes first
    family: ClassVar[str]
    phrase: ClassVar[str]

    @classmethod
    def check(cls, stored: Options, lengths: dict[str, int], where: str) -> None:
        """A field with a default may be absent, as it is in chains that are older than it."""
        wanted = {f.name: f.type for f in fields(cls) if f.name in stored or f.default is MISSING}
        check_stored(stored, wanted, lengths, where)


class ViewProvider(_Part):
    """Declare one as ``class Triangles(ViewProvider, name="triangles")``."""

    reads_prediction: ClassVar[bool] = True  # if not, its views can be trusted at training nodes
    learns: ClassVar[Mapping[str, Any]] = {}  # the annotation of each array that `learn` gives

    def __init_subclass__(cls, name: str) -> None:
        PROVIDERS.add(name, cls)

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        """It reads no label. None if it has nothing to say of this graph."""
        return cls()

    def learn(self, masked: MaskedGraph) -> Options:
        """The arrays in ``learns``, from the labels of one mask. A chain stores each fold's."""
        raise NotImplementedError

    def learned(self, masked: MaskedGraph) -> Options:
        """What :meth:`learn` gave for this mask, now or when the chain was fitted."""
        if self not in masked.learned:
            masked.learned[self] = self.learn(masked)
        return masked.learned[self]

    def views(self, batch: Batch) -> Evidence | Sequence[Evidence]:
        """Several, if they are to be credited to several families."""
        raise NotImplementedError


class Head(_Part):
    """It improves the logits of the heads before it, the first of which gets ln Q.

    Each fold has its own, which never saw that fold's labels. For all other nodes one more is
    fitted on all labels, unless it ``averages_folds``.
    """

    averages_folds: ClassVar[bool] = False

    def __init_subclass__(cls, name: str) -> None:
        HEADS.add(name, cls)

    @classmethod
    def fit(cls, views: Views, before: Floats, labels: Labels, seed: int) -> Self | None:
        """None if these labels cannot support it. They may have a ``weight``."""
        raise NotImplementedError

    def logits(self, views: Views, before: Floats) -> Floats:
        raise NotImplementedError

    def gains(self, views: Views, before: Floats, labels: Labels) -> Iterator[tuple[str, float]]:
        """By how much it lowers the summed NLL of these nodes, and to which family that is due."""
        truth = (np.arange(len(labels)), labels.values)
        old, new = (softmax(each)[truth] + 1e-300 for each in (before, self.logits(views, before)))
        yield self.family, float(np.log(new / old) @ weights_of(labels))


def in_order(registry: Registry[Any]) -> list[tuple[str, Any]]:
    return sorted(registry.entries().items(), key=lambda entry: entry[1].order)


def all_parts() -> list[type[_Part]]:
    return [*PROVIDERS.entries().values(), *HEADS.entries().values()]
