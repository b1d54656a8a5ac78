"""Which classes sit next to which, learned from every known label."""

from nodehone.core.types import Floats
from nodehone.refinement.stacking.masks import Batch, MaskedGraph
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.ridge import ridge_on_labels


class ClassMixing(ViewProvider, name="class_mixing"):
    order, family, phrase = 5, "class mixing", "which classes sit next to which"

    def views(self, batch: Batch) -> Evidence:
        weights, offset = batch.masked.once(_regression)
        return Evidence([batch.near @ weights + offset])


def _regression(masked: MaskedGraph) -> tuple[Floats, Floats]:
    return ridge_on_labels(masked, masked.near_at)
