"""Results small enough to publish: a database without the bulk, leaderboards and a few figures."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from io import BytesIO
from itertools import islice
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from PIL import Image

from nodehone.core.credentials import redacted
from nodehone.core.errors import InputError
from nodehone.core.files import slug, write_text
from nodehone.report.exhibits import Exhibit, exhibits_of
from nodehone.report.leaderboard import write_leaderboard
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import STYLE
from nodehone.report.tables import as_markdown, markdown_text
from nodehone.store.database import DATABASE, build_database, open_database
from nodehone.store.excerpt import write_excerpt
from nodehone.store.kept_experiments import keep_experiments
from nodehone.store.output_folder import check_folder, replacing, written
from nodehone.store.records import Manifest
from nodehone.study.merge import merge

_INDEX = "README.md"
_TITLE = "# Exported results\n"
_LINK = re.compile(rb"\]\((leaderboards/[\w+-]+\.md|figures/[\w+-]+/[\w+-]+\.png)\)")
_SECTION_START = re.compile(rb"\n(?=## .*\n\r?\nTask `)")
_FIGURE_DPI = 110
_FIGURE_COLOURS = 128


def export(
    sources: Sequence[Path],
    out: Path,
    patterns: Sequence[str],
    limit: int,
    command: str,
    *,
    keep: bool = False,
    replace: bool = False,
) -> list[str]:
    """Replace ``out`` by an export of at most ``limit`` bytes, and return notices.

    ``patterns`` choose exhibits as ``EXPERIMENT/NAME``, with wildcards; without any, each
    experiment gives its first figure. The index quotes ``command`` as what made the export.
    With ``keep``, the experiments that ``out`` has and the sources lack stay as they are, and one
    that both have may lose results only with ``replace``.
    """
    earlier = _earlier_files(out)
    with tempfile.TemporaryDirectory(prefix="nodehone-") as temporary:
        whole, draft = Path(temporary, "whole"), Path(temporary, "draft")
        merged = merge(sources, whole)
        notices = [*merged.warnings, *build_database(whole)]
        if merged.conflicts:
            notices.append(f"{len(merged.conflicts)} values conflict; see the view `conflicts`.")
        unused = set(patterns)
        with open_database(whole) as connection, mpl.rc_context(STYLE):
            readers = [ExperimentReader(connection, m.experiment) for m in Manifest.read_all(whole)]
            by_name = {r.experiment: _section(r, patterns, unused, whole, draft) for r in readers}
        kept = []
        if keep and earlier:
            kept = keep_experiments(out / DATABASE, whole / DATABASE, replace=replace)
        by_name |= {name: _kept_section(name, out, draft) for name in kept}
        sections = [by_name[name] for name in sorted(by_name)]
        unused -= {pattern for name in kept for pattern in _patterns_of(name, patterns)}
        notices += [f'No figure matches "{pattern}".' for pattern in sorted(unused)]
        receipt_bytes = 200 * (2 + len(list(draft.rglob("*.*"))))
        introduction_bytes = 1_000 + len(command.encode()) + receipt_bytes
        used = size_of(draft) + len("\n".join(sections).encode()) + introduction_bytes
        omitted = write_excerpt(whole / DATABASE, draft / DATABASE, limit - used)
        write_text(draft / _INDEX, "\n".join([_introduction(command, omitted, kept), *sections]))
        if size_of(draft) + receipt_bytes > limit:
            raise InputError(
                f"The export comes to {size_of(draft) / 1e6:.2f} MB, of which the database is "
                f"{(draft / DATABASE).stat().st_size / 1e6:.2f}; choose fewer figures or folders, "
                "or raise --max-mb."
            )
        with replacing(out, drops=earlier) as published:
            shutil.copytree(draft, published.path, dirs_exist_ok=True)
    return [*notices, *published.notices, f"The database leaves out: {', '.join(omitted)}."]


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _earlier_files(out: Path) -> list[str]:
    """What an earlier export wrote to ``out``. Without a receipt, it is what its index links."""
    check_folder(out, (), Path.exists)
    if not out.exists() or not any(out.iterdir()):
        return []
    if _INDEX in (files := written(out)):
        return list(files)
    index = (out / _INDEX).read_bytes() if (out / _INDEX).is_file() else b""
    if not index.startswith(_TITLE.encode()):
        raise InputError(f"{out} exists and is not an earlier export; name a new folder.")
    return [link.decode() for link in _LINK.findall(index)]


def _introduction(command: str, omitted: Sequence[str], kept: Sequence[str]) -> str:
    of_kept = f"\nExperiments kept from an earlier export, without what it left out: {len(kept)}.\n"
    return (
        f"{_TITLE}\n"
        f"`{DATABASE}` has the views of any study, and leaves out: {', '.join(omitted)}.\n"
        'Query it with `nodehone sql --results THIS_FOLDER "FROM leaderboard"`, or DuckDB ≥ 1.1.'
        f"\nThis folder was made by\n\n    {command}\n{of_kept if kept else ''}"
    )


def _section(
    reader: ExperimentReader, patterns: Sequence[str], unused: set[str], whole: Path, draft: Path
) -> str:
    """Write one experiment's files, and return its part of the index."""
    name = slug(reader.experiment)
    board = Path("leaderboards", f"{name}.md")
    write_leaderboard(reader, whole / board)
    write_text(draft / board, (whole / board).read_text(encoding="utf-8"))
    datasets = markdown_text(", ".join(reader.names("dataset")))
    parts = [
        f"## {markdown_text(reader.experiment)}\n",
        f"Task `{reader.task}` on {datasets}: [leaderboard]({board.as_posix()}).\n",
    ]
    for exhibit in _chosen(reader, patterns, unused):
        if isinstance(exhibit.content, Figure):
            picture = Path("figures", name, f"{slug(exhibit.name)}.png")
            _save_small(exhibit.content, draft / picture)
            parts.append(f"![{markdown_text(exhibit.name)}]({picture.as_posix()})\n")
        else:
            parts.append(as_markdown(exhibit.content))
        parts.append(f"{markdown_text(exhibit.caption)}\n")
    return "\n".join(parts)


def _kept_section(experiment: str, out: Path, draft: Path) -> str:
    """Copy one experiment's files from the earlier export, and return its part of that index."""
    board = f"](leaderboards/{slug(experiment)}.md)".encode()
    parts = _SECTION_START.split((out / _INDEX).read_bytes())
    section = next((part for part in parts if board in part), b"")
    files = [link.decode() for link in _LINK.findall(section)]
    if not files or not all((out / file).is_file() for file in files):
        raise InputError(
            f'{out} has lost a file of "{experiment}", or its part of {_INDEX}; restore it, or '
            "name that experiment's results folder too."
        )
    for file in files:
        content = (out / file).read_bytes()
        if file.endswith(".md"):  # a leaderboard of release 0.2 may hold a mirror's password
            content = redacted(content.decode(errors="replace")).encode()
        (draft / file).parent.mkdir(parents=True, exist_ok=True)
        (draft / file).write_bytes(content)
    return section.decode()


def _patterns_of(experiment: str, patterns: Sequence[str]) -> list[str]:
    return [p for p in patterns if fnmatchcase(experiment, p.rpartition("/")[0])]


def _chosen(
    reader: ExperimentReader, patterns: Sequence[str], unused: set[str]
) -> Iterator[Exhibit]:
    if not patterns:
        yield from islice((e for e in exhibits_of(reader) if isinstance(e.content, Figure)), 1)
        return
    ours = _patterns_of(reader.experiment, patterns)
    for exhibit in exhibits_of(reader) if ours else ():
        if matches := {p for p in ours if fnmatchcase(exhibit.name, p.rpartition("/")[2])}:
            unused -= matches
            yield exhibit


def _save_small(figure: Figure, path: Path) -> None:
    """A plot has few colours, and a palette makes its file a third of the size."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=_FIGURE_DPI)
    path.parent.mkdir(parents=True, exist_ok=True)
    with Image.open(buffer) as image:
        palette = image.convert("RGB").quantize(_FIGURE_COLOURS, Image.Quantize.MAXCOVERAGE)
        palette.save(path, optimize=True)
