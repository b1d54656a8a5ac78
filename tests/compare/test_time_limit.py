"""Only ``seconds`` lets a clock decide. The clock here counts steps of propagation."""

import time
from types import SimpleNamespace

import pytest

import nodehone
from nodehone.comparison.options import CompareOptions
from nodehone.core.options import default_options, options_for
from nodehone.kernels.propagation import Propagation

DEFAULTS = default_options(nodehone.compare)


@pytest.fixture
def clock(monkeypatch):
    clock, step = SimpleNamespace(now=0.0, step=1.0), Propagation.step

    def slow_step(self):
        clock.now += clock.step
        return step(self)

    monkeypatch.setattr(Propagation, "step", slow_step)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    return clock


def test_by_default_a_slow_machine_gives_the_same_result(own, clock):
    results = []
    for clock.step in (0, 1e4):
        results.append(
            nodehone.compare(own.logits, own.edges, own.labels, methods="pts,lame,stack")
        )
    assert results[0].candidates.equals(results[1].candidates)
    assert results[0].recommendation == results[1].recommendation


@pytest.mark.parametrize("seconds", [40, 80, 160])
def test_a_limit_stops_a_fit_that_is_under_way(own, clock, seconds):
    result = nodehone.compare(own.logits, own.edges, own.labels, seconds=seconds)
    assert 0.3 * seconds < clock.now <= 1.25 * seconds
    assert "cut short or left out" in result.recommendation.warnings[-1]


def test_a_spent_budget_is_not_reported_as_nothing_helps(own):
    result = nodehone.compare(own.logits, own.edges, own.labels, seconds=1e-6)
    assert result.recommendation.verdict == "out of time"
    assert str(result).startswith("The time ran out")


def test_the_trials_follow_from_the_size_of_the_problem():
    def trials(nodes, edges, classes, asked=None):
        options = CompareOptions([], **options_for(CompareOptions, DEFAULTS) | {"trials": asked})
        return options.trials_for("refine", step_size=(2 * edges + nodes) * classes)

    arxiv, products = (169_343, 1_157_799, 40), (2_449_029, 61_859_012, 47)
    assert (trials(*arxiv), trials(*products), trials(*products, asked=100)) == (250, 25, 100)
