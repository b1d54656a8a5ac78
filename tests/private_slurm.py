"""A real Slurm of one node, which nothing outside its own namespaces can see or reach."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from operating import lacking

_PROGRAMS = ("unshare", "nsenter", "ip", "mungekey", "munged", "slurmctld", "slurmd", "sbatch")
_SETTINGS = {
    "ClusterName": "private",
    "SlurmctldHost": "localhost(127.0.0.1)",
    "SlurmUser": "root",
    "StateSaveLocation": "/run/state",
    "SlurmdSpoolDir": "/run/spool",
    "ProctrackType": "proctrack/linuxproc",  # control groups are not ours to use
    "TaskPlugin": "task/none",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_Core_Memory",
    "SlurmdParameters": "config_overrides",  # believe the node's size below
    "SchedulerParameters": "batch_sched_delay=0",
    "MinJobAge": "3600",
    "GresTypes": "gpu",
    "NodeName": "localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=32000 Gres=gpu:1",
    "PartitionName": "main Nodes=ALL Default=YES State=UP\nPartitionName=gpu Nodes=ALL State=UP",
}

# The first process of the namespaces. When its input closes it ends, and the kernel ends the rest.
_BOOT = """
set -e
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # name lookups want an address besides 127.0.0.1
mount -t tmpfs none /run
mount -t tmpfs none /etc/slurm  # job steps lose SLURM_CONF, so the default place must serve
cp slurm.conf /etc/slurm/
echo Name=gpu File=/dev/null >/etc/slurm/gres.conf  # to be handed out, not to be used
mkdir /run/munge /run/state /run/spool
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --seed-file /run/munge/seed --log-file "$PWD/munge.log"
slurmctld -D &
slurmd -D &
echo booted >&3
read -r _ || true
"""


@dataclass(frozen=True)
class Slurm:
    pid: int

    def inside(self, folder, *command):
        """The command line that runs ``command`` in ``folder``, beside this Slurm."""
        spaces = {"net": "net", "mount": "mnt", "uts": "uts", "pid": "pid_for_children"}
        entered = [f"--{flag}=/proc/{self.pid}/ns/{file}" for flag, file in spaces.items()]
        return ["nsenter", *entered, "env", f"--chdir={folder}", *command]

    def ask(self, *command):
        done = subprocess.run(
            self.inside("/", *command), capture_output=True, text=True, timeout=60
        )
        return done.stdout.strip()


@contextmanager
def private_slurm(folder: Path):
    if os.geteuid() != 0 or not all(map(shutil.which, _PROGRAMS)):
        lacking("root, and Debian's slurm-wlm, munge and iproute2")
    unshare = ["unshare", "--net", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        lacking("the right to make namespaces")
    settings = "".join(f"{key}={value}\n" for key, value in _SETTINGS.items())
    (folder / "slurm.conf").write_text(settings, encoding="utf-8")
    log = folder / "daemons.log"
    with subprocess.Popen(
        [*unshare, "bash", "-c", f"exec 3>&1 >{log.name} 2>&1\n{_BOOT}"],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as first:
        assert first.stdout.readline() == b"booted\n", log.read_text()
        slurm, deadline = Slurm(first.pid), time.monotonic() + 120
        while slurm.ask("sinfo", "--noheader", "--format=%t") != "idle":
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.5)
        yield slurm
