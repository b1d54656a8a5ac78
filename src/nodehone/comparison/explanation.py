"""Why a chain moved one node's score: it is run again, with one thing or another taken away.

Nothing here knows a method, so it explains any chain.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from itertools import permutations
from typing import TypeVar

import numpy as np

from nodehone.comparison.excerpt import Excerpt, neighbours_of
from nodehone.comparison.known_labels import inputs_with_labels
from nodehone.core.context import with_context
from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs, declared_inputs
from nodehone.core.method import PREDICTION_SLOTS
from nodehone.core.missing import column_means
from nodehone.core.problem import Problem
from nodehone.core.roles import NO_NODES
from nodehone.core.types import Floats, Ints
from nodehone.pipeline.pipeline import Pipeline
from nodehone.report import reasons
from nodehone.report.reasons import Explanation, KnownLabels, Neighbour, node_text
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.scored import Scored

_NEIGHBOURS, _GROUPS, _RELATIONS, _FURTHER_LABELS = 5, 6, 6, 10
_ALL_ORDERS = 3  # causes; of more, two opposite orders stand for all
_SAMPLE_ROWS = 10_000
_NEGLIGIBLE = 0.02  # of the largest in a list

T = TypeVar("T")
Removal = Callable[[Excerpt], Excerpt]


def predicting(chain: FittedChain) -> Pipeline:
    """Its refiner and its calibrator."""
    names = [method.name for method in chain.pipeline.methods if method.slot in PREDICTION_SLOTS]
    return Pipeline({name: chain.pipeline.fits[name] for name in names})


def _read_by(pipeline: Pipeline) -> set[str]:
    return {name for method in pipeline.methods for name in declared_inputs(method.function)}


def for_explaining(
    chain: FittedChain, problem: Problem, prediction: Floats, columns: Ints
) -> Scored:
    """All that an explanation needs. Each node's score is its entry of ``columns``."""
    read = _read_by(predicting(chain))
    problem = problem.unweighted() if chain.unweighted else problem
    problem = replace(
        problem,
        labels=problem.labels[NO_NODES],
        roles={},
        graph=problem.graph if "graph" in read else None,
        context_ids=problem.context_ids if "graph" in read else None,
        features=problem.features if "features" in read else None,
        readouts={name: each for name, each in problem.readouts.items() if name in read},
    )
    return Scored(chain, problem, columns, prediction[np.arange(len(columns)), columns])


def shapley_values(value: Callable[[frozenset[str]], float], causes: list[str]) -> dict[str, float]:
    """What each cause adds to the ``value`` of those before it, on average over their orders."""
    orders = list(permutations(causes)) if len(causes) <= _ALL_ORDERS else [causes, causes[::-1]]
    found = dict.fromkeys(causes, 0.0)
    for order in orders:
        values = [value(frozenset(order[:count])) for count in range(len(order) + 1)]
        for cause, step in zip(order, np.diff(values).tolist(), strict=True):
            found[cause] += step / len(orders)
    return found


@dataclass(frozen=True, eq=False)
class Explainer:
    scored: Scored

    @cached_property
    def pipeline(self) -> Pipeline:
        return predicting(self.scored.chain)

    @cached_property
    def _inputs(self) -> Inputs:
        return inputs_with_labels(self.scored.chain, self.scored.problem)

    @cached_property
    def usual_features(self) -> Floats:
        features = self.scored.problem.features
        assert features is not None
        count = self.scored.problem.num_nodes
        return column_means(features[: count : count // _SAMPLE_ROWS + 1])

    def of(self, node: int) -> Explanation:
        problem, column = self.scored.problem, int(self.scored.columns[node])
        before, after = float(problem.prediction[node, column]), float(self.scored.scores[node])
        name = problem.classes[column] if problem.classes else None
        parts = {reasons.OWN_PREDICTION: after - before}
        found = Explanation(problem.names[node], name, before, after, parts, [], [])
        if after == before or (problem.graph is None and problem.features is None):
            return found
        trials = _Trials(self, Excerpt.around(node, problem, self._inputs), column)
        parts = trials.parts(before, after)
        return replace(found, parts=parts, neighbours=trials.neighbours(), labels=trials.labels())


@dataclass(frozen=True, eq=False)
class _Trials:
    """Runs of the chain on an ``excerpt``, whose centre's score is in this ``column``."""

    explainer: Explainer
    excerpt: Excerpt
    column: int

    def _score(self, excerpt: Excerpt) -> float:
        prediction = self.explainer.pipeline.apply(excerpt.inputs).prediction
        return float(prediction[excerpt.centre, self.column])

    @cached_property
    def _untouched(self) -> float:
        return self._score(self.excerpt)

    def parts(self, before: float, after: float) -> dict[str, float]:
        """Without any cause, the node has no edge, no label and the mean features."""
        relations, others = self._relations(), self._other_causes()
        causes = others | relations

        @cache
        def value(present: frozenset[str]) -> float:
            removals = [remove for name, remove in causes.items() if name not in present]
            rest = reduce(lambda excerpt, remove: remove(excerpt), removals, self.excerpt)
            return self._score(rest) if removals else self._untouched

        parts = shapley_values(value, list(causes))
        parts = {reasons.OWN_PREDICTION: value(frozenset()) - before, **parts}
        # What the excerpt misses came along the edges. Which of several relations is not known.
        missed_by = next(iter(relations), reasons.OWN_PREDICTION)
        if len(relations) > 1 and not self.excerpt.is_whole:
            missed_by = reasons.FURTHER_OUT
        return parts | {missed_by: parts.get(missed_by, 0) + after - self._untouched}

    def _other_causes(self) -> dict[str, Removal]:
        excerpt, causes = self.excerpt, dict[str, Removal]()
        if excerpt.centre in self._spread and excerpt.centre in excerpt.problem.role("train"):
            causes[reasons.OWN_LABEL] = partial(Excerpt.without_labels, nodes=[excerpt.centre])
        if excerpt.problem.features is not None:
            row = self.explainer.usual_features
            causes[reasons.FEATURES] = partial(Excerpt.with_features, row=row)
        return causes

    def _relations(self) -> dict[str, Removal]:
        """Those in which the node has an edge."""
        graph, centre = self.excerpt.problem.graph, self.excerpt.centre
        if graph is None or not graph.degree[centre]:
            return {}
        if not graph.relations:
            return {reasons.EDGES: partial(Excerpt.without_edges, relations=None)}
        own = [name for name, each in graph.relations.items() if each.degree[centre]]
        most = sorted(own, key=lambda name: -graph.relations[name].degree[centre])[:_RELATIONS]
        groups = {f"via {name}": [name] for name in own if name in most}
        if rest := [name for name in own if name not in most]:
            groups[reasons.OTHER_RELATIONS] = rest
        return {k: partial(Excerpt.without_edges, relations=names) for k, names in groups.items()}

    @cached_property
    def _spread(self) -> Ints:
        """The nodes whose labels the chain reads."""
        problem, roles = self.excerpt.problem, _read_by(self.explainer.pipeline) & {"train", "val"}
        return problem.labels_of(np.sort(np.hstack([NO_NODES, *map(problem.role, roles)]))).index

    def neighbours(self) -> list[Neighbour]:
        """Of many, those are tried that are nearest, and whose own score or label stands out."""
        excerpt, problem = self.excerpt, self.excerpt.problem
        if problem.graph is None:
            return []
        beliefs, labels = problem.prediction[:, [self.column]], problem.labels_of(self._spread)
        beliefs[labels.index, 0] = (
            labels.values == self.column if problem.classes else labels.values
        )
        outstanding = np.abs(with_context(beliefs, problem.graph)[:, 0] - beliefs.mean())
        ends = neighbours_of(problem.graph, excerpt.centre)
        tried = _largest(ends, (excerpt.near * outstanding)[ends], _NEIGHBOURS)
        effects = self._effects({end: excerpt.without_edges(None, end) for end in tried})
        return [
            Neighbour(
                *self._name(end),
                self._relations_to(end),
                self._label(end) if end in self._spread else None,
                effect,
            )
            for end, effect in effects.items()
        ]

    def labels(self) -> list[KnownLabels]:
        """Equal labels that are tied to the node alike are hidden together.

        Among the members of a ring, any one alone would seem to do nothing. Of many such groups,
        the nearest are tried, and those of the rarest classes or the largest errors.
        """
        excerpt, problem = self.excerpt, self.excerpt.problem
        labels, weights = problem.labels_of(self._spread), excerpt.near.copy()
        if problem.classes:
            counts = np.bincount(labels.values)[labels.values]
            weights[labels.index] *= 1 - (counts - 0.5) / max(len(labels), 1)
        else:
            weights[labels.index] *= np.abs(labels.values - problem.prediction[labels.index, 0])
        nearest = labels.index[np.argsort(-weights[labels.index], kind="stable")]
        groups: dict[tuple[str | float, str], list[int]] = {}
        for node in nearest[weights[nearest] > 0].tolist():
            link = self._links.get(node, reasons.FURTHER_OUT)
            members = groups.setdefault((self._label(node), link), [])
            members += [node] * (link != reasons.FURTHER_OUT or len(members) < _FURTHER_LABELS)
        keys, sums = list(groups), np.array([weights[nodes].sum() for nodes in groups.values()])
        tried = [keys[place] for place in _largest(np.arange(len(keys)), sums, _GROUPS)]
        effects = self._effects({key: excerpt.without_labels(groups[key]) for key in tried})
        return [
            KnownLabels([self._name(node)[0] for node in groups[key]], *key, effect)
            for key, effect in effects.items()
        ]

    def _effects(self, without: Mapping[T, Excerpt]) -> dict[T, float]:
        """The largest first."""
        effects = {}
        for key, rest in without.items():
            with suppress(InapplicableError):  # these were all the labels that a method needs
                effects[key] = self._untouched - self._score(rest)
        least = _NEGLIGIBLE * max(map(abs, effects.values()), default=0)
        order = sorted(effects, key=lambda key: -abs(effects[key]))
        return {key: effects[key] for key in order if abs(effects[key]) > least}

    def _name(self, node: int) -> tuple[str, str | None]:
        """Its id, and its kind if it is a context node."""
        whole, number = self.explainer.scored.problem, int(self.excerpt.nodes[node])
        if number < whole.num_nodes:
            return whole.names[number], None
        kind = list(self._graph.context)[self._graph.kinds[node] - 1]
        ids = whole.context_ids
        return ids[number - whole.num_nodes] if ids else str(number), kind

    def _label(self, node: int) -> str | float:
        label, classes = self.excerpt.problem.label_of_node[node], self.excerpt.problem.classes
        return classes[label] if classes else float(label)

    @property
    def _graph(self) -> Graph:
        assert self.excerpt.problem.graph is not None
        return self.excerpt.problem.graph

    def _relations_to(self, end: int) -> list[str]:
        relations, centre = self._graph.relations.items(), self.excerpt.centre
        return [name for name, graph in relations if end in neighbours_of(graph, centre)]

    @cached_property
    def _links(self) -> dict[int, str]:
        """How each node within two steps is tied to the centre.

        An edge comes first, and then the context node that the fewest others share.
        """
        graph, links = self._graph, dict[int, str]()
        ends = neighbours_of(graph, self.excerpt.centre)
        things = ends[ends >= graph.num_predicted]
        for end in np.setdiff1d(ends, things).tolist():
            links |= dict.fromkeys(neighbours_of(graph, end).tolist(), "two steps away")
        for thing in things[np.argsort(-graph.degree[things], kind="stable")].tolist():
            link = f"sharing {node_text(*self._name(thing))}"
            links |= dict.fromkeys(neighbours_of(graph, thing).tolist(), link)
        for end in ends.tolist():
            relations = " and ".join(self._relations_to(end))
            links[end] = f"one step away{' via ' * bool(relations)}{relations}"
        return links


def _largest(nodes: Ints, weights: Floats, count: int) -> list[int]:
    order = np.argsort(-weights, kind="stable")[:count]
    return nodes[order[weights[order] >= _NEGLIGIBLE * weights.max(initial=0)]].tolist()
