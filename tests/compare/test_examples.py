"""The tutorial, and plug-ins as files and as installed packages."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml

import nodehone
from nodehone.core.errors import InputError
from nodehone.core.plugins import load_plugins

from support import ROOT, TINY_GRAPH, TINY_MLP, query, snakemake

EXAMPLES = ROOT / "examples"


def test_the_tutorial_goes_from_three_files_to_a_list_and_on_to_the_next_days(tmp_path):
    page, said = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), []
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    programs = {"python": [sys.executable], "nodehone": [sys.executable, "-m", "nodehone"]}
    for line in (
        "".join(re.findall(r"```sh\n(.*?)```", page, re.S)).replace("\\\n", "").splitlines()
    ):
        program, *arguments = line.split()
        done = subprocess.run(
            [*programs[program], *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        said += [" ".join(done.stdout.split())] * (program == "nodehone")
    compared, explained, tuesday, wednesday = said

    def read(name):
        return pd.read_csv(tmp_path / name)

    hits = (read("verdicts.csv").label == "fraud").sum()
    low, high = map(
        int, re.search(r"first 100\. The 95% interval is (\d+) to (\d+)", compared).groups()
    )
    assert 80 < low <= hits <= high
    assert '4 labelled "fraud", sharing device "ring2"' in explained
    assert "No number of hits is claimed" in tuesday
    assert "A miss costs 10" in tuesday
    assert "Expect about" in wednesday
    labelled = {*read("labels.csv").account}
    for day, new in {"monday": None, "tuesday": "verdicts.csv", "wednesday": "audit.csv"}.items():
        labelled |= {*read(new).account} if new else set()
        assert len({*read(f"{day}/to_review.csv").node} - labelled) == 100


def test_the_tutorial_runs_from_a_pyg_model_to_a_report(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert names["after"] > names["before"] + 0.08
    least = max(0.9, float(names["after"]))  # a set holds the prediction
    assert float(names["coverage"]) == pytest.approx(least, abs=0.06)
    assert (names["stale"].guaranteed, names["renewed"].guaranteed) == (False, True)
    report = (tmp_path / "advice" / "report.html").read_text(encoding="utf-8")
    assert f"The chain is {names['result'].recommendation.chain}:" in report


def test_the_example_joins_a_study_and_an_edit_reruns_only_its_jobs(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    config = yaml.safe_load((EXAMPLES / "plugin.yaml").read_text(encoding="utf-8"))
    (experiment,) = config["experiments"]
    backbones = [TINY_MLP, {**experiment["backbones"][1], "epochs": 20}]
    methods = ["none", "neighbor_vote"]
    experiment |= {
        "datasets": [TINY_GRAPH],
        "splits": 1,
        "backbones": backbones,
        "methods": methods,
    }
    results = tmp_path / "results"
    snakemake(tmp_path, config)
    board = "SELECT mean FROM leaderboard WHERE metric = 'accuracy' AND backbone = ? AND method = ?"
    assert query(results, board, "mlp", "neighbor_vote") > query(results, board, "mlp", "none")
    assert query(results, board, "sgc", "none")[0][0] > 0.5
    assert "neighbor_vote" in (results / "report.html").read_text(encoding="utf-8")

    with (tmp_path / "examples" / "plugin.py").open("a") as plugin:
        plugin.write("# edited\n")
    planned = snakemake(tmp_path, config, "--dry-run", "--cores", "1")
    rerun = re.findall(r"output: results/(\w+)/csbm/split0-(\w+)-seed0-(?:(\w+)-)?", planned.stdout)
    assert sorted(rerun) == [
        ("checkpoints", "sgc", ""),
        ("predictions", "sgc", "prediction"),
        ("shards", "mlp", "neighbor_vote"),
        ("shards", "sgc", "neighbor_vote"),
        ("shards", "sgc", "none"),
    ]


def test_an_installed_package_joins_by_its_entry_point(tmp_path):
    shutil.copy(EXAMPLES / "plugin.py", tmp_path / "my_methods.py")
    (metadata := tmp_path / "my_methods-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: my-methods\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[nodehone.plugins]\nmine = my_methods\n")
    code = (
        "import nodehone, support\n"
        "experiment = support.tiny_experiment(methods=['neighbor_vote'], backbones=['sgc'])\n"
        "print(len(support.planned('results', experiment).of_stage('evaluate')))\n"
        "print(nodehone.refine([[1, 0], [0, 1]], [[0], [1]], 'neighbor_vote', rounds=1)[0, 0])"
    )
    path = os.pathsep.join(map(str, (tmp_path, ROOT / "src", ROOT / "tests")))
    environment = os.environ | {"PYTHONPATH": path}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split() == ["1", "0.75"]


@pytest.mark.usefixtures("fresh_registry")
def test_compare_tries_a_plug_in_and_outlives_a_broken_one(own, tmp_path):
    plugin = tmp_path / "mine.py"
    vote = (EXAMPLES / "plugin.py").read_text(encoding="utf-8").partition("@backbone")[0]
    plugin.write_text(vote + '@refiner("broken")\ndef broken(probs):\n    return 1 / 0\n')
    options = {"methods": ["broken", "neighbor_vote"], "trials": 10, "plugins": [plugin]}
    result = nodehone.compare(own.logits, own.edges, own.labels, **options)
    assert result.recommendation.refiner == "neighbor_vote"
    assert "broken: Failed: ZeroDivisionError" in result.recommendation.warnings[0]


def test_a_missing_or_broken_plug_in_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.py is not a Python file"):
        load_plugins([tmp_path / "absent.py"])
    (tmp_path / "typo.py").write_text("import nodehone.no_such_module\n")
    with pytest.raises(InputError, match=r"typo\.py failed to import: ModuleNotFoundError"):
        load_plugins([tmp_path / "typo.py"])
