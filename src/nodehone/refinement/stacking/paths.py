"""The paths of a typed graph that lead from the predicted nodes back to them, and means along them.

A path is followed one relation at a time. Multiplied out, a device with 100,000 accounts would
give 10¹⁰ pairs.
"""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import chain, islice, product
from typing import Literal, NamedTuple, Self

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.types import Floats

PREDICTED = ""  # the name of the predicted nodes' kind, and of the relation of a graph with one
_LONGEST = 4
_MOST_LOOPS, _MOST_WITH_PAIRS = 24, 12
_MOST_UNFINISHED = 1_000

Direction = Literal["both", "outgoing", "incoming"]


class Hop(NamedTuple):
    """Along ``relation``, from a node of the kind ``start`` to those of the kind ``end``."""

    relation: str
    direction: Direction
    start: str
    end: str


class Path(NamedTuple):
    """``name`` is the family of its views."""

    name: str
    hops: tuple[Hop, ...]

    @classmethod
    def read(cls, stored: Sequence[Sequence[Sequence[str]] | str]) -> Self:
        name, hops = stored
        return cls(str(name), tuple(Hop._make(hop) for hop in hops))

    @property
    def is_loop(self) -> bool:
        """Whether it meets no predicted node on the way."""
        return all(hop.end != PREDICTED for hop in self.hops[:-1])


StoredPath = tuple[str, list[tuple[str, Direction, str, str]]]


def matrix_of(graph: Graph, values: Floats | None) -> Sparse:
    """The adjacency matrix with these ``values``, in single precision. It shares ``indices``."""
    if values is None:
        return graph.matrix_with(np.ones(len(graph.indices), np.float32))
    return graph.matrix_with(values.astype(np.float32))


class Walker:
    """A random walk that takes each hop of a path in turn."""

    def __init__(self, graph: Graph) -> None:
        ends = np.cumsum([0, graph.num_predicted, *graph.context.values()]).tolist()
        self.relations = graph.relations or {PREDICTED: graph}
        self.kinds = dict(zip([PREDICTED, *graph.context], map(slice, ends, ends[1:]), strict=True))
        self.step, self.spread_of = cache(self._step), cache(self._spread_of)

    def _step(self, hop: Hop) -> Sparse:
        """Row i holds the chance of going from node i of one kind to each of the other."""
        for word, names, known in [
            ("relation", [hop.relation], self.relations),
            ("kind of node", [hop.start, hop.end], self.kinds),
        ]:
            if lacking := [name for name in names if name not in known]:
                raise InputError(
                    f'stack was fitted with the {word} "{lacking[0] or "without a name"}", which '
                    "this graph lacks; give the types as they were given then, or fit it again."
                )
        graph = self.relations[hop.relation]
        if hop.direction != "both" and graph.outgoing is None:
            raise InputError("stack was fitted on directed edges; pass `directed` here too.")
        matrix = matrix_of(graph, graph.weights if hop.direction == "both" else graph.outgoing)
        matrix = Sparse(matrix.T) if hop.direction == "incoming" else matrix
        block = matrix[self.kinds[hop.start], self.kinds[hop.end]].copy()
        block.eliminate_zeros()
        sums = block.sum(axis=1)
        block.data /= np.repeat(sums, np.diff(block.indptr))
        return block

    def mean(self, hops: Sequence[Hop], values: Floats) -> Floats:
        """Of ``values``, which has rows for the kind at which ``hops`` end."""
        return reduce(lambda rows, hop: self.step(hop) @ rows, reversed(hops), values)

    def _spread_of(self, path: Path) -> tuple[Floats, Floats]:
        """For each predicted node [n, 1]: how many nodes the path reaches, in effect, and the
        chance that a path of two hops comes straight back.
        """
        steps = [self.step(hop) for hop in path.hops]
        arrives = squares = np.ones((steps[-1].shape[1], 1), np.float32)
        for step in reversed(steps):
            arrives, squares = step @ arrives, step.power(2) @ squares
        back = (
            steps[0].multiply(steps[1].T).sum(axis=1)[:, None] if len(steps) == 2 else 0 * squares
        )
        return arrives / np.maximum(squares, 1e-30), back


def paths_of(graph: Graph, *, pairs: bool) -> list[Path]:
    """Up to 24 loops, the shortest first. With ``pairs``, paths of two loops fill them up to 12."""
    if not graph.is_typed or (len(graph.relations) < 2 and not graph.context):
        return []
    hops = _hops_of(graph, walker := Walker(graph))
    loops = [Path(f"via {_name(loop, hops)}", loop) for loop in islice(_loops(hops), _MOST_LOOPS)]
    twice = (
        Path(f"{first.name}, then {second.name}", first.hops + second.hops)
        for first, second in product(loops, repeat=2)
        if pairs
        and len(first.hops + second.hops) <= _LONGEST
        and not (first == second and _is_partition(first, walker))
    )
    return list(islice(chain(loops, twice), max(_MOST_WITH_PAIRS, len(loops))))


def _is_partition(loop: Path, walker: Walker) -> bool:
    """Whether each node has at most one context node on it, so a second round leads no further."""
    return len(loop.hops) == 2 and np.diff(walker.step(loop.hops[0]).indptr).max() == 1


def _hops_of(graph: Graph, walker: Walker) -> list[Hop]:
    """The one with the most edges first. A relation that only repeats another gives none."""
    found: dict[tuple[int, int, bytes], Hop] = {}
    names, kinds = list(walker.kinds), graph.kinds
    for relation, part in sorted(walker.relations.items()):
        joined = np.unique(np.repeat(kinds, part.degree) * len(names) + kinds[part.indices])
        for start, end in (divmod(code, len(names)) for code in joined.tolist()):
            one_way = start == end and part.outgoing is not None
            directions: list[Direction] = ["outgoing", "incoming"] if one_way else ["both"]
            for hop in (Hop(relation, each, names[start], names[end]) for each in directions):
                step = walker.step(hop)
                step.sort_indices()
                digest = hashlib.sha256(b"".join([step.indptr, step.indices, step.data])).digest()
                found.setdefault((start, end, digest), hop)
    return sorted(found.values(), key=lambda hop: (-walker.step(hop).nnz, hop))


def _loops(hops: list[Hop]) -> Iterator[tuple[Hop, ...]]:
    unfinished: list[tuple[Hop, ...]] = [()]
    for _ in range(_LONGEST):
        longer = [
            (*path, hop)
            for path in unfinished[:_MOST_UNFINISHED]
            for hop in hops
            if hop.start == (path[-1].end if path else PREDICTED)
        ]
        yield from (path for path in longer if path[-1].end == PREDICTED)
        unfinished = [path for path in longer if path[-1].end != PREDICTED]


def _name(loop: tuple[Hop, ...], hops: list[Hop]) -> str:
    """The kinds of node on the way, and each relation that those kinds do not imply."""
    words = []
    for hop in loop:
        alike = sum((other.start, other.end) == (hop.start, hop.end) for other in hops)
        if alike > 1 or hop.start == hop.end:
            direction = "" if hop.direction == "both" else f" ({hop.direction})"
            words.append((hop.relation or "an edge") + direction)
        words += [hop.end] if hop.end else []
    return " → ".join(words)
