"""The reference results: `run` their studies, `export` them, and `check` them against this code.

Each preset runs through Snakemake into a folder of its own under results/, and resumes. An
experiment that the reference already has, job for job, is kept and does not run again.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from nodehone.store.database import open_database
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config
from nodehone.study.plan import plan_study

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
REFERENCE = RESULTS / "reference"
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
)
# Experiments that do not fit into two hours of two cores beside the rest.
LEFT_OUT = {
    *("scar_gat_pubmed", "scar_decay", "scar_labels", "scar_backbones", "scar_gcnii"),
    *("scar_heterophily", "scar_rewired"),
    *("pts_mirror_homophily", "pts_mirror_gnn", "pts_mirror_variants", "pts_mirror_baselines"),
    *("pts_mirror_missing_features", "pts_mirror_dropped_edges", "pts_mirror_rewired_edges"),
    *("pts_mirror_graph_tv", "pts_mirror_analyses"),
    *("dss_baselines", "dss_ablation", "ood_scores", "ood_twitch"),
    *("conformal_methods", "conformal_after_pts", "conformal_refinement", "conformal_intervals"),
    *("dss_chameleon", "dss_coauthor_cs", "dss_minesweeper"),
    "inductive_dense_edges",
}
FIGURES = (
    "stack_few/stack_against_rivals",
    "graphlcp_sets/size_against_worst_slab",
    "inductive_nodes/coverage_over_time",
    "inductive_times/coverage_matrix",
)
REBUILT_TAPE = {"name": "cora_tape_rebuilt", "file": "cora_tape.npz"}

Job = tuple[str, str, str]  # its experiment, its data set and its key


def config_of(preset: str) -> dict[str, Any]:
    """Paths start from the results folder. A rebuilt Cora-TAPE there replaces the authors'."""
    listed = read_config(ROOT / "workflow" / "presets" / f"{preset}.yaml")["experiments"]
    experiments = [entry for entry in listed if entry["name"] not in LEFT_OUT]
    if (RESULTS / REBUILT_TAPE["file"]).exists():
        for entry in experiments:
            entry["datasets"] = [REBUILT_TAPE if d == "cora_tape" else d for d in entry["datasets"]]
    return {"results_dir": preset, "downloads_dir": "downloads", "experiments": experiments}


def planned_jobs(config: dict[str, Any]) -> set[Job]:
    return {
        (manifest.experiment, entry.dataset, entry.job)
        for manifest in plan_study(load_study(config)).manifests.values()
        for entry in manifest.entries
    }


def stored_jobs(results: Path) -> set[Job]:
    with open_database(results) as connection:
        return set(connection.execute("SELECT experiment, dataset, job FROM runs").fetchall())


def outdated(results: Path, config: dict[str, Any]) -> dict[str, Any]:
    """``config``, with only the experiments whose planned jobs are not those in ``results``."""
    stored = stored_jobs(results) if results.exists() else set()
    names = {experiment for experiment, *_ in planned_jobs(config) ^ stored}
    return config | {"experiments": [e for e in config["experiments"] if e["name"] in names]}


def to_renew(presets: list[str]) -> dict[str, dict[str, Any]]:
    configs = {preset: outdated(REFERENCE, config_of(preset)) for preset in presets}
    return {preset: config for preset, config in configs.items() if config["experiments"]}


def run(presets: list[str], cores: str) -> None:
    for preset, study in to_renew(presets).items():
        config = Path(f"{preset}.yaml")
        config.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
        flags = ["--configfile", config.name, "--cores", cores, "--keep-going"]
        subprocess.run([*NODEHONE, "run", *flags, "--until", "database"], check=True)


def export(presets: list[str]) -> None:
    flags = ["--out", REFERENCE.name, "--max-mb", "10", *(f"--figure={name}" for name in FIGURES)]
    if renewed := to_renew(presets):
        subprocess.run([*NODEHONE, "export", *renewed, *flags, "--keep", "--replace"], check=True)


def unplanned(results: Path, configs: list[dict[str, Any]]) -> list[Job]:
    return sorted(stored_jobs(results).difference(*map(planned_jobs, configs)))


def check() -> None:
    """A key digests a job's inputs too, so the jobs that have metrics vouch for all."""
    jobs = unplanned(REFERENCE, [config_of(preset) for preset in PRESETS])
    if not Path(REBUILT_TAPE["file"]).exists():
        rebuilt = [job for job in jobs if job[1] == REBUILT_TAPE["name"]]
        jobs = [job for job in jobs if job[1] != REBUILT_TAPE["name"]]
        print(f"Not checked, for want of results/{REBUILT_TAPE['file']}: {len(rebuilt):,} jobs.")
    if jobs:
        experiments = ", ".join(dict.fromkeys(experiment for experiment, *_ in jobs))
        sys.exit(
            f"{len(jobs):,} jobs are not in today's plans; run `make reference`: {experiments}"
        )
    print("Every job of the reference is in today's plan of its preset.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "export", "check"])
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=list(PRESETS))
    parser.add_argument("--cores", default="all")
    given = parser.parse_args()
    os.chdir(RESULTS)  # so that the stored configs name no folder of this machine
    if given.action == "run":
        run(given.presets, given.cores)
    elif given.action == "export":
        export(given.presets)
    else:
        check()


if __name__ == "__main__":
    main()
