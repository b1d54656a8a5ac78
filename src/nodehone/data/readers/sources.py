"""What a user passes, before any of it is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.reading import ReadingOptions


class Fitted(NamedTuple):
    """How a fitted chain's inputs were read, so that new ones are read alike."""

    classes: list[str]
    columns: list[str] | None
    feature_names: list[str] | None
    input_schema: Mapping[str, Any]
    rescales_weights: bool


@dataclass(frozen=True)
class Given:
    """What a user passed, each a path or an object in memory; see :func:`nodehone.compare`.

    Attributes:
        roles: For :func:`nodehone.fit`, the nodes of ``val`` and of ``calibration``. Unless this
            is None, no label is read but theirs and those of ``train``.
        readouts: Further outputs of the model, in the order of the predictions.
        test: Nodes to report on. Their labels are not read.
        as_arrays: For the functions that return arrays: nodes and classes keep the order of the
            rows and columns, and only the lists of nodes give roles.
        as_dataset: For a study, which has no predictions yet: every distinct label is a class, the
            labels may be values, and a split's test nodes get their role too.
    """

    predictions: Any
    edges: Any = None
    labels: Any = None
    train: Any = None
    features: Any = None
    kind: Kind | None = None
    classes: Sequence[str] = ()
    edge_weight: Any = None
    directed: bool = False
    regression: bool | None = False
    roles: Mapping[str, Any] | None = None
    readouts: Mapping[str, Any] = field(default_factory=dict)
    options: ReadingOptions = field(default_factory=ReadingOptions)
    label_weight: Any = None
    label_time: Any = None
    label_group: Any = None
    audit: Any = None
    links: Any = None
    edge_type: Any = None
    node_type: Any = None
    n_id: Any = None  # each node's number within its type, for a HeteroData
    stopped: Any = None
    test: Any = None
    as_arrays: bool = False
    as_dataset: bool = False
