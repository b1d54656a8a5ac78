"""Why a chain moved one node's score: it is run again, with one thing or another changed.

Nothing here knows a method, so it explains any chain.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from typing import TypeVar

import numpy as np

from nodehone.comparison.excerpt import Excerpt, neighbours_of
from nodehone.comparison.known_labels import inputs_with_labels
from nodehone.core.context import with_context
from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs, declared_inputs
from nodehone.core.method import PREDICTION_SLOTS
from nodehone.core.problem import Problem
from nodehone.core.roles import NO_NODES
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints
from nodehone.pipeline.pipeline import Pipeline
from nodehone.report import reasons
from nodehone.report.reasons import Explanation, KnownLabels, Neighbour, node_text
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.scored import Scored

_NEIGHBOURS, _GROUPS, _RELATIONS, _FURTHER_LABELS = 5, 6, 6, 10
_PEERS, _ALIKE, _SAMPLE = 4, 16, 100_000
_NEGLIGIBLE = 0.02  # of the largest in a list

T = TypeVar("T")
Trade = Callable[[Excerpt, int], Excerpt]  # it gives the centre one cause as a peer has it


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


def shares_of(
    value: Callable[[int, frozenset[str]], float], causes: list[str], peers: list[int]
) -> dict[str, float]:
    """What each cause adds to the ``value`` of those before it, on average over the ``peers``.

    Half of those take the causes in the opposite order, as in a sampled Shapley value.
    """
    found = dict.fromkeys(causes, 0.0)
    for number, peer in enumerate(peers):
        order = causes[::-1] if number % 4 in (1, 2) else causes
        values = [value(peer, frozenset(order[:count])) for count in range(len(order) + 1)]
        for cause, step in zip(order, np.diff(values).tolist(), strict=True):
            found[cause] += step / len(peers)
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

    def _peers(self, node: int) -> Ints:
        """A few nodes that the model scores like this one, spread over the chain's scores for such.

        Their edges and features stand for usual ones. A node with no edges would be one that a
        refiner may never have seen.
        """
        problem, columns, scores = self.scored.problem, self.scored.columns, self.scored.scores
        count, column = problem.num_nodes, columns[node]
        nodes = derive_rng("peers").choice(count, min(count, _SAMPLE), replace=False)
        nodes = nodes[nodes != node]
        trained = self._inputs.get("train_index")  # the model is too sure of those
        unseen = nodes if trained is None else nodes[~np.isin(nodes, trained)]
        nodes = unseen if len(unseen) >= _PEERS else nodes
        gaps = np.abs(problem.prediction[nodes, column] - problem.prediction[node, column])
        nodes = nodes[np.argsort(gaps, kind="stable")[:_ALIKE]]
        after = np.where(columns[nodes] == column, scores[nodes], (1 - scores[nodes]) / 2)
        places = ((np.arange(_PEERS) + 0.5) * len(nodes) / _PEERS).astype(int)
        return nodes[np.argsort(after, kind="stable")[np.unique(places)]]

    def of(self, node: int) -> Explanation:
        problem, column = self.scored.problem, int(self.scored.columns[node])
        before, after = float(problem.prediction[node, column]), float(self.scored.scores[node])
        name = problem.classes[column] if problem.classes else None
        parts = {reasons.OWN_PREDICTION: after - before}
        found = Explanation(problem.names[node], name, before, after, parts, [], [])
        if (
            after == before
            or (problem.graph is None and problem.features is None)
            or problem.num_nodes < 2
        ):
            return found
        trials = _Trials(
            self, Excerpt.around(node, self._peers(node), problem, self._inputs), column
        )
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

    @cached_property
    def _causes(self) -> dict[str, Trade]:
        return self._other_causes() | self._relations

    @cached_property
    def _value(self) -> Callable[[int, frozenset[str]], float]:
        """The score with some causes as they are, and the others as a peer has them."""

        @cache
        def value(peer: int, present: frozenset[str]) -> float:
            trades = [trade for name, trade in self._causes.items() if name not in present]
            rest = reduce(lambda excerpt, trade: trade(excerpt, peer), trades, self.excerpt)
            return self._score(rest) if trades else self._untouched

        return value

    def _with_only(self, present: Iterable[str]) -> float:
        return float(np.mean([self._value(p, frozenset(present)) for p in self.excerpt.peers]))

    def parts(self, before: float, after: float) -> dict[str, float]:
        relations, parts = (
            self._relations,
            shares_of(self._value, list(self._causes), self.excerpt.peers),
        )
        parts = {reasons.OWN_PREDICTION: self._with_only(()) - before, **parts}
        # What the excerpt misses came along the edges. Which of several relations is not known.
        missed_by = next(iter(relations), reasons.OWN_PREDICTION)
        if len(relations) > 1 and not self.excerpt.is_whole:
            missed_by = reasons.FURTHER_OUT
        return parts | {missed_by: parts.get(missed_by, 0) + after - self._untouched}

    def _other_causes(self) -> dict[str, Trade]:
        centre, problem, causes = self.excerpt.centre, self.excerpt.problem, dict[str, Trade]()
        if centre in self._spread and centre in problem.role("train"):
            causes[reasons.OWN_LABEL] = lambda excerpt, _: excerpt.without_labels([centre])
        if problem.features is not None:
            causes[reasons.FEATURES] = Excerpt.with_features_of
        return causes

    @cached_property
    def _relations(self) -> dict[str, Trade]:
        """Those in which the node or a peer has an edge."""
        graph, nodes = self.excerpt.problem.graph, [self.excerpt.centre, *self.excerpt.peers]
        if graph is None:
            return {}
        if not graph.relations:
            return {reasons.EDGES: partial(Excerpt.with_edges_of, relations=None)}
        own = [name for name, each in graph.relations.items() if each.degree[nodes].any()]
        most = sorted(own, key=lambda name: -graph.relations[name].degree[nodes[0]])[:_RELATIONS]
        groups = {f"via {name}": [name] for name in own if name in most}
        if rest := [name for name in own if name not in most]:
            groups[reasons.OTHER_RELATIONS] = rest
        return {k: partial(Excerpt.with_edges_of, relations=names) for k, names in groups.items()}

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
        effects = self._effects({end: partial(self._without_neighbour, end) for end in tried})
        return [
            Neighbour(
                *self._name(end),
                self._relations_to(end),
                self._label(end) if end in self._spread else None,
                effect,
            )
            for end, effect in effects.items()
        ]

    def _without_neighbour(self, end: int) -> float:
        """A node's only edge of a relation is traded for a peer's, so that it is left with some."""
        names = self._relations_to(end)
        graph = self._graph.relations[names[0]] if len(names) == 1 else self._graph
        cause = f"via {names[0]}" if names else reasons.EDGES
        if graph.degree[self.excerpt.centre] == 1 and cause in self._causes:
            return self._with_only(self._causes.keys() - {cause})
        return self._score(self.excerpt.without_edge(end))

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
        effects = self._effects(
            {key: partial(self._score, excerpt.without_labels(groups[key])) for key in tried}
        )
        return [
            KnownLabels([self._name(node)[0] for node in groups[key]], *key, effect)
            for key, effect in effects.items()
        ]

    def _effects(self, without: Mapping[T, Callable[[], float]]) -> dict[T, float]:
        """The largest first."""
        effects = {}
        for key, score in without.items():
            with suppress(InapplicableError):  # these were all the labels that a method needs
                effects[key] = self._untouched - score()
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
