"""What a named data set declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from nodehone.core.dataset import Dataset
from nodehone.core.registry import Registry
from nodehone.core.target import Target


@dataclass(frozen=True)
class RemoteFile:
    """``path`` locates the file in a mirror and under the downloads folder alike."""

    path: str
    url: str
    megabytes: float = 0.0

    @property
    def sha256(self) -> str | None:
        """The upstream file's checksum, where we know it."""
        return _upstream_checksums().get(self.path)


@dataclass(frozen=True)
class Size:
    """Known before any download, to plan threads and memory. Regression has 0 ``classes``."""

    nodes: int
    edges: int
    features: int
    classes: int

    @property
    def target(self) -> Target:
        return Target.numbered(self.classes)


@dataclass(frozen=True)
class Source:
    """``load`` gets the downloads folder, and the data set's options as keywords.

    ``supplied`` says how many splits of each kind come with the data. They are not
    ``exchangeable`` if they divide the nodes by time or by rank, and not at random.
    """

    name: str
    load: Callable[..., Dataset]
    size: Size
    files: tuple[RemoteFile, ...] = ()
    supplied: Mapping[str, int] = field(default_factory=dict)
    exchangeable: bool = True


SOURCES: Registry[Source] = Registry("data set", "nodehone.data.sources")


def add_source(source: Source) -> None:
    SOURCES.add(source.name, source)


def parse_checksums(text: str) -> dict[str, str]:
    """Checksums by path, from text in the format of ``sha256sum``."""
    rows = (line.split(maxsplit=1) for line in text.splitlines())
    return {
        row[1].strip().removeprefix("*").removeprefix("./"): row[0].lower()
        for row in rows
        if len(row) == 2
    }


@cache
def _upstream_checksums() -> dict[str, str]:
    return parse_checksums(Path(__file__).with_name("SHA256SUMS").read_text(encoding="utf-8"))
