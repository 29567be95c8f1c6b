import os
import subprocess
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

REAL_DATA = os.environ.get("R2MKL_DATA")


def pytest_collection_modifyitems(items):
    """Start with the longest tests, or one worker is still at them when the others are done."""
    items.sort(key=lambda item: item.path.name != "test_estimator_checks.py")


@pytest.fixture(autouse=True)
def isolated_folders(tmp_path, monkeypatch):
    """No test downloads anything, or sees the user's data or cache unless it asks to."""
    monkeypatch.setenv("R2MKL_OFFLINE", "1")
    monkeypatch.setenv("R2MKL_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("R2MKL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def real_data(monkeypatch):
    """Give the folder of a real data set by name, or skip the test."""

    def folder(name):
        if not REAL_DATA or not (Path(REAL_DATA) / name).is_dir():
            pytest.skip(f"needs the real data set {name!r} under $R2MKL_DATA")
        monkeypatch.setenv("R2MKL_DATA", REAL_DATA)
        return Path(REAL_DATA) / name

    return folder


@pytest.fixture
def server(monkeypatch):
    """A loopback web server that sends `files[path]` and notes `requests`. It allows downloads."""
    files, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            body = files.get(self.path, b"")
            self.send_response(200 if self.path in files else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.delenv("R2MKL_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(
            url=f"http://127.0.0.1:{http.server_port}", files=files, requests=requests
        )
        http.shutdown()


@pytest.fixture(scope="session")
def scheduler_file(tmp_path_factory):
    """Run a Dask scheduler and two one-thread workers, each in a process of its own."""
    pytest.importorskip("distributed", reason="needs the cluster extra")
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    settings = {"R2MKL_OFFLINE": "1", "R2MKL_DATA": str(folder), "R2MKL_CACHE": str(folder)}
    settings |= {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "DASK_TEMPORARY_DIRECTORY": str(folder),
    }
    with (folder / "log").open("w") as log:
        processes = [
            subprocess.Popen(
                [sys.executable, "-m", "dask", *command, *loopback, f"--scheduler-file={file}"],
                env=os.environ | settings,
                stderr=log,
            )
            for command in (["scheduler", "--port=0"], ["worker", "--nworkers=2", "--nthreads=1"])
        ]
    yield str(file)
    for process in reversed(processes):
        process.terminate()
        process.wait()


@pytest.fixture
def cluster(scheduler_file):
    """A client of that cluster, at `cluster.scheduler.address`. A killed worker comes back."""
    from distributed import Client

    with Client(scheduler_file=scheduler_file, timeout=60) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


@pytest.fixture
def write_config(tmp_path, monkeypatch):
    """Work in an empty folder, and give the function that writes `my.yaml` there."""
    monkeypatch.chdir(tmp_path)

    def write(text):
        (tmp_path / "my.yaml").write_text(textwrap.dedent(text).lstrip())
        return "my.yaml"

    return write
