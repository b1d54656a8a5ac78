"""Why one node's score moved, as numbers and in words."""

from dataclasses import dataclass
from typing import NamedTuple

from nodehone.report.advice import plain_number, value_text, wrapped
from nodehone.report.numbers import decimal_text, significant_text

OWN_PREDICTION, OWN_LABEL, FEATURES = "own prediction", "own label", "features"
EDGES, OTHER_RELATIONS, FURTHER_OUT = "edges", "other relations", "further out"
_MOST_IDS = 12
_PHRASES = {
    OWN_PREDICTION: "its own prediction (the usual change from such a score)",
    OWN_LABEL: "its own training label",
    FEATURES: "its features",
    EDGES: "its edges",
    OTHER_RELATIONS: "its other relations",
    FURTHER_OUT: "the graph further out",
}


class Neighbour(NamedTuple):
    """``effect`` is the score, less what it would be without the edge to this ``node``.

    ``kind`` is that of a context node, such as ``device``, and ``label`` one that the chain knows.
    """

    node: str
    kind: str | None
    relations: list[str]
    label: str | float | None
    effect: float


class KnownLabels(NamedTuple):
    """Some ``nodes`` that have one ``label``. ``link`` says how they are tied to the node.

    ``effect`` is the score, less what it would be if their labels were not known.
    """

    nodes: list[str]
    label: str | float
    link: str
    effect: float


class Line(NamedTuple):
    text: str
    effect: float


@dataclass(frozen=True)
class Explanation:
    """Why a chain moved one node's score. Print it for a summary.

    Attributes:
        class_name: The score is the probability of this class; for a regression, the value.
        parts: What moved it, by ``own prediction``, ``own label``, ``features``, ``edges`` or
            ``via`` each relation, and ``further out``. They sum to ``after`` less ``before``.
        neighbours, labels: Those that did most, the largest effect first. Each is measured alone,
            so these effects overlap and do not sum to a part.
    """

    node: str
    class_name: str | None
    before: float
    after: float
    parts: dict[str, float]
    neighbours: list[Neighbour]
    labels: list[KnownLabels]

    @property
    def headline(self) -> str:
        what = "The value" if self.class_name is None else f'The probability of "{self.class_name}"'
        before, after = (
            plain_number(score) if self.class_name is None else value_text(score, "accuracy")
            for score in (self.before, self.after)
        )
        if self.after == self.before:
            return f"{what} is {after}. The chain leaves it as it is."
        moves = "rises" if self.after > self.before else "falls"
        unit = " points" * (self.class_name is not None)
        change = self.effect_text(self.after - self.before)
        return f"{what} {moves} from {before} to {after} ({change}{unit})."

    def effect_text(self, effect: float) -> str:
        if self.class_name is None:
            return significant_text(effect, 3, "+")
        return decimal_text(100 * effect, 1, "+")

    @property
    def lists(self) -> dict[str, list[Line]]:
        """The parts, the neighbours and the labels in words, under their headings."""
        found = {
            "What moved it": [
                Line(_PHRASES.get(name, f"its links {name}"), part)
                for name, part in self.parts.items()
                if self.after != self.before
            ],
            "The neighbours that did most": [
                Line(_described(n), n.effect) for n in self.neighbours
            ],
            "The known labels that did most": [Line(_listed(k), k.effect) for k in self.labels],
        }
        return {heading: lines for heading, lines in found.items() if lines}

    def __str__(self) -> str:
        lines, lists = [wrapped(f'Node "{self.node}". {self.headline}')], self.lists
        texts = [self.effect_text(line.effect) for rows in lists.values() for line in rows]
        width = max(map(len, texts), default=0)
        for heading, rows in lists.items():
            lines += ["", heading]
            lines += [
                wrapped(f"  {self.effect_text(e):>{width}}  {text}", " " * (width + 4))
                for text, e in rows
            ]
        return "\n".join([*lines, *["", wrapped(NOTE)] * (len(lists) > 1)])


NOTE = (
    "What moved the score sums to its change. The effect of a neighbour, or of some labels, is "
    "what the score would lose without them alone, so those effects overlap."
)


def node_text(node: str, kind: str | None) -> str:
    return f'{kind} "{node}"' if kind else f'"{node}"'


def _label_text(label: str | float) -> str:
    return f'"{label}"' if isinstance(label, str) else significant_text(label)


def _listed(known: KnownLabels) -> str:
    nodes, label, link, _ = known
    ids = ", ".join(f'"{node}"' for node in nodes[:_MOST_IDS])
    ids += f" and {len(nodes) - _MOST_IDS:,} more" * (len(nodes) > _MOST_IDS)
    return f"{len(nodes):,} labelled {_label_text(label)}, {link}: {ids}"


def _described(neighbour: Neighbour) -> str:
    node, kind, relations, label, _ = neighbour
    via = f" via {' and '.join(relations)}" * (relations not in ([], [kind]))
    known = "" if label is None else f", known to be {_label_text(label)}"
    return f"{node_text(node, kind)}{via}{known}"
