"""The reference results: `check` them against this code, `run` those that moved, `export` them.

The reference is a dated measurement. An experiment is made again only if its preset has changed,
or if a probe of it, which is one split and seed on one graph, no longer gives the stored numbers.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from nodehone.execution.launch import SINGLE_THREADED

os.environ.update(SINGLE_THREADED)  # as for every job; NumPy reads it on import

import pandas as pd
import yaml

from nodehone.core.files import atomic_path
from nodehone.execution.runner import run_job
from nodehone.store.artifacts import read_split
from nodehone.store.database import open_database
from nodehone.store.records import Entry, Manifest, Record
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config
from nodehone.study.plan import plan_study

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
REFERENCE = RESULTS / "reference"
PROVENANCE = RESULTS / "provenance.json"
NODEHONE = (sys.executable, "-m", "nodehone")
PRESETS = (
    "stack",
    "scar",
    "pts_cora_tape",
    "pts_mirror",
    "dss_calibration",
    "ood",
    "conformal",
    "conformal_regression",
    "inductive",
    "calibrate_noise",
    "refiners",
    "shift",
    "tuned",
)
# Experiments that do not fit into six hours of two cores beside the rest. No claim rests on them.
LEFT_OUT = {
    *("pts_mirror_homophily", "pts_mirror_graph_tv", "conformal_after_pts"),
    *("dss_chameleon", "dss_coauthor_cs", "dss_minesweeper", "dss_tolokers"),
    *("ood_twitch", "inductive_dense_edges", "tuned_larger", "tuned_pubmed"),
}
FIGURES = (
    "stack_few/stack_against_rivals",
    "pts_mirror_analyses/accuracy_by_depth",
    "pts_mirror_analyses/transfer_between_severities",
    "pts_mirror_variants/two_communities",
    "graphlcp_sets/size_against_worst_slab",
    "inductive_nodes/coverage_over_time",
    "inductive_times/coverage_matrix",
)
REBUILT_TAPE = {"name": "cora_tape_rebuilt", "file": "cora_tape.npz"}

# What CI computes again, across all tasks: an experiment, and its graph and backbone.
PROBES = {
    "stack_few": ("cora", "logistic"),
    "stack_few_nll": ("cora", "logistic"),
    "scar_cora": ("cora", "gcn"),
    "graphlcp_anaheim": ("anaheim", "gcn"),
    "inductive_times": ("cora", "gcn"),
    "ood_structure": ("cora", "gcn"),
    "shift_small": ("cbas_concept", "erm"),
}
# A number may move by this much, or by this share of it if it exceeds 1.
TOLERANCE = 0.005
# On another processor, rounding can lead a network's training elsewhere. So its numbers may also
# move by this many of the reference's standard deviations between runs.
DEVIATIONS = 2
_RESULTS = """
    SELECT * FROM results JOIN leaderboard
    USING (experiment, dataset, backbone, corruption, severity, method, metric)
    WHERE part = 'test' AND split = 0 AND seed = 0
"""
_CELL = ["experiment", "dataset", "backbone", "severity", "draw", "method", "metric"]

Experiment = dict[str, Any]


def config_of(preset: str, names: Collection[str] = ()) -> dict[str, Any]:
    """Paths start from the working folder. A rebuilt Cora-TAPE there replaces the authors'."""
    listed = read_config(ROOT / "workflow" / "presets" / f"{preset}.yaml")["experiments"]
    wanted = names or {entry["name"] for entry in listed} - LEFT_OUT
    experiments = [entry for entry in listed if entry["name"] in wanted]
    if Path(REBUILT_TAPE["file"]).exists():
        for entry in experiments:
            entry["datasets"] = [REBUILT_TAPE if d == "cora_tape" else d for d in entry["datasets"]]
    return {"results_dir": preset, "downloads_dir": "downloads", "experiments": experiments}


def query(results: Path, sql: str) -> pd.DataFrame:
    with open_database(results) as connection:
        return connection.sql(sql).df()


def probe_of(
    experiment: Experiment, dataset: str | None = None, backbone: str | None = None
) -> Experiment:
    """Its first split and seed; by default on its smallest graph, and with all its backbones."""
    (design,) = load_study({"experiments": [experiment]}).designs
    data = min(design.data, key=lambda each: (each.label != dataset, each.size.nodes))
    probe = experiment | {"splits": 1, "seeds": 1, "analyses": []}
    probe["datasets"] = [experiment["datasets"][design.data.index(data)]]
    if backbone and "backbones" in experiment:
        labels = [model.label for model in data.models]
        probe["backbones"] = [experiment["backbones"][labels.index(backbone)]]
    return probe


def moved(reference: Path, probes: list[Experiment], **settings: Any) -> pd.DataFrame:
    """Run ``probes``, and return their test metrics that differ from the reference's."""
    with tempfile.TemporaryDirectory() as folder:
        plan = plan_study(load_study({"results_dir": folder, "experiments": probes, **settings}))
        for job in plan.jobs.values():
            if job.stage not in ("leaderboard", "figures", "report"):
                run_job(job, plan.locations)
        now = query(Path(folder), _RESULTS)[[*_CELL, "value"]]
        planned = pd.DataFrame(
            vars(e) | {"experiment": n} for n, m in plan.manifests.items() for e in m.entries
        )
    models = planned[planned.stage == "train"][[*_CELL[:3], "recipe"]]
    then = query(reference, _RESULTS).merge(models)
    # A method or a metric that the reference lacks has not moved.
    both = then.merge(now, "left", _CELL, suffixes=("", "_now"))
    by_descent = ~both.recipe.fillna("").str.startswith("scikit_learn")
    allowed = (
        TOLERANCE * both.value.abs().clip(lower=1) + DEVIATIONS * both.sd.fillna(0) * by_descent
    )
    agree = ((both.value - both.value_now).abs() <= allowed) | (
        both.value.isna() & both.value_now.isna()
    )
    if both.empty:
        sys.exit(f"{reference} has no result of {', '.join(p['name'] for p in probes)}.")
    print(f"{agree.sum():,} of {len(both):,} numbers agree with the reference.")
    return both.loc[~agree, [*_CELL, "value", "value_now"]]


def check() -> None:
    experiments = {
        each["name"]: each for preset in PRESETS for each in config_of(preset)["experiments"]
    }
    probes = [probe_of(experiments[name], *cell) for name, cell in PROBES.items()]
    if len(differing := moved(REFERENCE, probes, downloads_dir=str(RESULTS / "downloads"))):
        sys.exit(
            f"{differing.to_string(index=False)}\nThese numbers have moved. If that is intended, "
            "run `make reference`."
        )


def outdated(reference: Path, config: dict[str, Any]) -> dict[str, Any]:
    """``config``, with only the experiments that are new, are set otherwise, or have moved."""
    stored = {}
    if reference.exists():
        stored = dict(query(reference, "SELECT experiment, config FROM stored.experiments").values)
    settings = {name: value for name, value in config.items() if name == "downloads_dir"}
    renewed = []
    for experiment in config["experiments"]:
        (design,) = load_study({"experiments": [experiment]}).designs
        now = design.experiment.model_dump(mode="json", exclude_defaults=True)
        then = json.loads(stored.get(experiment["name"], "null"))
        then = then and type(design.experiment)(**then).model_dump(
            mode="json", exclude_defaults=True
        )
        if now != then or len(moved(reference, [probe_of(experiment)], **settings)):
            renewed.append(experiment)
    return config | {"experiments": renewed}


def keep_networks(config: dict[str, Any]) -> int:
    """Give the networks in the study's folder the names that today's code would, and count them.

    An edit anywhere in the code behind training renames every network, even if it changes none.
    One is kept only for the same graph's name, labelled nodes, seed, recipe and options.
    """
    plan = plan_study(load_study(config))
    folder, kept = Path(plan.locations.results), 0
    trained = {
        (*traits, json.dumps(record.details["options"], sort_keys=True)): (entry, record)
        for manifest in Manifest.read_replaced(folder) + Manifest.read_all(folder)
        for entry, traits in _trainings(manifest, folder)
        if (folder / entry.output).exists() and (record := Record.read(folder, entry.job))
    }
    for job in plan.of_stage("download", "ingest", "split"):
        if not (folder / job.output).exists():
            run_job(job, plan.locations)
    options = {job.key: job.spec["options"] for job in plan.of_stage("train")}
    for manifest in plan.manifests.values():
        for entry, traits in _trainings(manifest, folder):
            found = trained.get((*traits, json.dumps(options[entry.job], sort_keys=True)))
            if found and not (folder / entry.output).exists():
                replace(found[1], job=entry.job).write(folder)  # which still names the older code
                with atomic_path(folder / entry.output) as partial:
                    shutil.copyfile(folder / found[0].output, partial)
                kept += 1
    return kept


def _trainings(manifest: Manifest, folder: Path) -> Iterator[tuple[Entry, tuple[Any, ...]]]:
    """Each training, with its file's stem, its recipe and the nodes whose labels it read."""
    splits = {(e.dataset, e.split): e.output for e in manifest.entries if e.stage == "split"}
    for entry in manifest.entries:
        if (
            entry.stage == "train"
            and (file := folder / splits[entry.dataset, entry.split]).exists()
        ):
            split, stem = read_split(file), entry.output.rpartition("-")[0]
            yield entry, (stem, entry.recipe, split.train.tobytes(), split.val.tobytes())


def git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()


def run(presets: list[str], cores: str, names: list[str], *, keep: bool) -> None:
    """Each preset runs through Snakemake into a folder of its own, and resumes.

    With ``names``, those experiments run, whether or not they have moved, and no others.
    """
    if git("status", "--porcelain", "src", "workflow"):
        sys.exit("Commit your changes first, so that the reference can name the code that made it.")
    studies = {preset: config_of(preset, names) for preset in presets}
    if unknown := set(names) - {e["name"] for s in studies.values() for e in s["experiments"]}:
        sys.exit(f"These presets have no experiment {', '.join(sorted(unknown))}.")
    for preset, study in studies.items():
        config = Path(f"{preset}.yaml")
        if not names:
            config.unlink(missing_ok=True)
        if study["experiments"] and keep:
            print(f"{preset}: {keep_networks(study)} networks are kept.")
        if (study := study if names else outdated(REFERENCE, study))["experiments"]:
            text = (
                f"# {git('rev-parse', '--short', 'HEAD')}\n{yaml.safe_dump(study, sort_keys=False)}"
            )
            config.write_text(text, encoding="utf-8")
            flags = ["--configfile", config.name, "--cores", cores, "--keep-going"]
            subprocess.run([*NODEHONE, "run", *flags, "--until", "database"], check=True)


def export(presets: list[str], megabytes: str) -> None:
    """Put what `run` made into the reference, and note the commit that made it."""
    configs = [path for preset in presets if (path := Path(f"{preset}.yaml")).exists()]
    if not configs:
        return
    unfinished = "SELECT DISTINCT experiment FROM runs WHERE status NOT IN ('done', 'skipped')"
    for config in configs:  # its folder may still hold the experiments of a run that was stopped
        if names := sorted(query(Path(config.stem), unfinished).experiment):
            sys.exit(
                f"{config.stem} has unfinished experiments: {', '.join(names)}. Run them, or "
                f"delete their folders in {config.stem}/experiments and run the preset again."
            )
    flags = ["--out", str(REFERENCE), "--max-mb", megabytes, "--keep", "--replace"]
    flags += [f"--figure={name}" for name in FIGURES]
    subprocess.run([*NODEHONE, "export", *(config.stem for config in configs), *flags], check=True)
    commits = {
        experiment["name"]: config.read_text(encoding="utf-8").split()[1]
        for config in configs
        for experiment in read_config(config)["experiments"]
    }
    write_provenance(commits)


def write_provenance(commits: dict[str, str]) -> None:
    """For each experiment of the reference: its commit, its date and its libraries' versions."""
    earlier = json.loads(PROVENANCE.read_bytes()) if PROVENANCE.exists() else {}
    runs = query(REFERENCE, "SELECT experiment, versions, finished_at FROM runs ORDER BY ALL")
    lines = []
    for name, own in runs.dropna().groupby("experiment"):
        facts = {
            "commit": commits.get(name) or earlier[name]["commit"],
            "date": f"{own.finished_at.max():%Y-%m-%d}",
            "versions": {k: v for text in own.versions for k, v in json.loads(text).items()},
        }
        lines.append(f"{json.dumps(name)}: {json.dumps(facts)}")
    PROVENANCE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "export", "check"])
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=list(PRESETS))
    parser.add_argument("--cores", default="all")
    parser.add_argument("--experiments", nargs="+", default=[], help="run these, moved or not")
    parser.add_argument("--keep-networks", action="store_true", help="though their code changed")
    parser.add_argument("--folder", default=RESULTS, help="where the presets' results folders are")
    parser.add_argument("--max-mb", default="20")
    given = parser.parse_args()
    os.chdir(given.folder)  # so that the stored configs name no folder of this machine
    if given.action == "run":
        run(given.presets, given.cores, given.experiments, keep=given.keep_networks)
    elif given.action == "export":
        export(given.presets, given.max_mb)
    else:
        check()


if __name__ == "__main__":
    main()
