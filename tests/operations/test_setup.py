"""Which build of torch the set-up asks for. No pip runs here."""

import importlib.util
import tomllib

import pytest
import torch
from packaging.requirements import Requirement

from support import ROOT

TORCH = "torch==2.13.0"


@pytest.fixture
def script(monkeypatch):
    spec = importlib.util.spec_from_file_location("install", ROOT / "scripts" / "install.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("TORCH_CPU_INDEX", "TORCH_BUILD"):
        monkeypatch.delenv(name, raising=False)
    return module


def attempts(script, *, gpu=False, settings="", available=(), installed=None):
    """Where pip is sent for which build, if only the ``available`` ones are found."""
    asked = []

    def install(*arguments, download_bars=False):
        build = "cpu" if f"{TORCH}+cpu" in arguments else "default"
        asked.append(f"{build} from {arguments[-1] if '--index-url' in arguments else 'pip'}")
        return None if build == "default" or asked[-1] in available else "not found"

    script.install, script.has_gpu, script.pip_settings = install, lambda: gpu, lambda: settings
    script.CPU_INDEX, script.installed_torch = "its makers", lambda: installed
    script.install_torch(TORCH)
    return asked


def test_without_a_gpu_the_default_build_is_the_last_resort(script, capsys):
    ladder = ["cpu from pip", "cpu from its makers", "default from pip"]
    for steps, found in enumerate(ladder, 1):
        assert attempts(script, available=[found]) == ladder[:steps]
    assert capsys.readouterr().out.count("several gigabytes") == 1


def test_a_gpu_gets_the_default_build_and_so_does_whoever_asks(script, monkeypatch):
    assert attempts(script, gpu=True) == ["default from pip"]
    monkeypatch.setenv("TORCH_BUILD", "default")
    assert attempts(script) == ["default from pip"]


def test_an_installed_build_of_the_right_version_stays(script):
    assert script.installed_torch() == f"torch=={torch.__version__.partition('+')[0]}"
    assert attempts(script, installed=TORCH) == []
    assert attempts(script, installed="torch==2.6.0", gpu=True) == ["default from pip"]


def test_a_pip_with_sources_of_its_own_keeps_to_them_unless_told(script, monkeypatch):
    settings = "global.index-url='file:///wheels'"
    assert attempts(script, settings=settings) == ["cpu from pip", "default from pip"]
    monkeypatch.setenv("TORCH_CPU_INDEX", "a copy")
    assert "cpu from a copy" in attempts(script, settings=settings)
    monkeypatch.setenv("TORCH_CPU_INDEX", "")
    assert attempts(script) == ["cpu from pip", "default from pip"]


def test_every_dependency_has_a_lowest_version_and_a_pin_within_its_range(script):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").lower().replace("_", "-")
    pinned = dict(line.split("==") for line in lines.splitlines() if not line.startswith("#"))
    for declared in map(Requirement, project["dependencies"]):
        assert script.lowest_versions()[declared.name].partition("==")[2] in declared.specifier
        assert pinned[declared.name] in declared.specifier
