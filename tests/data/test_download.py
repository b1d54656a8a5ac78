"""Downloads, against a folder and a loopback server."""

import hashlib
import io
import multiprocessing
import os
import shutil
import threading
import time
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from nodehone.core.errors import DownloadError
from nodehone.data.download import download, remove_abandoned
from nodehone.data.source import RemoteFile

from support import ROOT, run_study, tiny_experiment

CONTENT = b"0 1\n1 2\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
LARGE = bytes(range(256)) * 2**11
PIECE = 2**16
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 8410000\n"


@dataclass
class Reply:
    """It honours a request for a range as servers do, and hangs up after ``breaks_after`` bytes.

    Some servers ignore ``If-Range``, and some send at most ``longest_range`` bytes of a range.
    """

    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    breaks_after: int | None = None
    ranges: bool = True
    if_range: bool = True
    longest_range: int = 2**30

    def send(self, handler):
        body, status, headers, asked = self.body, self.status, dict(self.headers), handler.headers
        unchanged = asked["If-Range"] in (None, headers.get("ETag"), headers.get("Last-Modified"))
        if status == 200 and self.ranges and asked["Range"] and (unchanged or not self.if_range):
            start = int(asked["Range"].removeprefix("bytes=").removesuffix("-"))
            part = body[start : start + self.longest_range]
            span = f"{start}-{start + len(part) - 1}" if part else "*"
            headers["Content-Range"] = f"bytes {span}/{len(body)}"
            body, status = part, 206 if part else 416
        handler.server.sent += len(body[: self.breaks_after])
        handler.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body[: self.breaks_after])


@pytest.fixture
def server(monkeypatch):
    """Answers each path with its list of replies in turn; or of bodies, or of error statuses."""
    monkeypatch.setattr("time.sleep", lambda seconds: httpd.waits.append(seconds))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            queue = httpd.answers.get(self.path, [404])
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
            httpd.requests.append(self.path)
            if not isinstance(answer, Reply):
                answer = Reply(status=answer) if isinstance(answer, int) else Reply(answer)
            answer.send(self)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.answers, httpd.requests, httpd.waits, httpd.sent = {}, [], [], 0
        httpd.url = f"http://127.0.0.1:{httpd.server_port}"
        httpd.files = [RemoteFile("toy/edges.txt", f"{httpd.url}/upstream.txt")]
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_failure_is_retried_and_a_good_file_is_not_fetched_again(server, tmp_path):
    server.answers["/upstream.txt"] = [503, CONTENT]
    for _ in range(2):
        assert download(server.files, tmp_path, None) == {"toy/edges.txt": CHECKSUM}
    assert (tmp_path / "toy/edges.txt").read_bytes() == CONTENT
    assert len(server.requests) == 2


def test_the_first_download_pins_the_checksum(server, tmp_path):
    server.answers["/upstream.txt"] = [CONTENT, b"changed"]
    download(server.files, tmp_path, None)
    (tmp_path / "toy/edges.txt").unlink()
    with pytest.raises(DownloadError, match=f"not {CHECKSUM[:12]}"):
        download(server.files, tmp_path, None)


def test_a_mirror_url_is_held_to_its_own_checksums(server, tmp_path):
    server.answers["/m/SHA256SUMS"] = [f"{CHECKSUM}  toy/edges.txt\n".encode()]
    server.answers["/m/toy/edges.txt"] = [CONTENT[:3], CONTENT]
    assert download(server.files, tmp_path, f"{server.url}/m/") == {"toy/edges.txt": CHECKSUM}
    assert "/upstream.txt" not in server.requests


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (404, "404"),
        (503, "503"),
        (b"\n<!DOCTYPE html><p>Sign in", "an HTML page"),
        (b"", "it is empty"),
        (LFS_POINTER, "a Git LFS pointer"),
    ],
)
def test_a_bad_download_names_file_source_and_remedy_and_leaves_nothing(
    server, tmp_path, answer, cause
):
    server.answers["/upstream.txt"] = [answer]
    with pytest.raises(DownloadError) as caught:
        download(server.files, tmp_path, None)
    for part in (cause, server.files[0].url, f"by hand as {tmp_path / 'toy/edges.txt'}"):
        assert part in str(caught.value)
    assert files_in(tmp_path) == []


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (403, 1), (429, 3), (500, 3)])
def test_only_a_passing_fault_is_retried(server, tmp_path, status, requests):
    server.answers["/upstream.txt"] = [status]
    with pytest.raises(DownloadError):
        download(server.files, tmp_path, None)
    assert len(server.requests) == requests


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(server, tmp_path, as_date):
    when = formatdate(time.time() + 90, usegmt=True) if as_date else "90"
    server.answers["/upstream.txt"] = [Reply(status=429, headers={"Retry-After": when}), CONTENT]
    assert download(server.files, tmp_path, None) == {"toy/edges.txt": CHECKSUM}
    assert server.waits == [pytest.approx(90, abs=20 * as_date)]


def test_a_wait_of_hours_is_left_to_the_user(server, tmp_path):
    server.answers["/upstream.txt"] = [Reply(status=503, headers={"Retry-After": "7200"})]
    with pytest.raises(DownloadError, match="asks to wait 120 minutes"):
        download(server.files, tmp_path, None)
    assert server.waits == []


def assert_only_the_file_is_left(folder, content):
    assert (folder / "toy/edges.txt").read_bytes() == content
    assert {path.name for path in files_in(folder)} == {"edges.txt", "edges.txt.sha256"}


@pytest.mark.parametrize(
    "version", [{"ETag": '"1"'}, {"Last-Modified": formatdate(0, usegmt=True)}]
)
def test_a_transfer_that_keeps_breaking_gets_each_byte_once(server, tmp_path, version):
    server.answers["/upstream.txt"] = [Reply(LARGE, headers=version, breaks_after=PIECE)]
    download(server.files, tmp_path, None)
    assert_only_the_file_is_left(tmp_path, LARGE)
    assert (len(server.requests), server.sent) == (8, len(LARGE))


def give_up_after_one_piece(server, folder, **headers):
    server.answers["/upstream.txt"] = [Reply(LARGE, headers=headers, breaks_after=PIECE), 404]
    with pytest.raises(DownloadError):
        download(server.files, folder, None)
    assert not (folder / "toy/edges.txt").exists()
    server.sent = 0


@pytest.mark.parametrize(
    ("later", "bytes_saved"),
    [
        (Reply(LARGE, headers={"ETag": '"1"'}), PIECE),
        (Reply(LARGE[:PIECE], headers={"ETag": '"1"'}), PIECE),
        (Reply(LARGE[::-1], headers={"ETag": '"2"'}), 0),
        (Reply(LARGE, headers={"ETag": '"1"'}, ranges=False), 0),
    ],
    ids=["unchanged", "complete", "changed", "no ranges"],
)
def test_a_later_run_resumes_if_it_is_safe(server, tmp_path, later, bytes_saved):
    give_up_after_one_piece(server, tmp_path, ETag='"1"')
    server.answers["/upstream.txt"] = [later]
    download(server.files, tmp_path, None)
    assert_only_the_file_is_left(tmp_path, later.body)
    assert server.sent == len(later.body) - bytes_saved


@pytest.mark.parametrize(
    ("earlier", "later", "body"),
    [
        ({"ETag": '"1"'}, {"ETag": '"2"'}, LARGE[::-1]),
        ({"ETag": '"1"'}, {}, LARGE[::-1]),
        ({"Last-Modified": formatdate(0)}, {"Last-Modified": formatdate(9)}, LARGE[::-1]),
        ({"ETag": '"1"'}, {"ETag": '"2"'}, LARGE[::-1][:PIECE]),
        ({"ETag": '"1"'}, {"ETag": '"1"'}, CONTENT),
    ],
    ids=["other tag", "no tag", "other date", "as long as the beginning", "shorter"],
)
def test_two_versions_are_never_joined(server, tmp_path, earlier, later, body):
    give_up_after_one_piece(server, tmp_path, **earlier)
    server.answers["/upstream.txt"] = [Reply(body, headers=later, if_range=False)]
    download(server.files, tmp_path, None)
    assert_only_the_file_is_left(tmp_path, body)


def test_a_short_range_is_followed_by_the_rest(server, tmp_path):
    give_up_after_one_piece(server, tmp_path, ETag='"1"')
    server.waits.clear()
    server.answers["/upstream.txt"] = [Reply(LARGE, headers={"ETag": '"1"'}, longest_range=PIECE)]
    download(server.files, tmp_path, None)
    assert_only_the_file_is_left(tmp_path, LARGE)
    assert (server.sent, server.waits) == (len(LARGE) - PIECE, [])


def test_a_server_that_only_sends_the_beginning_is_given_up(server, tmp_path):
    server.answers["/upstream.txt"] = [Reply(CONTENT, 206, {"Content-Range": "bytes 0-7/100"})]
    with pytest.raises(DownloadError, match="only a part"):
        download(server.files, tmp_path, None)
    assert not (tmp_path / "toy/edges.txt").exists()


@pytest.mark.parametrize("checksum_known", [False, True])
def test_without_a_version_only_a_checksum_can_vouch_for_the_join(server, tmp_path, checksum_known):
    give_up_after_one_piece(server, tmp_path)
    if checksum_known:
        (tmp_path / "toy/edges.txt.sha256").write_text(hashlib.sha256(LARGE).hexdigest())
    server.answers["/upstream.txt"] = [LARGE]
    download(server.files, tmp_path, None)
    assert_only_the_file_is_left(tmp_path, LARGE)
    assert server.sent == len(LARGE) - PIECE * checksum_known


def test_a_beginning_that_nobody_resumes_is_deleted_after_a_week(server, tmp_path):
    give_up_after_one_piece(server, tmp_path, ETag='"1"')
    for days, kept in ((6, True), (8, False)):
        for path in files_in(tmp_path):
            os.utime(path, (0, time.time() - days * 86_400))
        remove_abandoned(server.files, tmp_path)
        assert bool(files_in(tmp_path)) == kept


def test_jobs_that_want_one_file_fetch_it_once(server, tmp_path):
    server.answers["/upstream.txt"] = [Reply(LARGE, headers={"ETag": '"1"'}, breaks_after=PIECE)]
    with multiprocessing.get_context("fork").Pool(4) as jobs:
        jobs.starmap(download, [(server.files, tmp_path, None)] * 4)
    assert_only_the_file_is_left(tmp_path, LARGE)
    assert server.sent == len(LARGE)


@pytest.mark.parametrize("umask", [0o002, 0o027])
def test_files_follow_the_umask(server, tmp_path, umask):
    server.answers["/upstream.txt"] = [CONTENT]
    earlier = os.umask(umask)
    try:
        download(server.files, tmp_path, None)
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o777 for path in files_in(tmp_path)} == {0o666 & ~umask}


def saved(save):
    save(file := io.BytesIO(), np.arange(100))
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npz", saved(np.savez)),
        ("a.zip", saved(np.savez_compressed)),
        ("a.npy", saved(np.save)),
        ("a.json", b'{"links": [[1], [0]]}'),
        ("torch.pt", saved(np.savez)),
        ("dgl.pt", (ROOT / "tests/fixtures/dgl/coo.pt").read_bytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unparsable_file_is_refused_and_pins_nothing(server, tmp_path, name, content):
    files = [RemoteFile(name, f"{server.url}/file")]
    for bad in (
        content[: -len(content) // 10],
        b'<?xml version="1.0"?><Error>Quota exceeded</Error>',
    ):
        server.answers["/file"] = [bad]
        with pytest.raises(DownloadError, match="cannot be read as a"):
            download(files, tmp_path, None)
        assert files_in(tmp_path) == []
    server.answers["/file"] = [content]
    assert download(files, tmp_path, None) == {name: hashlib.sha256(content).hexdigest()}


def test_a_mirror_cloned_without_git_lfs_is_refused(server, tmp_path):
    (tmp_path / "mirror/toy").mkdir(parents=True)
    (tmp_path / "mirror/toy/edges.txt").write_bytes(LFS_POINTER)
    with pytest.raises(DownloadError, match="a Git LFS pointer"):
        download(server.files, tmp_path / "downloads", str(tmp_path / "mirror"))
    assert files_in(tmp_path / "downloads") == []


@pytest.mark.parametrize("status", [403, 404])
def test_a_mirror_need_not_have_checksums(server, tmp_path, status):
    server.answers |= {"/SHA256SUMS": [status], "/toy/edges.txt": [CONTENT]}
    assert download(server.files, tmp_path, server.url) == {"toy/edges.txt": CHECKSUM}


def test_a_file_placed_by_hand_is_used(server, tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/edges.txt").write_bytes(CONTENT)
    assert download(server.files, tmp_path, None) == {"toy/edges.txt": CHECKSUM}
    assert server.requests == []


@pytest.mark.parametrize("listed", [False, True])
def test_an_edited_file_is_never_downloaded_over(server, tmp_path, listed):
    server.answers["/toy/edges.txt"] = [CONTENT]
    server.answers["/SHA256SUMS"] = [f"{CHECKSUM}  toy/edges.txt\n".encode() * listed]
    (tmp_path / "toy").mkdir()
    (file := tmp_path / "toy/edges.txt").write_bytes(CONTENT)
    download(server.files, tmp_path, server.url)
    file.write_bytes(edited := CONTENT + b"2 3\n")
    with pytest.raises(DownloadError, match=r"edges\.txt .* its checksum is .* Move it") as caught:
        download(server.files, tmp_path, server.url)
    assert file.read_bytes() == edited
    assert ("edges.txt.sha256" in str(caught.value)) != listed
    if not listed:
        (tmp_path / "toy/edges.txt.sha256").unlink()
        download(server.files, tmp_path, server.url)
        assert_only_the_file_is_left(tmp_path, edited)


def test_a_file_saved_by_hand_during_the_download_stays(server, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: (tmp_path / "toy/edges.txt").write_bytes(CONTENT))
    server.answers["/upstream.txt"] = [503, LARGE]
    assert download(server.files, tmp_path, None) == {"toy/edges.txt": CHECKSUM}
    assert (tmp_path / "toy/edges.txt").read_bytes() == CONTENT


def test_a_corrupt_pickle_in_a_mirror_is_never_opened(mirror, tmp_path):
    copy = tmp_path / "mirror/planetoid"
    shutil.copytree(
        f"{mirror}/planetoid", copy, ignore=shutil.ignore_patterns("*pubmed*", "*cora.graph")
    )
    copy.chmod(0o755)
    (copy / "ind.cora.graph").write_bytes(b"not the graph")
    results = tmp_path / "results"
    with pytest.raises(DownloadError, match=r"ind\.cora\.graph.*its checksum is"):
        run_study(results, tiny_experiment(datasets=["cora"]), data_mirror=str(copy.parent))
    assert not (results / "downloads/planetoid/ind.cora.graph").exists()
    assert files_in(results / "receipts") == files_in(results / "graphs") == []
