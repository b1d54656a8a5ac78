"""What is too large is refused from its stated size, before the memory is asked for."""

import subprocess
import sys

import pytest

import nodehone
from nodehone.core.errors import InputError

from support import PATH_EDGES, ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_each_oversized_file_is_refused_under_a_cap_of_4_gib(tmp_path):
    command = [sys.executable, ROOT / "tests" / "oversized.py", tmp_path]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(lines) == len(list(tmp_path.iterdir())) == 18
    causes = ("limit", "less than or equal to", "too short")
    assert [line for line in lines if not any(cause in line for cause in causes)] == []


def test_trials_have_a_limit_in_python_too():
    given = [[0.9, 0.1], [0.4, 0.6], [0.3, 0.7]], PATH_EDGES, [0, 1, 1]
    with pytest.raises(InputError, match="less than or equal to 100000"):
        nodehone.tune(*given, [0, 1], trials=10**9)
    with pytest.raises(InputError, match="less than or equal to 100000"):
        nodehone.compare(*given, trials=10**9)
