"""Refusing stored files that this release cannot read."""

from pathlib import Path

from nodehone.core.errors import ArtifactError


def check_version(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise ArtifactError(
            f"{path} has format version {found}, but this nodehone reads up to {newest}; "
            "upgrade nodehone."
        )


def damaged(path: Path, error: object) -> ArtifactError:
    return ArtifactError(f"{path} is damaged ({error}); delete it and run the study again.")
