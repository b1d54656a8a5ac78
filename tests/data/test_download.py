"""Downloads, against a folder and a loopback server."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nodehone.core.errors import DownloadError
from nodehone.data.download import download
from nodehone.data.source import RemoteFile

from support import run_study, tiny_experiment

CONTENT = b"0 1\n1 2\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Answers each path with its list of bodies in turn; a number is an error status."""
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            queue = httpd.answers.get(self.path, [404])
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
            httpd.requests.append(self.path)
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(b"" if isinstance(answer, int) else answer)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.answers, httpd.requests = {}, []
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
    [(404, "404"), (b"\n<!DOCTYPE html><p>Sign in", "an HTML page"), (b"", "it is empty")],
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


def test_a_file_placed_by_hand_is_used(server, tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/edges.txt").write_bytes(CONTENT)
    assert download(server.files, tmp_path, None) == {"toy/edges.txt": CHECKSUM}
    assert server.requests == []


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
