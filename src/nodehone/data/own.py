"""A data set made from the user's own files."""

from collections.abc import Mapping
from pathlib import Path

from nodehone.core.dataset import Dataset
from nodehone.data.npz import describe_npz, load_npz
from nodehone.data.source import Size

# The keys of a data set's config entry that name files.
FILE_KEYS = ("file",)


def describe_own(files: Mapping[str, Path], *, regression: bool = False) -> tuple[Size, int]:
    """The size and the number of supplied splits, found cheaply enough to plan with."""
    return describe_npz(files["file"], regression=regression)


def load_own(files: Mapping[str, Path], *, regression: bool = False) -> Dataset:
    """Read the files. The keywords are the options of the data set's config entry."""
    return load_npz(files["file"], regression=regression)
