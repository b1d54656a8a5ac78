"""An output folder changes as a whole or not at all, and a user's file is never lost."""

import errno
import json
import os
import resource
import shutil
from itertools import count
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import nodehone
from nodehone.core.errors import ArtifactError, InputError
from nodehone.store import database
from nodehone.store.output_folder import KEPT, RECEIPT, replacing, reserving, written

from support import query

QUICK = {"methods": ["ppr_prob", "tps"], "trials": 2}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def kept(folder):
    return {path.name: path.read_bytes() for path in folder.glob(f"{KEPT}/*/*") if path.is_file()}


@pytest.fixture
def out(compared, tmp_path):
    return shutil.copytree(compared.out, tmp_path / "out")


@pytest.mark.parametrize("name", ["predictions.csv", "report.html", "results.duckdb"])
def test_a_foreign_file_stops_the_work_before_it_starts(own, compared, tmp_path, name):
    frames = own.frames()
    frames["predictions"].to_csv(tmp_path / name, index=False)
    frames["predictions"] = pd.read_csv(tmp_path / name, keep_default_na=False)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} exists, and nodehone did not write it"):
        nodehone.compare(**frames, out=tmp_path, on_read=pytest.fail)
    if name == "predictions.csv":
        with pytest.raises(InputError, match="did not write it"):
            nodehone.apply(compared.out, frames["predictions"], frames["edges"], out=tmp_path)
    assert contents(tmp_path) == before


def test_only_unchanged_results_are_deleted(compared, out):
    (out / "notes.txt").write_text("mine")
    (out / "predictions.csv").write_text("checked by hand")
    with duckdb.connect(out / "results.duckdb") as connection:
        connection.execute("CREATE TABLE mine AS SELECT 7")
    warnings = nodehone.compare(**compared.files, out=out, **QUICK).recommendation.warnings
    assert set(kept(out)) == {"predictions.csv", "results.duckdb"}
    assert kept(out)["predictions.csv"] == b"checked by hand"
    assert warnings[-2] == f"Kept your mine in {out / 'results.duckdb'}."
    assert warnings[-1].startswith(f"Moved predictions.csv, results.duckdb to {out / KEPT}")
    assert (out / "notes.txt").read_text() == "mine"
    assert query(out, "FROM mine") == [(7,)]
    assert len(list(out.glob("experiments/compare_refine/*.json"))) == 1


def test_folders_without_a_receipt_can_be_written_again(compared, out, tmp_path):
    (out / RECEIPT).unlink()
    report = (out / "report.html").read_bytes()
    nodehone.compare(**compared.files, out=out, **QUICK)
    assert kept(out)["report.html"] == report != (out / "report.html").read_bytes()

    applied = tmp_path / "applied"
    applied.mkdir()
    (applied / "predictions.csv").write_text("node,prediction,confidence,set\n")
    given = (compared.files["predictions"], compared.files["edges"])
    assert "Moved predictions.csv" in str(nodehone.apply(out, *given, out=applied))
    assert "Moved" not in str(nodehone.apply(compared.out, *given, out=applied))


def test_a_second_run_into_the_same_folder_is_refused_before_it_starts(compared, tmp_path):
    def second(_):
        with pytest.raises(InputError, match="Another run is writing"):
            nodehone.compare(**compared.files, out=tmp_path / "out", on_read=pytest.fail)

    nodehone.compare(**compared.files, out=tmp_path / "out", on_read=second, **QUICK)
    assert (tmp_path / "out" / "chain.npz").exists()


def test_without_locks_the_result_of_a_run_that_ended_meanwhile_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("nodehone.core.locks.lock", lambda *_, **__: True)
    with reserving(tmp_path) as slow:
        with replacing(tmp_path) as draft:
            (draft.path / "chain.npz").write_text("quick")
        with slow.replacing() as draft:
            (draft.path / "chain.npz").write_text("slow")
    assert kept(tmp_path) == {"chain.npz": b"quick"}


def test_a_receipt_vouches_for_nothing_outside_its_folder(tmp_path):
    files = {"../a": "0", "/a": "0", "a": "0"}
    (tmp_path / RECEIPT).write_text(json.dumps({"version": 1, "files": files}))
    assert written(tmp_path) == {"a": "0"}


class FillingDisk:
    """Fails the one write whose number is ``fails``: of a file, a folder, a link or a name."""

    def __init__(self, patch, root):
        self.root, self.fails, self.writes = str(root), -1, 0
        for name in ("mkdir", "rename", "replace", "link"):
            patch.setattr(os, name, self._guarded(getattr(os, name)))
        patch.setattr(Path, "write_text", self._guarded(Path.write_text))

    def _guarded(self, write):
        def guarded(path, *arguments, **keywords):
            exists = write.__name__ == "mkdir" and Path(path).exists()
            if str(path).startswith(self.root) and not exists:
                self.writes += 1
                if self.writes == self.fails:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return write(path, *arguments, **keywords)

        return guarded


def test_a_disk_that_fills_at_any_write_leaves_the_old_results_or_the_new(own, out, monkeypatch):
    from nodehone.api import compare as module
    from nodehone.comparison import models

    (out / "report.html").write_text("edited")
    # The search, the SQL and the figures take seconds, and write nothing themselves.
    first = []
    real = models.recommend
    monkeypatch.setattr(
        models, "recommend", lambda *a: first.append(first[0] if first else real(*a)) or first[0]
    )
    monkeypatch.setattr(database, "_fill", lambda *_: [])
    monkeypatch.setattr(database, "carry_over", lambda *_: [])
    monkeypatch.setattr(module, "_write_report", lambda to: (to / "report.html").write_text("new"))
    given = (own.logits[:200], own.edges[:, own.edges.max(axis=0) < 200], own.truth[:200])
    before, disk, failures = contents(out.parent), FillingDisk(monkeypatch, out.parent), 0
    for disk.fails in count(1):
        disk.writes = 0
        try:
            nodehone.compare(*given, out=out, **QUICK)
        except ArtifactError as error:
            assert "No space left" in str(error)  # noqa: PT017
            assert contents(out.parent) == before
            failures += 1
            continue
        assert (out / "report.html").read_text() == "new"
        assert all((out / name).is_file() for name in written(out))
        assert json.loads((out / "recommendation.json").read_text())["nodes"] == 200
        if disk.writes < disk.fails:
            break
        disk.fails = -1  # a failure that could be done without, such as that of a link
        shutil.rmtree(out)
        for name, data in sorted(before.items()):
            (out.parent / name).mkdir() if data is False else (out.parent / name).write_bytes(data)
    assert failures > 30


@pytest.mark.parametrize("room", [0, 30_000, 1_000_000])  # for Arrow, a table and DuckDB to fail
def test_a_library_that_runs_out_of_room_leaves_the_old_results(compared, out, room):
    before, limits = contents(out), resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(step, *_):
        if step == "writing":
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    try:
        with pytest.raises(ArtifactError, match="could not be written"):
            nodehone.compare(**compared.files, out=out, progress=fill, **QUICK)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(out) == before


def test_a_read_only_folder_stops_the_work_before_it_starts(compared, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    with pytest.raises(InputError, match="is not a folder that can be written"):
        nodehone.compare(**compared.files, out=tmp_path / "out", on_read=pytest.fail)


def test_an_interrupted_draft_changes_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a" / "b") as draft:  # noqa: PT012
        (draft.path / "half").write_text("")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
