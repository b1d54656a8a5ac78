import shutil

import pytest

from operating import EXPERIMENT
from support import run_study


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The results of a small study that ran here, to the end. Tests only read them."""
    results = tmp_path_factory.mktemp("undisturbed") / "results"
    run_study(results, EXPERIMENT)
    return results


@pytest.fixture
def results(undisturbed, tmp_path):
    """A copy to spoil."""
    return shutil.copytree(undisturbed, tmp_path / "results")
