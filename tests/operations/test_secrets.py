"""A mirror's password opens the mirror, and goes nowhere else. The mirror is a loopback server."""

import json
import socket
import sys
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from traceback import format_exception

import duckdb
import pytest
import yaml

from nodehone.core.errors import ConfigError, DownloadError
from nodehone.data.download import download
from nodehone.data.source import RemoteFile
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config

from operating import EXPERIMENT, RUN, environment, invoke, output_of, write_config
from support import ROOT, query, run_study, tiny_experiment

SECRET = "s3cr3t"
ON_CORA = tiny_experiment(datasets=["cora"])


@pytest.fixture
def server(monkeypatch):
    """It has one file, for those who know the secret. ``admitted`` lists what they asked for."""
    monkeypatch.setattr("nodehone.data.transfer.time.sleep", lambda seconds: None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, token = self.path.partition("?")
            login = f"Basic {b64encode(f'me:{httpd.password}'.encode()).decode()}"
            known = self.headers["Authorization"] == login or token == f"sig={SECRET}"
            httpd.admitted += [path] * known
            found = path == "/m/toy.txt"
            self.send_response(401 if not known else 200 if found else httpd.otherwise)
            self.end_headers()
            self.wfile.write(b"0 1\n")

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.admitted, httpd.password, httpd.otherwise = [], SECRET, 404
        httpd.host = f"127.0.0.1:{httpd.server_port}"
        httpd.url = f"http://me:{SECRET}@{httpd.host}/m"
        # Should a mirror be lost on its way, the request for upstream ends at this server too.
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://{httpd.host}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def leaks(folder):
    """The files that hold the secret. A database may hold it compressed."""

    def content(path):
        if path.suffix != ".duckdb":
            return path.read_bytes()
        return str(query(path.parent, "FROM stored.records")).encode()

    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return [str(path.relative_to(folder)) for path in files if SECRET.encode() in content(path)]


@pytest.mark.parametrize(
    ("mirror", "password"),
    [
        (f"http://me:{SECRET}@HOST/m", SECRET),
        (f"http://me:{SECRET}@ {SECRET}%2F@HOST/m/", f"{SECRET}@ {SECRET}/"),
        (f"http://HOST/m?sig={SECRET}", None),
    ],
)
def test_a_download_logs_in_and_tells_nobody(server, tmp_path, capsys, mirror, password):
    server.password = password

    def fetch(name, host=server.host):
        return download([RemoteFile(name, "unused")], tmp_path, mirror.replace("HOST", host))

    assert list(fetch("toy.txt")) == ["toy.txt"]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        deaf_host = f"127.0.0.1:{deaf.getsockname()[1]}"
        for status, host in ((404, server.host), (503, server.host), (404, deaf_host)):
            server.otherwise = status
            with pytest.raises(DownloadError, match=f"{host}/m/") as caught:
                fetch("absent.txt", host)
            assert SECRET not in "".join(format_exception(caught.value))
    assert SECRET not in "".join(capsys.readouterr())
    assert leaks(tmp_path) == []


def test_a_public_link_to_google_drive_stays_whole(server, tmp_path):
    link = f"http://{server.host}/download?id=1a-B_c&confirm=t"
    with pytest.raises(DownloadError) as caught:
        download([RemoteFile("toy.txt", link)], tmp_path, None)
    assert f"from {link}: " in str(caught.value)


@pytest.mark.parametrize("given_by", ["config", "utf-16 config", "environment", "flag"])
@pytest.mark.slow
def test_a_run_logs_in_and_tells_nobody(server, tmp_path, given_by):
    write_config(tmp_path, ON_CORA, **({"data_mirror": server.url} if "config" in given_by else {}))
    config = tmp_path / "config.yaml"
    if given_by == "utf-16 config":
        config.write_text(config.read_text(), "utf-16")
    env = environment() | {"NODEHONE_DATA_MIRROR": server.url * (given_by == "environment")}
    command = [*RUN, "--cores", "1", "--printshellcmds"]
    if given_by == "flag":  # to Snakemake itself, which `nodehone run` only wraps
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "1"]
        command += ["--config", f"data_mirror={server.url}"]
    said = output_of(command, tmp_path, env=env, status=1)
    assert server.admitted
    assert "404" in said
    assert SECRET not in said
    config.unlink()
    assert leaks(tmp_path) == []


def test_a_cluster_is_not_told(server, tmp_path):
    write_config(tmp_path)
    (tmp_path / "Snakefile").write_text(
        f'include: "{ROOT / "Snakefile"}"\n'
        "print('For each job:', workflow.config_settings.config_args)\n"
    )
    command = [sys.executable, "-m", "snakemake", "--list-rules", "--config"]
    said = output_of([*command, f"data_mirror={server.url}"], tmp_path)
    assert f"@{server.host}/m" in said
    assert SECRET not in said


def test_a_mistyped_flag_is_not_quoted_with_it(server, tmp_path):
    write_config(tmp_path)
    said = output_of([*RUN, f"--data-mirror={server.url}"], tmp_path, status=2)
    assert "--data-mirror=http://REDACTED@" in said


def test_a_plan_names_the_mirror_without_it(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_config(tmp_path, ON_CORA, data_mirror=server.url)
    assert f"To download from http://REDACTED@{server.host}/m" in invoke("plan").output


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        (f"data_mirror: http://me:{'x' * 80}{SECRET}@127.0.0.1: oops", "line 1"),
        (f'data_mirror: "http://me:{SECRET}{"x" * 80}@127.0.0.1', "line 1"),
        (f"data_mirror: [http://me:{SECRET}@127.0.0.1]", "data_mirror is"),
        (f"data_mirror: http://me:{SECRET}/{SECRET}@127.0.0.1", "%2F"),
        (f"data_mirror: http://me:12#{SECRET}@127.0.0.1", "%2F"),
        (f"data_mirror: me:{SECRET}@127.0.0.1/m", "https://"),
        (f"plugins: [http://me:{SECRET}@127.0.0.1/mine.py]", "mine.py"),
    ],
)
def test_a_faulty_config_is_not_quoted_with_it(tmp_path, line, advice):
    path = tmp_path / "config.yaml"
    path.write_text(f"{line}\n{yaml.safe_dump({'experiments': [EXPERIMENT]})}")
    with pytest.raises(ConfigError, match=advice) as caught:
        load_study(read_config(path))
    assert SECRET not in str(caught.value)


def old_reason(mirror):
    """What release 0.2 recorded."""
    url = f"{mirror}/planetoid/ind.cora.x"
    return f"Could not get ind.cora.x from {url}: 404 Client Error: Not Found for url: {url}."


@pytest.mark.parametrize("mirror", [f"http://me:{SECRET}@host/m", f"http://host/m?sig={SECRET}"])
def test_an_old_record_does_not_pass_it_on(results, tmp_path, mirror):
    (shard,) = results.glob("shards/*/split1-*-appnp-*")
    shard.unlink()
    record = results / "runs" / f"{shard.stem[-16:]}.json"
    failure = {"status": "failed", "reason": old_reason(mirror)}
    record.write_text(json.dumps(json.loads(record.read_text()) | failure))
    for command in (
        ["status", "--results", results],
        ["build", "--results", results],
        ["merge", results, "--into", tmp_path / "all", "--no-render"],
        ["export", results, "--out", tmp_path / "shared"],
    ):
        assert SECRET not in invoke(*command).output
    assert "404 Client Error" in (results / "report.html").read_text()
    assert "404 Client Error" in (tmp_path / "shared/leaderboards/tiny.md").read_text()
    assert query(tmp_path / "all", "FROM runs WHERE reason LIKE '%404 Client Error%'")
    assert leaks(tmp_path) == [str(record.relative_to(tmp_path))]


def test_an_old_export_does_not_pass_it_on(undisturbed, tmp_path):
    out, reason = tmp_path / "shared", old_reason(f"http://me:{SECRET}@host/m")
    assert invoke("export", undisturbed, "--out", out).exit_code == 0
    with duckdb.connect(out / "results.duckdb") as connection:
        connection.execute("UPDATE stored.records SET reason = ?", [reason])
    with (out / "leaderboards/tiny.md").open("a") as board:
        board.write(f"| cora | missing | {reason} |\n")
    run_study(tmp_path / "other", tiny_experiment(name="other"))
    assert invoke("export", tmp_path / "other", "--out", out, "--keep").exit_code == 0
    assert "404 Client Error" in (out / "leaderboards/tiny.md").read_text()
    # The two files that this test edited count as the user's, and are set aside.
    assert [name for name in leaks(out) if not name.startswith("kept/")] == []
