"""Kills, Ctrl-C, full disks and simultaneous runs. R2MKL_TEST_KILLS=50 makes it thorough."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.results.files import load_results

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks a warmed-up process")

N_KILLS = int(os.environ.get("R2MKL_TEST_KILLS", "3"))
N_TASKS = 2 * (1 + 2 + 2)  # for each repeat: the features, the trials and the trainings
CONFIG = """\
dataset: iris
pipeline: [standardize]
classifiers: {dcn: {ridge: {tune: [1, 100]}, n_layers: 1}, majority: }
evaluation: {repeats: 2, validation_folds: 2}
"""
RUN = ["run", "my.yaml", "--out", "out"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Give `run`, a folder with `earlier` results of another config, and one with `whole` ones."""
    earlier, whole = tmp_path_factory.mktemp("earlier"), tmp_path_factory.mktemp("whole")
    (earlier / "my.yaml").write_text(CONFIG)
    settings = {"PYTHONPATH": str(Path(__file__).parents[2]), "R2MKL_CACHE": "cache"}
    settings |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")  # for forking
    script = Path(__file__).with_name("fork_server.py")
    with subprocess.Popen(
        [sys.executable, script, *RUN, "--set", "seed=1", "--set", "repeats=1"],
        cwd=earlier,
        env=os.environ | settings,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def run(folder, arguments=RUN, times=1, **harm):
            request = {"folder": str(folder), "arguments": arguments, **harm}
            print(json.dumps([request] * times), file=process.stdin, flush=True)
            outcomes = [SimpleNamespace(**each) for each in json.loads(process.stdout.readline())]
            return outcomes if times > 1 else outcomes[0]

        assert "ready\n" in process.stdout
        shutil.rmtree(earlier / "cache")
        shutil.copytree(earlier, whole, dirs_exist_ok=True)
        n_events = int(re.search(r"file events (\d+)", run(whole).output)[1])
        yield SimpleNamespace(run=run, earlier=earlier, whole=whole, n_events=n_events)


@pytest.fixture
def folder(server, tmp_path):
    return shutil.copytree(server.earlier, tmp_path / "run")


def numbers(folder):
    return load_results(folder / "out").table.drop(columns="fit_seconds")


def contents(folder):
    return {path.name: path.is_dir() or path.read_bytes() for path in (folder / "out").iterdir()}


def names(folder):
    """Leave out the cache's whole entries: the key of a report's drawings has the run's timings."""
    paths = (path.relative_to(folder) for path in folder.rglob("*"))
    return sorted(path for path in paths if not path.match("cache/*/*.npz"))


def assert_resumes(server, folder):
    """Every entry is whole and is used, and the folder ends as if nothing had happened."""
    cache = Cache(folder / "cache")
    entries = [cache.find(path.stem) for path in cache.files() if path.suffix == ".npz"]
    assert all(entries)
    finished = [entry for entry in entries if "warnings" in entry]  # those of tasks
    for partial in folder.rglob("*.partial"):
        os.utime(partial, (0, 0))  # an empty one is spared for a minute
    resumed = server.run(folder)
    assert resumed.status == 0, resumed.output
    assert load_results(folder / "out").record["tasks_computed"] == N_TASKS - len(finished)
    assert_frame_equal(numbers(folder), numbers(server.whole))
    assert names(folder) == names(server.whole)


@pytest.mark.parametrize("number", range(N_KILLS))
def test_a_kill_at_any_moment_loses_nothing(server, folder, tmp_path, number):
    rng = np.random.default_rng(number)
    at = int((number + rng.random()) / N_KILLS * server.n_events)
    delay = 0.002 * rng.random() * (number % 2)
    status = server.run(folder, signal_name="SIGKILL", at=at, delay=delay).status
    assert status == -9 or (delay and status == 0)  # a late kill may find the run over
    seen = shutil.copytree(folder, tmp_path / "seen")  # reading would finish a replacement
    as_before = numbers(seen).equals(numbers(server.earlier))
    assert as_before or numbers(seen).equals(numbers(server.whole))
    stored = load_results(seen / "out")
    assert stored.config["evaluation"]["seed"] == as_before
    assert len(stored.predictions) == len(stored.table)
    has_old_summary = contents(seen).get("summary.csv") == contents(server.earlier)["summary.csv"]
    assert has_old_summary == as_before
    assert_resumes(server, folder)


def test_ctrl_c_ends_with_a_message_and_no_litter(server, folder):
    ended = server.run(folder, signal_name="SIGINT", mark=".partial", at=13)
    assert ended.status == 130
    assert "The same command resumes" in ended.output
    assert 0 < len(Cache(folder / "cache").files()) < N_TASKS
    assert not list(folder.rglob("*.partial"))
    assert contents(folder) == contents(server.earlier)
    assert_resumes(server, folder)


@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_workers_end_with_their_run(server, folder, name, status):
    ended = server.run(folder, [*RUN, "--jobs", "2"], signal_name=name, mark=".npz", at=20)
    assert (ended.status, "Traceback" in ended.output) == (status, False), ended.output
    assert Cache(folder / "cache").files()
    assert_resumes(server, folder)


@pytest.mark.parametrize("most_bytes", [500, 10_000], ids=["results", "earlier report"])
def test_a_full_disk_under_the_results_spares_whole_ones(server, folder, most_bytes):
    shutil.copytree(server.whole / "cache", folder / "cache")
    ended = server.run(folder, most_bytes=most_bytes)
    assert ended.status == 2
    assert re.search(r"Error: cannot write out.*: File too large; free some space", ended.output)
    assert_frame_equal(numbers(folder), numbers(server.earlier))
    assert not list((folder / "out").glob(".*"))
    assert_resumes(server, folder)


def test_a_full_disk_under_the_report_keeps_the_new_results(server, folder):
    shutil.copytree(server.whole / "cache", folder / "cache")
    shutil.rmtree(folder / "out")
    assert server.run(folder, most_bytes=10_000).status == 2
    assert_frame_equal(numbers(folder), numbers(server.whole))


def test_a_full_disk_under_the_cache_stops_the_run(server, folder):
    ended = server.run(folder, most_bytes=2000)
    assert ended.status == 2
    assert "is full; free some space or set R2MKL_CACHE" in ended.output
    assert not Cache(folder / "cache").files()
    assert contents(folder) == contents(server.earlier)
    assert_resumes(server, folder)


def test_two_runs_share_a_cache_and_a_results_folder(server, folder):
    assert [each.status for each in server.run(folder, times=2)] == [0, 0]
    assert_frame_equal(numbers(folder), numbers(server.whole))
    assert names(folder) == names(server.whole)
