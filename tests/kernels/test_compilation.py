"""Where compiled kernels are kept, and what happens when they cannot be."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nodehone

COUNT = """
import numpy as np, nodehone
from nodehone.core.roles import Labels
from nodehone.kernels.accuracy import hit_rate
print(hit_rate(np.eye(2), Labels(np.arange(2), np.zeros(2, int))), nodehone.__file__)
"""


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "site" / "nodehone"
    shutil.copytree(
        Path(nodehone.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    return package


def run_a_kernel(install, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_"))}
    environment = inherited | {"PYTHONPATH": str(install.parent)} | environment
    command = [sys.executable, "-B", "-W", "error", "-c", COUNT]
    found = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert found.stdout == f"0.5 {install / '__init__.py'}\n", found.stderr


def test_a_read_only_install_without_a_home_compiles_for_itself(install, tmp_path):
    # Files stand where the folders would be made, since permissions would not stop root.
    (install / "kernels" / "__pycache__").touch()
    (tmp_path / "home").touch()
    run_a_kernel(install, HOME=str(tmp_path / "home"))
    assert not [*tmp_path.rglob("*.nbi")]


def test_no_kernel_goes_round_that_decorator():
    sources = Path(nodehone.__file__).parent.rglob("*.py")
    compiling = [path.name for path in sources if re.search(rb"\bn?jit\(", path.read_bytes())]
    assert compiling == ["compilation.py"]


def test_two_processors_that_share_an_install_write_no_file_of_the_same_name(install):
    def names():
        return {path.name for path in install.rglob("*count_hits*.nb?")}

    run_a_kernel(install)
    own = names()
    run_a_kernel(install, NUMBA_CPU_NAME="generic")
    other = names() - own
    for written in (own, other):
        assert {Path(name).suffix for name in written} == {".nbi", ".nbc"}
