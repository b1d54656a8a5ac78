"""A run names the libraries that computed it."""

from importlib import import_module, metadata

import pytest

from nodehone.core.plugins import load_plugins
from nodehone.store.stopwatch import Stopwatch

from support import query, run_study, tiny_experiment


def test_a_scikit_learn_backbone_records_scikit_learn(tmp_path):
    run_study(tmp_path, tiny_experiment(backbones=["logistic"]))
    sql = "SELECT versions ->> 'scikit-learn' FROM runs WHERE stage = 'train'"
    assert query(tmp_path, sql) == [(metadata.version("scikit-learn"),)]


@pytest.mark.parametrize("name", ["llvmlite", "pandas", "pyarrow", "duckdb", "networkx"])
def test_what_compiles_reads_or_averages_is_recorded_too(name):
    import_module(name)
    assert Stopwatch().record("job", "", status="done", reason=None).versions[name] == (
        metadata.version(name)
    )


def test_a_library_that_only_a_plug_in_imports_is_recorded(tmp_path):
    plugin = tmp_path / "plugin.py"
    plugin.write_text("import json\n\ndef later():\n    from sympy.abc import x\n")
    load_plugins([plugin])
    import_module("sympy")
    versions = Stopwatch().record("job", "", status="done", reason=None).versions
    assert versions["sympy"] == metadata.version("sympy")
    assert "json" not in versions
