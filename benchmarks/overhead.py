"""The share of a study's CPU time that goes to scheduling, start-up and imports.

It runs the config from nothing, in a temporary folder, and adds up the CPU time of every process.
Work is what the stages' own functions take, less the imports and the loading of compiled kernels
inside them. All the rest is overhead.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from nodehone.study.config_file import read_config

PROBE = Path(__file__).with_name("overhead_probe.py").resolve()


def run_probed(config: dict[str, Any], cores: int, folder: Path) -> list[dict[str, Any]]:
    config |= {"results_dir": str(folder / "results")}
    config |= {"plugins": [*config.get("plugins", []), str(PROBE)]}
    study, notes = folder / "study.json", folder / "notes"
    study.write_text(json.dumps(config), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "nodehone", "run", f"--cores={cores}", f"--configfile={study}"],
        env=os.environ | {"NODEHONE_OVERHEAD_NOTES": str(notes)},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in notes.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, nargs="?", default=Path("config.yaml"))
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--imports", action="store_true", help="list what jobs import themselves")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        notes = run_probed(read_config(arguments.config), arguments.cores, Path(folder))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    total = usage.ru_utime + usage.ru_stime
    jobs = [note for note in notes if note["process"] == "job"]

    def of_process(process: str) -> float:
        return max(note["seconds"] for note in notes if note["process"] == process)

    def of_jobs(account: str) -> float:
        return sum(job.get(account, 0) for job in jobs)

    parts = {
        "Snakemake: imports, planning, scheduling": of_process("snakemake"),
        "fork server: imports and forks": of_process("server"),
        "imports inside jobs": of_jobs("imports"),
        "loading or compiling kernels": of_jobs("kernels"),
    }
    overhead = total - of_jobs("work")
    parts["shells, launchers, records and exits"] = overhead - sum(parts.values())
    print(f"{len(jobs)} jobs, {total:.1f} CPU seconds\n\n{'':<42}seconds  share  ms a job")
    for name, seconds in {"work": of_jobs("work"), "overhead": overhead, **parts}.items():
        label = f"  {name}" if name in parts else name
        print(f"{label:<42}{seconds:7.1f} {seconds / total:6.1%} {1e3 * seconds / len(jobs):9.0f}")
    if arguments.imports:
        late = Counter((job["stage"], name) for job in jobs for name in job["late_imports"])
        packages = {(stage, ".".join(name.split(".")[:2])): n for (stage, name), n in late.items()}
        for (stage, name), count in sorted(packages.items()):
            print(f"{stage} imports {name} in {count} jobs")


if __name__ == "__main__":
    main()
