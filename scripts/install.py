"""Install nodehone into the environment of the Python that runs this. It needs only pip."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip"]
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
_OWN_SOURCES = re.compile(r"\.(index-url|extra-index-url|find-links|no-index)=")
_ERASE_LINE = "\r\x1b[K"


def install(*arguments: str, download_bars: bool = False) -> str | None:
    """Run ``pip install``, and return what it printed if it failed.

    A terminal shows pip's latest line, or all of its output if its ``download_bars`` are wanted.
    """
    command, watched = [*PIP, "install", "--disable-pip-version-check", *arguments], os.isatty(1)
    if watched and download_bars:
        pip = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
        return pip.stderr if pip.returncode else None
    printed, width = [], shutil.get_terminal_size().columns - 3
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as running:
        for line in running.stdout or ():
            printed.append(line)
            if watched:
                print(f"{_ERASE_LINE}  {line.strip()[:width]}", end="", flush=True)
    print(_ERASE_LINE * watched, end="", flush=True)
    return "".join(printed) if running.returncode else None


def require(step: str, *arguments: str, download_bars: bool = False) -> None:
    print(step, flush=True)
    if (failure := install(*arguments, download_bars=download_bars)) is not None:
        sys.exit(failure)


def has_gpu() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/dev/nvidiactl").exists()


def installed_torch() -> str | None:
    """As a pin, without its build."""
    found = next(iter(metadata.distributions(name="torch")), None)
    return f"torch=={found.version.partition('+')[0]}" if found else None


def pip_settings() -> str:
    return subprocess.run([*PIP, "config", "list"], capture_output=True, text=True).stdout


def cpu_index() -> str:
    """Where else to look for the CPU build. A pip with sources of its own keeps to them."""
    default = "" if _OWN_SOURCES.search(pip_settings()) else CPU_INDEX
    return os.environ.get("TORCH_CPU_INDEX", default)


def install_cpu_build(torch: str) -> bool:
    print(f"Installing the CPU build of {torch}, if it can be had", flush=True)
    build = ["--no-deps", f"{torch}+cpu"]
    if install(*build) is None:
        return True
    impatient = ["--retries", "1", "--timeout", "15"]
    index = cpu_index()
    return bool(index) and (
        install(*build, *impatient, "--index-url", index, download_bars=True) is None
    )


def install_torch(torch: str) -> None:
    """On Linux, the default build brings gigabytes of CUDA that only a GPU can use."""
    if installed_torch() == torch:  # its build may have been chosen for another machine's GPU
        return
    if sys.platform != "linux":
        require(f"Installing {torch}", torch, download_bars=True)
    elif has_gpu() or os.environ.get("TORCH_BUILD") == "default" or not install_cpu_build(torch):
        step = f"Installing the default build of {torch}; with CUDA it takes several gigabytes"
        require(step, torch, download_bars=True)


def lowest_versions() -> dict[str, str]:
    """Each dependency, pinned to its declared lower bound."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pins = (item.partition(",")[0].replace(">=", "==") for item in declared["dependencies"])
    return {pin.partition("==")[0]: pin for pin in pins}


def install_lowest(usual_torch: str) -> None:
    pins = lowest_versions()
    os.environ["PIP_COMPILE"] = "no"  # most of the modules will never be imported
    if not install_cpu_build(pins["torch"]):
        print("It cannot, and its CUDA build is too large for a check", flush=True)
        install_torch(usual_torch)
        pins["torch"] = usual_torch
    step = f"Installing the lowest declared versions, with {pins['torch']}"
    require(step, "--prefer-binary", *pins.values(), str(ROOT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lowest", action="store_true", help="the lowest declared versions")
    requirements = ROOT / "requirements.txt"
    (torch,) = re.findall(r"^torch==\S+", requirements.read_text("utf-8"), flags=re.MULTILINE)
    if parser.parse_args().lowest:
        install_lowest(torch)
    else:
        install_torch(torch)
        require("Installing the other libraries", "--requirement", str(requirements))
        require("Installing nodehone", "--no-deps", "--editable", str(ROOT))


if __name__ == "__main__":
    main()
