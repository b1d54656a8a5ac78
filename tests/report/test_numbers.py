"""No rounding hides or flips a sign."""

import numpy as np
import pytest

from nodehone.metrics.catalog import METRICS
from nodehone.report import advice
from nodehone.report.figures._refinement import signed
from nodehone.report.html.study import interval_text
from nodehone.report.leaderboard import number_text
from nodehone.report.numbers import decimal_text

ACCURACY, NLL = METRICS.get("accuracy"), METRICS.get("nll")
CHANGES = {
    "a study's rate": lambda value: number_text(value, ACCURACY, "+"),
    "a study's loss": lambda value: number_text(value, NLL, "+"),
    "an exhibit": signed,
    "compare's rate": lambda value: advice.signed_text(value, "accuracy"),
    "compare's loss": lambda value: advice.signed_text(value, "nll"),
    "compare's error": lambda value: advice.signed_text(value, "rmse"),
}
LEVELS = {
    "a study": lambda value: number_text(value, METRICS.get("r2")),
    "an exhibit": decimal_text,
    "compare": lambda value: advice.value_text(value, "r2"),
}


def read(text):
    return float(text.replace("−", "-").replace(",", "").removesuffix("%"))


def test_a_bound_just_under_zero_is_negative():
    assert interval_text(-0.00012, 0.0131, ACCURACY, "+") == "-0.01 to +1.3"
    assert advice.change_text(-0.00012, "accuracy", signed=True) == "-0.01 points"


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_of_any_size_keeps_its_sign_and_zero_has_none(name):
    for size in np.geomspace(1e-8, 1e3, 100):
        assert read(CHANGES[name](-size)) < 0 < read(CHANGES[name](size))
    assert CHANGES[name](0.0)[0] == CHANGES[name](-0.0)[0] == "0"


@pytest.mark.parametrize("name", LEVELS)
def test_a_negative_value_stays_negative(name):
    assert all(read(LEVELS[name](-size)) < 0 for size in np.geomspace(1e-8, 1e3, 100))


def test_the_rounding_error_of_a_sum_is_no_change():
    assert number_text(0.3 - (0.1 + 0.2), ACCURACY, "+") == "0.0"
