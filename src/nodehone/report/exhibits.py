"""Figures and tables: how one is declared, and how an experiment's are written."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from nodehone.core.files import atomic_path, slug, write_text
from nodehone.core.registry import Registry
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import STYLE
from nodehone.report.tables import Table, as_latex, as_markdown, markdown_text
from nodehone.report.ticks import with_plain_ticks


@dataclass(frozen=True)
class Exhibit:
    """``name`` becomes the file's name. The caption says what is shown, and its spread."""

    name: str
    caption: str
    content: Figure | Table

    def __post_init__(self) -> None:
        if isinstance(self.content, Figure):
            with_plain_ticks(self.content)


Maker = Callable[[ExperimentReader], Iterator[Exhibit]]

MAKERS: Registry[Maker] = Registry("exhibit", "nodehone.report.figures")


def exhibits(maker: Maker) -> Maker:
    """Register a generator. It runs for every experiment, and may yield nothing."""
    MAKERS.add(maker.__name__, maker)
    return maker


def exhibits_of(reader: ExperimentReader) -> Iterator[Exhibit]:
    """Every exhibit of the experiment. Save figures within ``mpl.rc_context(STYLE)``."""
    for maker in MAKERS.entries().values():
        yield from maker(reader)


def write_exhibits(reader: ExperimentReader, index: Path) -> None:
    """Write figures as PNG and PDF and tables as Markdown and LaTeX; ``index`` lists them."""
    listed = []
    with mpl.rc_context(STYLE):
        for exhibit in exhibits_of(reader):
            files = _write(exhibit, index.parent)
            listed.append({"name": exhibit.name, "caption": exhibit.caption, "files": files})
    write_text(index, json.dumps({"version": 1, "exhibits": listed}, indent=2) + "\n")


def _write(exhibit: Exhibit, folder: Path) -> list[str]:
    stem, content = slug(exhibit.name), exhibit.content
    if isinstance(content, Table):
        write_text(
            folder / f"{stem}.md", f"{as_markdown(content)}\n{markdown_text(exhibit.caption)}\n"
        )
        write_text(
            folder / f"{stem}.tex", as_latex(content, exhibit.caption, f"{folder.name}-{stem}")
        )
        return [f"{stem}.md", f"{stem}.tex"]
    files = [f"{stem}.png", f"{stem}.pdf"]
    for name in files:
        with atomic_path(folder / name) as partial:
            content.savefig(partial)
    return files
