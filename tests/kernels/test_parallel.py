import time

import numpy as np
import pytest
from scipy import special
from threadpoolctl import threadpool_info, threadpool_limits

from nodehone.core.blas import one_blas_thread
from nodehone.core.deadline import OutOfTimeError, check_deadline, stopping_at
from nodehone.core.parallel import blocks, by_rows, in_parallel
from nodehone.core.probability import softmax


@pytest.fixture(params=["1", "3"], autouse=True)
def _threads(request, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", request.param)


def test_results_keep_the_order_of_the_items():
    assert in_parallel(lambda n: time.sleep(0.01 * (n == 0)) or n * n, range(4)) == [0, 1, 4, 9]


def test_a_deadline_reaches_every_thread():
    with stopping_at(0), pytest.raises(OutOfTimeError):
        in_parallel(lambda _: check_deadline(), range(4))


@pytest.mark.parametrize(("count", "width"), [(0, 3), (5, 0), (5, 10**6), (100_001, 7)])
def test_blocks_hold_each_row_once(count, width):
    rows = range(count)
    assert [row for block in blocks(count, width) for row in rows[block]] == [*rows]


@pytest.mark.parametrize("order", ["C", "F"])
def test_by_rows_equals_one_call(order):
    rows = np.asarray(np.random.default_rng(0).normal(size=(50_001, 7)), order=order)
    scale = np.arange(len(rows))
    found = by_rows(lambda r, s: r.argmax(axis=1) * s, rows, scale)
    np.testing.assert_array_equal(found, rows.argmax(axis=1) * scale)
    np.testing.assert_allclose(softmax(rows), special.softmax(rows, axis=1), rtol=1e-14)


def test_blas_gets_its_threads_back_when_the_last_user_leaves():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        before = threads()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == before
