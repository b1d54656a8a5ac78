"""Damaged files and failing methods, through Snakemake."""

import re

import numpy as np
import pytest

from nodehone.store.housekeeping import claim_folder

from operating import (
    EXPERIMENT,
    PLUGIN,
    RUN,
    files_of,
    invoke,
    metrics,
    output_of,
    write_config,
)
from support import query

pytestmark = pytest.mark.slow


def truncate(path):
    path.write_bytes(path.read_bytes()[:200])


def test_truncated_and_edited_files_are_named_and_rebuilt(results, undisturbed):
    folder, kinds = results.parent, ("shards", "checkpoints", "predictions")
    write_config(folder)
    (shard,) = results.glob("shards/*/split0-*-none-*")
    (manifest,) = results.glob("experiments/*/*.json")
    (prediction,) = results.glob("predictions/*/split1-*")
    (untouched,) = results.glob("shards/*/split0-*-appnp-*")
    written = untouched.stat().st_mtime_ns
    for path in (shard, manifest, results / "results.duckdb"):
        truncate(path)
    with np.load(prediction) as arrays:  # still a sound file, with other numbers
        edited = {name: -arrays[name] for name in arrays if name != "header.json"}
    np.savez(prediction, **edited)

    output = output_of(RUN, folder)

    for path in (shard, manifest, prediction):
        assert f"{path.relative_to(folder)} is damaged and will be rebuilt" in output
    assert "results/results.duckdb is not up to date and will be rebuilt" in output
    assert files_of(results, *kinds) == files_of(undisturbed, *kinds)
    assert metrics(results) == metrics(undisturbed)
    assert untouched.stat().st_mtime_ns == written
    assert "Nothing to be done" in output_of(RUN, folder)


def test_failing_methods_do_not_cost_the_rest(results):
    folder = results.parent
    (folder / "methods.py").write_text(PLUGIN)
    (folder / "broken").touch()
    experiment = EXPERIMENT | {"methods": ["none", "fragile", "doomed", "pts_once"], "trials": 1}
    write_config(folder, experiment, plugins=["methods.py"])

    output = output_of([*RUN, "--keep-going"], folder, status=1)
    assert "`nodehone status` says what failed" in output
    fragile = r"failed: evaluate fragile on csbm, .* \(and 1 more alike\)\n  RuntimeError: out of"
    assert re.search(fragile, output)
    assert re.search(r"unfinished: evaluate doomed .*\n .* was killed", output)
    assert re.search(r"The\sranking\sis\sincomplete(.|\n)*\n  pts_once +\d", output)
    assert query(results, "SELECT count(*) FROM runs WHERE method = 'pts_once'") == [(0,)]
    assert len(output.splitlines()) <= 40
    assert 'The experiment "tiny" replaces one of that name with other methods, trials' in output

    status = invoke("status", "--results", results)
    assert status.exit_code == 1
    assert "failed: evaluate fragile on csbm, split 1, backbone mlp, seed 0" in status.output
    assert "RuntimeError: out of order" in status.output
    assert "unfinished: evaluate doomed" in status.output

    built = invoke("build", "--results", results)
    assert built.exit_code == 0, built.output
    assert "(2 failed, 2 unfinished)" in built.output
    measured = "SELECT DISTINCT method FROM leaderboard ORDER BY method"
    assert query(results, measured) == [("none",), ("pts_once",)]
    absent = query(results, "SELECT DISTINCT method, reason FROM runs WHERE status <> 'done'")
    assert dict(absent)["fragile"] == "RuntimeError: out of order"
    assert "killed" in dict(absent)["doomed"]
    assert "out of order" in (results / "leaderboards" / "tiny.md").read_text()

    (folder / "broken").unlink()
    output_of([*RUN, "results/results.duckdb"], folder)
    assert len(query(results, measured)) == 4
    assert "Complete." in invoke("status", "--results", results).output


def test_a_second_run_stays_out_of_a_folder_in_use(results):
    write_config(results.parent, EXPERIMENT | {"name": "second"})
    with claim_folder(results):
        output = output_of(RUN, results.parent, status=1)
        assert "A run is in progress" in invoke("status", "--results", results).output
    assert "Another run is writing to results" in output
    assert not (results / "experiments" / "second").exists()
