"""The worst slab as GraphLCP's authors measure it, on the nodes among which it was found."""

import numpy as np
import pytest

from nodehone.metrics.slabs import all_in_worst_slab


def test_the_slab_by_hand():
    covered = np.array([1, 1, 0, 1, 0, 0, 1, 1, 1, 1], dtype=bool)
    assert all_in_worst_slab(np.arange(10.0)[None], covered, 0.4).tolist() == [2, 3, 4, 5]


def test_it_reads_low_where_coverage_is_the_same_everywhere():
    rng, rates = np.random.default_rng(0), []
    for _ in range(10):
        covered = rng.random(1_000) < 0.9
        projections = rng.standard_normal((100, 16)) @ rng.standard_normal((16, 1_000))
        rates.append(covered[all_in_worst_slab(projections, covered)].mean())
    assert np.mean(rates) == pytest.approx(0.78, abs=0.025)
