"""Where the Snakefile, the presets and the profiles are: in the wheel, or else in the checkout."""

from pathlib import Path

from nodehone.core.errors import unknown_choice

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

SNAKEFILE = ROOT / "Snakefile"
DEFAULT_PROFILE = ROOT / "profiles" / "default"


def presets() -> dict[str, Path]:
    files = sorted((ROOT / "workflow" / "presets").glob("*.yaml"))
    return {"default": ROOT / "config.yaml", **{file.stem: file for file in files}}


def preset(name: str) -> Path:
    if name not in presets():
        raise unknown_choice("--preset", name, presets())
    return presets()[name]


def profiles() -> dict[str, Path]:
    return {file.parent.name: file.parent for file in ROOT.glob("workflow/profiles/*/config.yaml")}
