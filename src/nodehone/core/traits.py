"""What a method can declare about itself, so that no other code needs to know it by name."""

from enum import StrEnum, auto


class Trait(StrEnum):
    """A declaration may also give a trait as text, as in ``traits=("slow",)``."""

    # How the pipeline runs it.
    WEIGHTED = auto()  # it gets the graph with its edge weights
    MISSING_VALUES = auto()  # it gets the features with their NaNs, and not with means in them
    ONLY_TUNES = auto()  # its `fit` reads validation labels just to choose a setting
    OUT_OF_FOLD = auto()  # it keeps each validation node's label out of that node's row itself
    KEEPS_ARGMAX = auto()  # it never changes the predicted class
    REGRESSION = auto()  # it is for values

    # When `compare` tries it.
    BASELINE = auto()  # always, and first: the other methods of its slot must beat it
    FEW_LABELS = auto()  # even with few labels
    SLOW = auto()  # only if it is named
    ABLATION = auto()  # only if it is named
    ALL_PAIRS = auto()  # only on small graphs, since it compares every node with every other
    GRAPH_FREE_CONTROL = auto()  # a refiner must beat it too, so that its gain is the graph's
    MENDS_CONFIDENCE = auto()  # after any refiner that leaves the probabilities worse

    # Of conformal procedures.
    NO_GUARANTEE = auto()
    ON_APS = auto()  # its default score is `aps`
    IGNORES_NODES = auto()  # it does not ask which node gave which calibration score
    READS_LABELS = auto()  # it asks for the calibration labels, beside their scores
    KEEPS_THRESHOLD = auto()  # it does not score the calibration nodes anew as the graph grows
    ARRIVING_NODES = auto()  # its guarantee holds if nodes arrive in a uniform order
    ARRIVING_EDGES = auto()  # likewise, for edges
