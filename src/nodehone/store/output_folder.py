"""A folder of results that changes as a whole, and never loses a file that is not nodehone's.

Results are written to a draft inside the folder, and then take their places by renaming alone. A
receipt holds their checksums. A file in the way is deleted only if the receipt vouches for it.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count, takewhile
from pathlib import Path

from nodehone.core.errors import ArtifactError, InputError
from nodehone.core.files import sha256_of
from nodehone.core.locks import locked_folder
from nodehone.store.housekeeping import STATE

RECEIPT = ".nodehone-wrote.json"
KEPT = "kept"
_WORK = ".nodehone-draft"
_VERSION = 1


@dataclass(frozen=True)
class Draft:
    """Write under ``path``. Once it is published, ``notices`` say what was moved out of the way."""

    path: Path
    out: Path
    notices: list[str] = field(default_factory=list)

    def as_published(self, message: object) -> str:
        """``message``, with the draft's files under the names that they will have."""
        return str(message).replace(str(self.path), str(self.out))


def written(out: Path) -> dict[str, str]:
    """The checksum of each file that nodehone wrote to ``out``, by its path there."""
    try:
        receipt = json.loads((out / RECEIPT).read_bytes())
        files = dict(receipt["files"]) if receipt["version"] == _VERSION else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {n: sha for n, sha in files.items() if n[:1] != "/" and ".." not in Path(n).parts}


def check_folder(out: Path, names: Iterable[str], is_earlier: Callable[[Path], bool]) -> None:
    """Before any work: ``out`` can be written, and none of ``names`` is another program's file.

    ``is_earlier`` recognises a file that nodehone wrote without a receipt.
    """
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written; choose another `out`.")
    ours = written(out)
    for name in names:
        if name not in ours and (out / name).exists() and not is_earlier(out / name):
            raise InputError(
                f"{out / name} exists, and nodehone did not write it; move it, or choose another "
                "`out`."
            )


@dataclass(frozen=True)
class Reserved:
    """A folder that one run holds from before its work until its results are there.

    ``receipt`` is as the run found it. So where the file system has no locks, the results of a
    run that ended meanwhile are moved aside, and not deleted.
    """

    out: Path
    receipt: dict[str, str]

    @contextmanager
    def replacing(self, *, reads: Iterable[str] = (), drops: Iterable[str] = ()) -> Iterator[Draft]:
        """Yield a draft. If the block succeeds, all of its files are published; else none.

        Args:
            reads: Patterns of files that the draft starts with. Replace them by renaming, as
                :func:`~nodehone.core.files.atomic_path` does, and never write into them.
            drops: Files of the earlier results, which go even if the draft has none of that name.
        """
        out = self.out
        draft = Draft(out / _WORK / "new", out)
        try:
            shutil.rmtree(out / _WORK, ignore_errors=True)  # what a killed writer left
            draft.path.mkdir(parents=True)
            borrowed = {name: _borrow(draft, name) for p in reads for name in _files(out, p)}
            yield draft
            shutil.rmtree(draft.path / STATE, ignore_errors=True)
            _publish(draft, self.receipt, borrowed, drops)
        except OSError as error:
            raise _unwritten(out, error) from error
        except ArtifactError as error:
            raise ArtifactError(draft.as_published(error)) from error
        finally:
            shutil.rmtree(out / _WORK, ignore_errors=True)


@contextmanager
def reserving(out: Path) -> Iterator[Reserved]:
    """Make ``out`` and keep other runs out of it. If it is left empty, it goes again."""
    made = _missing(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritten(out, error) from error
    with locked_folder(out):
        try:
            yield Reserved(out, written(out))
        finally:
            _remove_if_empty(made)


@contextmanager
def replacing(out: Path, *, drops: Iterable[str] = ()) -> Iterator[Draft]:
    """:meth:`Reserved.replacing`, for results that are ready."""
    with reserving(out) as folder, folder.replacing(drops=drops) as draft:
        yield draft


def _unwritten(out: Path, error: OSError) -> ArtifactError:
    return ArtifactError(
        f"{out} could not be written ({error.strerror or error}), and is as it was. Make room on "
        "its disk, or choose another `out`."
    )


def _files(folder: Path, pattern: str = "**/*") -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.glob(pattern) if p.is_file())


def _borrow(draft: Draft, name: str) -> tuple[int, int]:
    target = draft.path / name
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(draft.out / name)
    except OSError:  # the file system has no links
        shutil.copy2(draft.out / name, target)
    return _identity(target)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


def _publish(
    draft: Draft,
    receipt: dict[str, str],
    borrowed: dict[str, tuple[int, int]],
    drops: Iterable[str],
) -> None:
    out, present = draft.out, _files(draft.path)
    same = {name for name in present if borrowed.get(name) == _identity(draft.path / name)}
    new = {name: sha256_of(draft.path / name) for name in present if name not in same}
    going = sorted(n for n in {*new, *borrowed, *drops} - same if os.path.lexists(out / n))
    checksums = {name: sha256_of(out / name) for name in going if (out / name).is_file()}
    theirs = [n for n in going if checksums.get(n, "") not in (receipt.get(n), new.get(n))]
    files = {name: sha for name, sha in receipt.items() if name not in going} | new
    content = json.dumps({"version": _VERSION, "files": files}, indent=1, sort_keys=True)
    (draft.path / RECEIPT).write_text(content + "\n", encoding="utf-8")

    stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S}"
    folders = (out / KEPT / (f"{stamp}-{number}" if number else stamp) for number in count())
    kept = next(folder for folder in folders if not folder.exists())
    going += [RECEIPT] * (out / RECEIPT).exists()
    # All the old go before any of the new comes, so that not even a kill can mix them.
    _move_all(
        [(out / name, (kept if name in theirs else out / _WORK / "old") / name) for name in going]
        + [(draft.path / name, out / name) for name in (RECEIPT, *new)]
    )
    _remove_if_empty(out / folder for name in going for folder in Path(name).parents[:-1])
    if theirs:
        shown = sorted(theirs, key=lambda name: name.count("/"))[:6]
        draft.notices.append(
            f"Moved {', '.join(shown)}{' and more' * (len(theirs) > 6)} to {kept}, since nodehone "
            "cannot tell that it wrote them as they are."
        )


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done: list[tuple[Path, Path]] = []
    made: list[Path] = []
    try:
        for _, target in moves:  # a folder takes room, so a full disk stops this first
            made[:0] = _missing(target.parent)
            target.parent.mkdir(parents=True, exist_ok=True)
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        _remove_if_empty(made)
        raise


def _missing(folder: Path) -> list[Path]:
    """The folders that making ``folder`` would make, the deepest first."""
    return list(takewhile(lambda each: not each.exists(), (folder, *folder.parents)))


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
